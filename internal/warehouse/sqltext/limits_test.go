package sqltext

import (
	"strings"
	"testing"
)

func TestBracketDepth(t *testing.T) {
	for depth, isRefused := range map[int]bool{maxDepth: false, maxDepth + 1: true, 10_000: true} {
		_, err := postgres.Expression(strings.Repeat("(", depth) + "a = '((('" + strings.Repeat(")", depth))
		if (err != nil) != isRefused {
			t.Errorf("%d levels: got %v", depth, err)
		}
	}
}

func TestTypeDepth(t *testing.T) {
	for name, isRefused := range map[string]bool{
		strings.Repeat("array<", 32) + "int" + strings.Repeat(">", 32): false,
		"struct(" + strings.Repeat("a numeric(9,2)[], ", 100) + ")":    false,
		strings.Repeat("array<", 33):                                   true,
		"int" + strings.Repeat("[]", 33):                               true,
	} {
		if err := CheckTypeDepth(name); (err != nil) != isRefused {
			t.Errorf("%.30s: got %v", name, err)
		}
	}
}
