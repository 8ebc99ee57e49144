package dbt

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/testbed"
)

// readFolder reads a project with some code files and one property file.
func readFolder(t *testing.T, files map[string]string, properties string) *Project {
	t.Helper()
	dir := t.TempDir()
	testbed.WriteFile(t, dir, ProjectFile, "name: p")
	for name, text := range files {
		testbed.WriteFile(t, dir, name, text)
	}

	problems := &problem.List{}
	folder := OpenFolder(dir, problems)
	file, _ := ParseYAML(dir+"/models/s.yml", []byte(properties), problems)
	target := Target{Name: "prod", Home: contract.Table{Schema: contract.Name{Text: "s"}}}
	byFolder := map[*Folder]iter.Seq[*document.Value]{folder: slices.Values([]*document.Value{file})}
	project := folder.Read(byFolder, target)
	testbed.Must(t, problems.Err())
	return project
}

func TestTableOfAModelIsKnownOrUntestable(t *testing.T) {
	const macros = `
{% macro reads() %}{{ config.get('alias') }} {{ model.config(1) }}{% endmacro %}
{% macro renames() %}{{ config(alias='x') }}{% endmacro %}
{% macro outer() %}{{ renames() }}{% endmacro %}`

	for code, want := range map[string]string{
		`{{ config(alias='x',) }}`:                                            "s.x",
		"{{- config (\r\n alias = 'x' ,\r\n) -}}":                             "s.x",
		`{{ config({'alias': 'x', 'meta': {'a': 1,},}) }}`:                    "s.x",
		`{% do config(alias='x') %}`:                                          "s.x",
		`{{ config(post_hook=grant(this), schema='y') }}`:                     "s_y.m",
		`{{ config(post_hook="{{ f('alias=') }}", alias='x') }}`:              "s.x",
		`{{ config(partition_by={'schema': f()}) }}`:                          "s.m",
		`{{ config({'post-hook': f()}) }}`:                                    "s.m",
		`{{ config(alias='x') }} {{ config(alias='y') }}`:                     "s.y",
		`{% if f() %}{{ config(materialized='table') }}{% endif %}`:           "s.m",
		`{% raw %}{{ config(alias='x') }}{% endraw %}`:                        "s.m",
		`{# {{ config(alias='x') }} #} select config(1), renames from t`:      "s.m",
		`{{ reads() }} {{ log("renames") }}`:                                  "s.m",
		`{{ outer() }}`:                                                       "",
		`{{ config(alias=f()) }}`:                                             "",
		`{{ config(enabled=f()) }}`:                                           "",
		`{{ config(materialized=f()) }}`:                                      "",
		`{{ config(**settings) }}`:                                            "",
		`{{ config(settings) }}`:                                              "",
		`{{ config({'alias': f()}) }}`:                                        "",
		`{{ config.set('alias', 'x') }}`:                                      "",
		`{{ config(alias='x') if f() }}`:                                      "",
		`{% set _ = config(alias='x') %}`:                                     "",
		`{% for x in y %}{{ config(alias='x') }}{% endfor %}`:                 "",
		`{% if f() %}{{ config(materialized='ephemeral') }}{% endif %}`:       "",
		`{{ config(enabled=false) }}{% if f() %}{{ config(enabled=true) }}{%`: "",
		`{{ config(alias='x' }}`:                                              "",
	} {
		project := readFolder(t, map[string]string{"models/m.sql": code, "macros/m.sql": macros}, "")
		c := contractsByName(project)["m"]
		got := c.Table.String()
		if c.NoTableReason != "" {
			got = ""
		}
		assertPrintsAs(t, code, got, want)
	}
}

func TestFolderLimitsCountWhatAManifestWouldGive(t *testing.T) {
	project := readFolder(t, map[string]string{
		"models/unnamed.sql": "{{ config(alias=f()) }}",
		"models/labeled.sql": "{{ config(meta=f(), contract=f()) }}",
		"tests/singular.sql": "select 1",
	}, `
models:
- {name: unnamed, columns: [{name: id, data_type: int, tests: [unique], constraints: [{type: not_null}]}]}
- {name: labeled, columns: [{name: id, tests: [unique, custom]}]}
- {name: no_file, columns: [{name: id, tests: [unique]}]}`)
	contracts := contractsByName(project)
	assertPrintsAs(t, "limits", project.FolderLimits(), FolderLimits{Promises: 6, Models: 1})
	assertPrintsAs(t, "unread meta may mark personal data", contracts["labeled"].Personal, true)
}

func TestDisabledSourceTablesAreRecorded(t *testing.T) {
	project := readFolder(t, nil, `
sources:
- name: raw
  tables: [{name: a}, {name: b, config: {enabled: false}, columns: [{name: id, tests: [unique, not_null]}]}]`)
	assertPrintsAs(t, "contracts", slices.Collect(maps.Keys(contractsByName(project))), "[raw.a]")
	assertPrintsAs(t, "disabled", project.Disabled, "[raw.b]")
	assertPrintsAs(t, "disabled tests", project.DisabledTests, 2)
}

func TestIgnoreRules(t *testing.T) {
	const path = "models/old/a{1}.sql"
	for line, want := range map[string]bool{
		"old": true, "old/": true, "/models/old": true, "models/**": true, "**/a*.sql": true, "a{1}.sql": true,
		"/old": false, "old/a{1}.sql": false, "a{1}.sql/": false, "*.py": false, "models/*.sql": false,
	} {
		assertPrintsAs(t, line, parseIgnoreRule(line).matches(path), want)
	}
}

func TestIgnoreFileWithAnyLineEnding(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		files := map[string]string{IgnoreFile: "# old" + end + "a.sql" + end, "models/a.sql": "", "models/b.sql": ""}
		contracts := contractsByName(readFolder(t, files, ""))
		assertPrintsAs(t, "models", slices.Collect(maps.Keys(contracts)), "[b]")
	}
}

func TestAnEmptyProjectFileWarns(t *testing.T) {
	dir := t.TempDir()
	testbed.WriteFile(t, dir, ProjectFile, "")
	problems := &problem.List{}
	OpenFolder(dir, problems)
	if all := problems.All(); len(all) != 1 || !strings.Contains(all[0].String(), "warning: this file is empty") {
		t.Errorf("got %v", all)
	}
}

func FuzzJinjaScan(f *testing.F) {
	f.Add(`{{ config(a='x\'', b={'c': (1,),},) }}{% raw %}{{{% endraw %}{% if x %}{{ config({"a": 1}) }}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, call := range findConfigCalls(scanTags(text)) {
			for _, argument := range call.arguments {
				settingNames(argument)
			}
		}
		blanked := withoutTrailingCommas(text)
		if strings.ReplaceAll(blanked, ",", " ") != strings.ReplaceAll(text, ",", " ") {
			t.Fatalf("%q became %q", text, blanked)
		}
	})
}
