package dbt

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
)

// testSections are the keys of dbt_project.yml that hold the settings of tests.
var testSections = []string{"tests", "data_tests"}

// verdictSettings are the settings of a test that decide whether it runs, and what its failures mean.
var verdictSettings = []string{"enabled", "severity", "warn_if", "error_if"}

// readTests reads the tests that stand under holder, which is a resource's entry or that of one of its columns.
func (r propertyReader) readTests(res resource, holder *document.Value, column string) []test {
	var tests []test
	for _, v := range testsUnder(holder) {
		steps := r.folder.genericTestSteps(v.Pos.File)
		own, root := r.folder.projectLayers(testSections, append(steps, statedTestName(v)))

		t := readTest(v, slices.Concat(own, root))
		t.column = cmp.Or(column, t.column)
		t.jinja = r.jinja
		t.config = document.Overlay(append([]*document.Value{t.config}, root...)...)
		if key := r.folder.findTestKey(steps, generatedTestName(res, t)); key != nil && statedTestName(v) == "" {
			r.project.unreadTests[testPlace{t.pos, t.column}] = "only dbt can work out whether " + key.Key + " at " +
				key.Pos.String() + " means this test; use its manifest"
		}
		tests = append(tests, t)
	}
	return tests
}

// testPlace identifies a test in a file. The column is part of it because an alias repeats a position.
type testPlace struct {
	pos    problem.Pos
	column string
}

func (r propertyReader) readSingularTests(files []*codeFile) {
	for _, file := range files {
		steps := append(r.folder.subfolders(file.pos.File, "test"), file.name)
		own, root := r.folder.projectLayers(testSections, steps)
		layers := slices.Concat(own, file.configs, root)
		t := test{
			name:       file.name,
			singular:   true,
			sourceHash: testSourceHash(file.code),
			pos:        file.pos,
			jinja:      r.jinja,
			config:     document.Overlay(layers...),
			notes:      readTestNotes("", layers...),
		}
		if file.unreadReason("enabled") != "" {
			// The file may switch on what the project has switched off.
			t.config = t.config.Keep(func(e document.Entry) bool { return !e.IsOneOf("enabled") })
		}
		if len(file.refs) > 0 {
			t.resourceRef = file.refs[0]
		}
		r.project.tests = append(r.project.tests, t)
	}
}

// genericTestSteps returns the folders under which dbt looks up the settings of a property file's tests.
// dbt drops only the first, even where the folder of models is src/models.
func (f *Folder) genericTestSteps(path string) []string {
	if f == nil {
		return nil
	}
	relative, _ := filepath.Rel(f.Dir, filepath.Dir(path))
	return strings.Split(filepath.ToSlash(relative), "/")[1:]
}

// statedTestName returns the name that a test's entry gives the test, or "".
func statedTestName(v *document.Value) string {
	if v.IsMapping() && len(v.Entries()) == 1 {
		v = v.Entries()[0].Value
	}
	if !v.IsMapping() {
		return ""
	}
	return v.Get("name").Word()
}

var notInTestName = regexp.MustCompile(`\W+`)

// generatedTestName returns text that is in the name that dbt makes for a test. The whole name also has its arguments.
func generatedTestName(res resource, t test) string {
	_, name := t.splitName()
	return notInTestName.ReplaceAllString(name+"_"+res.ref.String()+"_"+strings.Trim(t.column, `"`), "_")
}

// findTestKey returns an entry of dbt_project.yml that may hold the settings of the test with name in its own, or nil.
func (f *Folder) findTestKey(steps []string, name string) *document.Entry {
	if f == nil {
		return nil
	}
	for _, project := range []*Folder{f, cmp.Or(f.Root, f)} {
		for _, section := range testSections {
			level := levelAt(project.settings.Get(section), append([]string{f.Name}, steps...))
			for _, entry := range level.Entries() {
				if entry.Value.IsMapping() && strings.Contains(strings.ToLower(entry.Key), strings.ToLower(name)) {
					return &entry
				}
			}
		}
	}
	return nil
}

// levelAt returns the mapping that path leads to, or nil.
func levelAt(level *document.Value, path []string) *document.Value {
	if !level.IsMapping() {
		return nil
	}
	if len(path) == 0 {
		return level
	}
	return levelAt(level.Get(path[0]), path[1:])
}

// addTestOrReason adds a test's clause, which is untestable if one of the test's verdictSettings is unknown.
func (s scope) addTestOrReason(n *node, t test) {
	reason := s.home.unreadTests[testPlace{t.pos, t.column}]
	for _, key := range verdictSettings {
		if setting := t.config.Get(key); isUnrendered(setting) {
			reason = cmp.Or(reason, t.jinja.unrenderedReason(setting.Text()))
			t.config = t.config.Keep(func(e document.Entry) bool { return !e.IsOneOf(key) })
		}
	}

	before := len(n.contract.Clauses)
	s.addTest(n, t)
	for i := before; i < len(n.contract.Clauses); i++ {
		clause := &n.contract.Clauses[i]
		clause.UntestableReason = cmp.Or(clause.UntestableReason, reason)
	}
}
