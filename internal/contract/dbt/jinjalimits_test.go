package dbt

import (
	"fmt"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
)

// renderWithVars renders texts as the items of one file, one to a line.
func renderWithVars(vars map[string]any, texts ...string) (*document.Value, error) {
	problems := &problem.List{}
	var source strings.Builder
	for _, text := range texts {
		fmt.Fprintf(&source, "- %q\n", text)
	}
	file, _ := document.ParseYAML("m.yml", []byte(source.String()), problems)
	noEnv := func(string) (string, bool, error) { return "", false, nil }
	newJinja(Target{Env: noEnv}, document.FromGo(vars, problem.Pos{}, problems), &jinjaBudget{}).renderAll(file)
	return file, problems.Err()
}

func TestJinjaOverALimitIsAnError(t *testing.T) {
	repeat := strings.Repeat
	vars := map[string]any{
		"a":     repeat("{{ var('b') }}", 300),
		"b":     repeat("{{ var('c') }}", 300),
		"c":     repeat("{{ var('d') }}", 300),
		"d":     "",
		"large": repeat("x", 600_000),
		"loop":  []string{"{{ var('loop') }}", "{{ var('loop') }}"},
	}
	for text, want := range map[string]string{
		"{{ " + repeat("(", 60_000):                                 "100 levels",
		"{{ " + repeat("[", 200) + repeat("]", 200) + " }}":         "100 levels",
		"{{ " + repeat("{'a':", 5000):                               "100 levels",
		"{{ " + repeat("not ", 5000) + "1 }}":                       "100 levels",
		"{{ " + repeat("- ", 5000) + "1 }}":                         "100 levels",
		"{{ 'a'" + repeat("|lower", 5000) + " }}":                   "100 levels",
		"{{ target" + repeat(".a", 5000) + " }}":                    "100 levels",
		"{{ ref" + repeat("()", 5000) + " }}":                       "100 levels",
		"{{ " + repeat("1 if 1 else ", 2000) + "1 }}":               "100 levels",
		repeat("{% if 1 %}", 5000):                                  "100 levels",
		"{{ " + repeat("(", 20) + "1" + repeat("~1~1~1~1~1~1)", 20): "100 levels",
		"{{ 1 }}" + repeat(" ", maxJinjaBytes):                      "64 KB",
		repeat("{{ var('a') }}", 300):                               "1000 calls",
		"{{ var('a') is defined }}":                                 "1000 calls",
		"{{ var('large') ~ var('large') }}":                         "1 MB",
		"{{ var('loop') }}":                                         "contains itself",
	} {
		_, err := renderWithVars(vars, "fine", text)
		if got := fmt.Sprint(err); !strings.HasPrefix(got, "m.yml:2:") || !strings.Contains(got, want) {
			t.Errorf("%.40s: got %v, want %s", text, err, want)
		}
	}
}

func TestProjectBudgetGivesOneError(t *testing.T) {
	large := strings.Repeat("x", 600_000)
	for _, value := range []any{large, []string{large}} {
		texts := strings.Split(strings.Repeat("{{ var('v') }}\n", 500), "\n")
		_, err := renderWithVars(map[string]any{"v": value}, texts...)
		if strings.Count(fmt.Sprint(err), "limit of 64 MB") != 1 {
			t.Errorf("%T: got %.300v", value, err)
		}
	}
}

func TestJinjaThatNeedsDbtStaysAsItIs(t *testing.T) {
	for _, text := range []string{
		"{{ 'x' * 10**9 }}",
		"{{ {'a': 1} and 'x' * 99999999999 }}",
		"{{ ['x'].0 * 99999999999 }}",
		"{{ range(99999999999) }}",
		"{{ 'x' | center(99999999999) }}",
		"{{ 'x'.center(99999999999) }}",
		"{% set a = 'x' %}{% set a = a ~ a %}",
		"{{ x" + strings.Repeat(".y()", 30) + " }}",
		"{{ var('self') }}",
		"{{ 1.5.😀 }}",
		"{{\n$1.€ }}",
		"{{ 1 % 0 }}",
	} {
		file, err := renderWithVars(map[string]any{"self": "{{ var('self') }}{{ var('self') }}"}, text)
		if got := file.Items()[0].Text(); got != text || err != nil {
			t.Errorf("%s: got %.40q, %v", text, got, err)
		}
	}
}

func TestJinjaWithinTheLimits(t *testing.T) {
	for text, want := range map[string]string{
		"{{ " + strings.Repeat("(", 30) + "1" + strings.Repeat(")", 30) + " }}": "1",
		"{{ 2 in [" + strings.Repeat("-1, ", 5000) + "2] }}":                    "True",
		strings.Repeat("{% if 1 %}a{% endif %}", 500):                           strings.Repeat("a", 500),
		"{{ '" + strings.Repeat("(", 500) + "' }}":                              strings.Repeat("(", 500),
		"1.€ {{ '2.€' }}":                                                       "1.€ 2.€",
		"{{ 24 * 60 }}":                                                         "1440",
		"{{ var('outer') | upper }}":                                            "X-X",
	} {
		file, err := renderWithVars(map[string]any{"outer": "{{ var('in') }}-{{ var('in') }}", "in": "x"}, text)
		if got := file.Items()[0].Text(); got != want || err != nil {
			t.Errorf("%.40s: got %.40q, %v", text, got, err)
		}
	}
}

func TestConfigCallsInsideAnIfAreUncertain(t *testing.T) {
	for code, want := range map[string]bool{
		"{% if a %} select endif_at, 'endif'":     false,
		"{%- if a %}{%+ if b %}{% endif -%}":      false,
		"{% if a %}{% elif b %}{%- endif %} if x": true,
	} {
		calls := findConfigCalls(scanTags(code + "{{ config(alias='x') }}"))
		assertPrintsAs(t, code, calls[0].isCertain, want)
	}
}

// FuzzJinja holds that rendering ends, and that it can't make much text out of little.
func FuzzJinja(f *testing.F) {
	for _, seed := range []string{
		"{{ var('a', [1.5, {'b': 2 * 3}])[0] | string }}", "{% if 1 is not in (2,) %}é{% else %}{# c #}{% endif %}",
		"{{ [['\\'']|string]|string if 1.e3 else ref('a', v=1)[::-1] }}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		jinja := Jinja{Target: Target{Env: func(string) (string, bool, error) { return "", false, nil }}}
		if rendered, _ := jinja.Render(text); len(rendered) > 1000*len(text) {
			t.Fatalf("%q became %d bytes", text, len(rendered))
		}
	})
}

func TestQuotingDoesNotDoubleText(t *testing.T) {
	text := "{{ " + strings.Repeat("[", 20) + `"'"` + strings.Repeat("]|string", 20) + " }}"
	if rendered, err := (Jinja{}).Render(text); err != nil || len(rendered) > len(text) {
		t.Errorf("got %d bytes, %v", len(rendered), err)
	}
}
