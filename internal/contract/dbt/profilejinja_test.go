package dbt

import (
	"strings"
	"testing"
)

// Each wanted value is what dbt 1.11 makes of the same Jinja.
func TestRenderProfileValue(t *testing.T) {
	t.Setenv("BRANCH", "Feature/PR-7-x")
	t.Setenv("BLANK", "")
	for text, want := range map[string]string{
		`env_var('BRANCH') | replace('-', '_') | replace('/', '_') | lower`: "feature_pr_7_x",
		`env_var('BRANCH') | replace('-', '', 1)`:                           "Feature/PR7-x",
		`env_var('BRANCH').replace('-', '_').upper()`:                       "FEATURE/PR_7_X",
		`env_var('BRANCH').split('/')[-1]`:                                  "PR-7-x",
		`env_var('BRANCH').split('/') | first`:                              "Feature",
		`env_var('BRANCH').split('/') | last | lower`:                       "pr-7-x",
		`env_var('BRANCH')[:4]`:                                             "Feat",
		`env_var('BRANCH') | capitalize`:                                    "Feature/pr-7-x",
		`'ci' if env_var('BRANCH').startswith('Feature') else 'prod'`:       "ci",
		`'ci' if env_var('BLANK') | length > 0 else 'prod'`:                 "prod",
		`env_var('BLANK') | default('dev', true)`:                           "dev",
		`env_var('BLANK') | d('dev') ~ 'x'`:                                 "x",
		`env_var('UNSET', '') or 'dev'`:                                     "dev",
		`env_var('UNSET', ' dev ') | trim`:                                  "dev",
		`env_var('UNSET', ' dev ').strip()`:                                 "dev",
		`env_var('UNSET', '5432') | int + 1`:                                "5433",
		`env_var('UNSET', '5432') | as_number`:                              "5432",
		`env_var('UNSET', 5432) | as_text`:                                  "5432",
		`'on' if env_var('UNSET', 'True') | as_bool else 'off'`:             "on",
		`'dbt_' ~ var('user', 'ada')`:                                       "dbt_ada",
	} {
		if got, err := RenderProfileValue("{{ " + text + " }}"); got != want || err != nil {
			t.Errorf("%s: got %q, %v, want %q", text, got, err, want)
		}
	}
}

func TestProfileValuesThatAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		`env_var('UNSET') | default('dev')`:                       "UNSET is not set",
		`env_var('UNSET') | replace('-', '_')`:                    "UNSET is not set",
		"\u00a0env_var('T',\u00a0'prod')\u00a0|\u00a0lower\u00a0": "no-break space",
		`'a' | wordwrap`: "environment variable",
		`'a'` + strings.Repeat(` | replace('a', 'aaaaaaaaaaaa')`, 20): "environment variable",
	} {
		if _, err := RenderProfileValue("{{ " + text + " }}"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
