package postgres

import (
	"maps"
	"testing"
)

func TestOnlyTheRoleAndSearchPathLeaveTheStartUpParameters(t *testing.T) {
	type parameters = map[string]string
	const setPath = "; SELECT pg_catalog.set_config('search_path', "
	tests := []struct {
		given, kept parameters
		sql         string
	}{
		{given: parameters{"timezone": "UTC"}, kept: parameters{"timezone": "UTC"}},
		{given: parameters{"Role": `o'x\`}, sql: `; SELECT pg_catalog.set_config('role', E'o''x\\', true)`},
		{given: parameters{"options": `-c search_path=a,\ b`}, sql: setPath + "E'a, b', true)"},
		{given: parameters{"options": "-csearch_path=a --search-path=b"}, sql: setPath + "E'b', true)"},
		{given: parameters{"options": "-c search_path=a", "search_path": "b"}, sql: setPath + "E'b', true)"},
		{
			given: parameters{"options": `endpoint=e -c search_path=a -c x.y=one\ role=two`},
			kept:  parameters{"options": `endpoint=e -c x.y=one\ role=two`},
			sql:   setPath + "E'a', true)",
		},
	}
	for _, test := range tests {
		left := maps.Clone(test.given)
		if sql := takeLocalSettings(left); sql != test.sql || !maps.Equal(left, test.kept) {
			t.Errorf("%v gave %q and left %v", test.given, sql, left)
		}
	}
}
