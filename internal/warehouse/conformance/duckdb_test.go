//go:build cgo

package conformance

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/contractd/contractd/internal/warehouse/duckdb"
)

func duckdbTarget(t *testing.T) target {
	path := filepath.Join(t.TempDir(), "my shop.duckdb")
	return target{
		platform: duckdb.Platform(),
		entry:    fmt.Sprintf("path: %q", path),
		exec:     func(sql string) error { return duckdb.Exec(context.Background(), path, sql) },
	}
}

func TestDuckDB(t *testing.T) { conform(t, duckdbTarget(t)) }

func TestDuckDBTimeZone(t *testing.T) {
	s := duckdbTarget(t).site(t)
	s.entry += ", timezone: America/Los_Angeles"
	testLocalSession(s)
	testRecencyInLocalSession(s, "3h")

	s.entry += "_"
	s.run(oneKey).want("keyed unique", "error", "refused the timezone")
}

func TestDuckDBEnforcement(t *testing.T) {
	s := duckdbTarget(t).site(t)
	s.sql(`CREATE TABLE $s.parent (id INT PRIMARY KEY, code TEXT UNIQUE);
		CREATE TABLE $s.child (
			id INT REFERENCES $s.parent (id),
			"Odd Name" INT,
			n INT CHECK (n BETWEEN 1 AND 9),
			s TEXT CHECK (s <> 'a' OR n > 2),
			early TIMESTAMPTZ CHECK (hour(early) < 12),
			seen TIMESTAMPTZ CHECK (seen > now() - INTERVAL 1 DAY));
		CREATE UNIQUE INDEX by_n ON $s.child (n);
		CREATE UNIQUE INDEX by_expression ON $s.child (lower(s));
		CREATE TABLE $s.collated (s TEXT COLLATE NOCASE UNIQUE); INSERT INTO $s.collated VALUES ('a'), ('A')`)
	r := s.run(`models:
- name: child
  constraints:
  - {type: foreign_key, columns: [id], expression: parent (id)}
  - {type: foreign_key, columns: [n], expression: parent (id)}
  - {type: unique, columns: [n]}
  - {type: unique, columns: [s]}
  - {type: check, expression: "(N between 1 and 9)"}
  - {type: check, expression: "n between 1 and 8"}
  - {type: check, expression: "s != 'a' or (n > 2)"}
  - {type: check, expression: "s != 'A' or n > 2"}
  - {type: check, expression: "seen > now() - interval 1 day"}
  - {type: check, expression: "hour(early) < 12"}
- {name: collated, constraints: [{type: unique, columns: [s]}]}`)
	for _, name := range []string{"foreign_key (id)", "unique (n)", "check ((N between", "check (s != 'a'"} {
		r.want("child "+name, "enforced")
	}
	for _, name := range []string{
		"foreign_key (n)", "unique (s)", "check (n between", "check (s != 'A'", "check (seen", "check (hour",
	} {
		r.want("child "+name, "pass")
	}
	r.want("collated unique", "fail 1", "collation")
}

func TestDuckDBTypesAndNestedFields(t *testing.T) {
	s := duckdbTarget(t).site(t)
	s.sql(`CREATE TABLE $s.nested (
			name VARCHAR(10), ms TIMESTAMP(3), tags TEXT[], buyer STRUCT(id INT), items STRUCT(sku TEXT, n INT)[]);
		INSERT INTO $s.nested (buyer, items) VALUES
			({id: NULL}, [{sku: 'a', n: 1}, {sku: 'a', n: NULL}]), ({id: 1}, [])`)
	r := s.run(`models:
- name: nested
  config: {contract: {enforced: true}}
  columns:
  - {name: name, data_type: varchar(10)}
  - {name: ms, data_type: timestamp(3)}
  - {name: tags, data_type: "string[]"}
  - {name: buyer, data_type: struct(id int4)}
  - {name: buyer.id, data_type: int, constraints: [{type: not_null}]}
  - {name: items.sku, data_type: text, constraints: [{type: unique}]}
  - {name: items.n, constraints: [{type: not_null}]}`)
	r.want("nested schema", "pass")
	r.want("nested not_null (buyer.id)", "fail 1")
	r.want("nested not_null (items.n)", "fail 1")
	r.wantShown(r.want("nested unique", "fail 1"), 2)
}

func TestDuckDBTimeoutAndMissingFile(t *testing.T) {
	s := duckdbTarget(t).site(t)
	s.sql("CREATE VIEW $s.endless AS SELECT hash(i) AS k FROM range(1000000000000) r (i)")
	s.entry += ", timeout: 2s"
	const contracts = "models: [{name: endless, constraints: [{type: check, expression: k > 0}]}]"
	s.run(contracts).want("endless check", "error", "raise the warehouse's timeout")

	missing := filepath.Join(t.TempDir(), "missing.duckdb")
	s.entry = fmt.Sprintf("path: %q", missing)
	s.run(contracts).want("endless schema", "error", "missing.duckdb")
	if _, err := os.Stat(missing); err == nil {
		t.Error("checking created the file")
	}
}
