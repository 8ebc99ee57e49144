package sqltext

import (
	"testing"
)

func TestOnlyCallsAndKeywordsVary(t *testing.T) {
	for sql, want := range map[string]bool{
		"age >= 18 and t.age < 200":                   false,
		"order_uuid::uuid is not null":                false,
		`event_timestamp < "current_period_end"`:      false,
		"random_seed > current_balance and today > 0": false,
		"kind in ('random', 'uuid', 'unknown')":       false,

		"age(born) > interval '1 year'": true,
		"(born).age > interval '1 day'": true,
		"born.age() is null":            true,
		"a < clock_timestamp /* */ ()":  true,
		"a < pg_catalog.NOW()":          true,
		"a <> gen_random_uuid()":        true,
		"a = current_setting('x')":      true,
		"a < CURRENT_DATE":              true,
		`a < "current_timestamp"`:       true,
		"a < current_datetime":          true,
		"a < localtimestamp":            true,
		"a = user":                      true,
		"a < ids.nextval":               true,
		"a < 'Tomorrow 10:00'":          true,
		"a < $$now$$":                   true,
		"a in (from b)":                 true,
		"a = 'never closed":             true,
	} {
		if postgres.Varies(sql) != want || postgres.Pure(sql) == want {
			t.Errorf("%s: varies should be %t", sql, want)
		}
	}
}
