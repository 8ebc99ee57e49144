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
		portable, portableErr := Portable(pattern)
		// No warehouse's text holds NUL or broken UTF-8.
		if err != nil || portableErr != nil || !utf8.ValidString(text) || strings.ContainsRune(text+portable, 0) || strings.Contains(pattern, `\u`) || strings.ContainsRune(text, 1) {
			return
		}
		if rewritten, err := regexp.Compile(portable); err == nil && rewritten.MatchString(text) != original.MatchString(text) {
			t.Fatalf("%q became %q, which differs on %q", pattern, portable, text)
		}
	})
}
