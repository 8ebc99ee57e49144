package document

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestLimitsNameTheLine(t *testing.T) {
	long := strings.Repeat("x", 100_000)
	aliases := "\nb: [" + strings.Repeat("*a,", 1500) + "]\n"
	for text, want := range map[string]string{
		"a: &a " + long + aliases:                    "32 MB",
		"a: &a {? " + long + " : 1}" + aliases:       "32 MB",
		"a: 1\nb: " + strings.Repeat("[", 100_000):   "100 levels",
		"a: 1\nb: " + strings.Repeat("{a: ", 50_000): "100 levels",
		"a:\n" + strings.Repeat("- ", 100_000):       "100 levels",
	} {
		_, problems := read(t, text)
		if got := fmt.Sprint(problems.Err()); !strings.Contains(got, "f.yml:2:") || !strings.Contains(got, want) {
			t.Errorf("%.20q: got %s, want %s", text, got, want)
		}
	}
}

func TestJSONDepth(t *testing.T) {
	for depth, want := range map[int]error{maxDepth: nil, 5000: errTooDeep} {
		text := strings.Repeat("[", depth) + strings.Repeat("]", depth)
		if err := json.Unmarshal([]byte(text), &Value{}); !errors.Is(err, want) {
			t.Errorf("%d levels: got %v", depth, err)
		}
	}
}
