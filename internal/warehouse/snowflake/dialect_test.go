package snowflake

import (
	"testing"

	"github.com/contractd/contractd/internal/compare/profile"
	"github.com/contractd/contractd/internal/warehouse"
)

func TestDefaultLengthsAreOneType(t *testing.T) {
	d := newDialect()
	for _, test := range []struct {
		declared, actual string
		accepts          bool
	}{
		{"varchar(16777216)", "VARCHAR(134217728)", true},
		{"string(134217728)", "VARCHAR(16777216)", true},
		{"binary(8388608)", "BINARY(67108864)", true},
		{"varchar", "VARCHAR(10)", true},
		{"varchar(16777216)", "VARCHAR(10)", false},
		{"varchar(10)", "VARCHAR(134217728)", false},
	} {
		if got := d.ParseType(test.declared).Accepts(d.ParseType(test.actual)); got != test.accepts {
			t.Errorf("%s accepts %s: got %v", test.declared, test.actual, got)
		}
	}

	for stored, generated := range map[string]string{"VARCHAR(134217728)": "VARCHAR", "VARCHAR(10)": "VARCHAR(10)"} {
		if got := d.ParseType(stored).Spelling; got != generated {
			t.Errorf("%s is spelt %s, want %s", stored, got, generated)
		}
	}
}

// The rig has no vectors. Snowflake documents their cast to ARRAY, and that a VARIANT can't hold one.
func TestAVectorIsComparedAsAnArray(t *testing.T) {
	d := newDialect()
	got, _ := profile.Value(d, warehouse.Column{Name: "V", Type: d.ParseType("VECTOR(FLOAT, 3)")})
	if want := `CAST(CAST(t."V" AS ARRAY) AS VARCHAR)`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
