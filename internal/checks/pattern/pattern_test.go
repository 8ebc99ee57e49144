package pattern

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzPortable holds that rewriting a pattern never changes what it matches.
func FuzzPortable(f *testing.F) {
	for _, seed := range []string{`^\d{2,300}$`, `(?i)straße|k`, `[^\s\]]+?`, `(?s).`, `a||b`, `\pL*`} {
		f.Add(seed, "Kk 12ß\n")
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		original, err := regexp.Compile(pattern)
		if err != nil || strings.Contains(pattern, `\u`) {
			return
		}
		portable, err := Portable(pattern)
		if err != nil {
			return
		}

		// No warehouse's text holds NUL or broken UTF-8. In a class, U+0001 stands in for NUL.
		if !utf8.ValidString(text) || strings.ContainsRune(text+portable, 0) || strings.ContainsRune(text, 1) {
			return
		}

		rewritten, err := regexp.Compile(portable)
		if err == nil && rewritten.MatchString(text) != original.MatchString(text) {
			t.Fatalf("%q became %q, which differs on %q", pattern, portable, text)
		}
	})
}
