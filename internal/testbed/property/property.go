// Package property runs property tests the same way each time.
package property

import (
	"flag"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

// Check tries a property on a number of cases, from a fixed seed.
// It sets rapid's flags, so its tests can't be parallel.
func Check(t *testing.T, cases int, property func(*rapid.T)) {
	t.Helper()
	flags := map[string]string{"rapid.seed": "2026", "rapid.checks": strconv.Itoa(cases), "rapid.nofailfile": "true"}
	for name, value := range flags {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}
