package warehouse

import "testing"

func TestEqualWithAnOpenArgumentAndNoDefault(t *testing.T) {
	open := plainDialect.ParseType("number(*,0)")
	for other, want := range map[string]bool{"NUMBER(*, 0)": true, "number(9,0)": false, "number": false} {
		if got := open.Equal(plainDialect.ParseType(other)); got != want {
			t.Errorf("%s: got %t", other, got)
		}
	}
}
