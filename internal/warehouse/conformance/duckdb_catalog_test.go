//go:build cgo

package conformance

import (
	"reflect"
	"testing"

	"github.com/contractd/contractd/internal/warehouse"
)

func TestDuckDBHidesData(t *testing.T) {
	s := duckdbTarget(t).site(t)
	s.table("private", "s TEXT, n INT", row{"secret", 4217})
	s.wantHidden(map[string]string{
		"error(s)":                       "hidden",
		"error('Overflow in abs ' || s)": "Overflow",
		"s::INT":                         "to INT32",
		"s::DATE":                        "Conversion Error",
		"n::TINYINT":                     "Conversion Error",
		"n::DECIMAL(3,1)":                "Conversion Error",
		"n * 2147483647":                 "Overflow in multiplication",
		"make_date(n, 13, 1)":            "out of range",
		"s::JSON":                        "Malformed JSON",
		"json_extract('{}', '$' || s)":   "JSON path error",
		"regexp_matches('a', '(' || s)":  "missing )",
		"timezone(s, now())":             "Unknown TimeZone",
		"no_such_column":                 "no_such_column",
		"no_such_function(s)":            "no_such_function",
		"s s s":                          "syntax error",
	})
}

func TestDuckDBDescribesInPieces(t *testing.T) {
	s := duckdbTarget(t).site(t)
	s.table("a", "k INT PRIMARY KEY CHECK (k > 0)")
	s.table("B", "k INT")
	session := s.open(warehouse.Purpose{})
	first := s.describe(session, "a", "late")
	if first[0].Database != "my shop" || len(first[0].Constraints) != 3 {
		t.Errorf("got %+v", first[0])
	}
	for range 2 {
		again := s.describe(session, "a", "late", "b")
		if !reflect.DeepEqual(again[:2], first) || again[2].ReadError() != nil {
			t.Errorf("got %+v, %+v and %+v", again[0], again[1], again[2])
		}
	}
	session.Close()

	s.table("late", "k INT")
	if err := s.describe(s.open(warehouse.Purpose{}), "late")[0].ReadError(); err != nil {
		t.Errorf("a new connection saw the old catalog: %v", err)
	}
}
