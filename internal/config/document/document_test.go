package document

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/contractd/contractd/internal/config/problem"
)

func read(t *testing.T, text string) (*Value, *problem.List) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f.yml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	problems := &problem.List{}
	v, _ := ReadYAML(path, problems)
	return v, problems
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "base: {wait: 90m}\nitem:\n  wait: 90m\n  on: true\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean":          clean,
		"mark":           "\ufeff" + clean,
		"CRLF":           strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":         utf16,
		"capitals":       strings.ToUpper(clean),
		"document marks": "---\n" + clean + "---\n",
		"merge key":      "base: &b {wait: 1.5 hours, on: no}\nitem:\n  <<: *b\n  on: Yes\n",
	} {
		v, problems := read(t, text)
		wait := v.Get("item").Get("wait").Duration(0)
		on := v.Get("item").Get("on").Bool(false)
		if wait != 90*time.Minute || !on || problems.Err() != nil {
			t.Errorf("%s was misread: %v", name, problems.Err())
		}
	}
}

func TestRefusals(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 8))
	}
	for text, want := range map[string]string{
		"a: 1\nb: 2\na: 3\n": `:3:1: key "a" is already set on line 1`,
		"a: 1\nA: 2\n":       ":2:1: \"A\" repeats",
		"a:\n\tb: 1\n":       "not tabs",
		"a:\u00a01\nb: 2\n":  "no-break space",
		"a: 1\n---\na: 2\n":  ":3:1: a second YAML document",
		"a: {{ x }}\n":       "must be in quotes",
		"a: 1\nb: caf\xe9\n": ":2: not valid YAML",
		"a: &x [*x]\n":       "contains itself",
		bomb:                 "aliases expand",
		strings.Repeat("[", 200) + strings.Repeat("]", 200): "levels deep",
		strings.Repeat(" ", MaxYAMLSize+1):                  "over the limit",
	} {
		v, problems := read(t, text)
		v.Get("a")
		if !strings.Contains(fmt.Sprint(problems.Err()), want) {
			t.Errorf("%.40q: got %v, want %s", text, problems.Err(), want)
		}
	}
}

func TestExpandNeverShowsTheValue(t *testing.T) {
	v, problems := read(t, "n: ${SECRET}\nm: ${UNSET}\nd: ${UNSET:-5}\nkept: $${SECRET}\n")
	env := map[string]string{"SECRET": "hunter2"}
	lookup := func(name string) (string, bool) {
		value, found := env[name]
		return value, found
	}
	v.Expand(lookup, func(v *Value, name string) { v.Errorf("%s is missing", name) })

	v.Get("n").Int(0, 0, 9)
	v.Get("m").Int(0, 0, 9)
	if all := fmt.Sprint(problems.All()); len(problems.All()) != 2 || strings.Contains(all, "hunter2") {
		t.Errorf("want one problem for each of n and m, without the value: %s", all)
	}
	if v.Get("d").Int(0, 0, 9) != 5 || v.Get("kept").Text() != "${SECRET}" {
		t.Error("a default or an escape was misread")
	}
}
