package warehouse

import (
	"testing"

	"github.com/contractd/contractd/internal/warehouse/sqltext"
)

var plainDialect = &Dialect{Syntax: sqltext.Syntax{}, Canonical: func(t Type) Type { return t }}

func TestAccepts(t *testing.T) {
	for _, c := range []struct {
		declared, actual string
		want             bool
	}{
		{"numeric", "NUMERIC(12,2)", true},
		{"numeric(12)", "numeric(12,2)", true},
		{"numeric(12, 2)", "numeric", false},
		{"array", "array<struct<a int>>", true},
		{"array<struct<A numeric(9,2), b text not null>>", "struct(a numeric(9,2), b text)[]", true},
		{"struct<a int>", "struct<a int, b int>", false},
		{"struct<a int>", "struct<b int>", false},
		{"public.mood", `"mood"`, true},
		{"numeric(12", "numeric(12)", false},
	} {
		if got := plainDialect.ParseType(c.declared).Accepts(plainDialect.ParseType(c.actual)); got != c.want {
			t.Errorf("%s accepts %s: got %v", c.declared, c.actual, got)
		}
	}
}

func FuzzParseType(f *testing.F) {
	seeds := []string{"numeric(1,2)", "array<struct<a int>>", "int[3][]", "timestamp(3) with time zone", "<(>", "[]"}
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if parsed := plainDialect.ParseType(text); !parsed.Accepts(parsed) {
			t.Fatalf("%q doesn't accept itself", text)
		}
	})
}
