package conformance

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/alert/channel"
	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/project"
	"github.com/contractd/contractd/internal/runner"
	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/warehouse"
)

// now is the clock of every run.
var now = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

// target is a warehouse under test.
type target struct {
	platform warehouse.Platform
	// entry is the body of its config entry, in YAML flow style.
	entry string
	exec  func(sql string) error
	// lasting means that the warehouse outlives the test, so its schemas must be dropped.
	lasting bool
	// types maps the names that the suite uses to the warehouse's, where they differ.
	types map[string]string
}

// site is one test's schema on a target.
type site struct {
	target
	t      *testing.T
	schema string
	// config is added to the config file.
	config string
}

var schemas atomic.Int64

func (tg target) site(t *testing.T) *site {
	s := &site{target: tg, t: t, schema: fmt.Sprintf("contractd_test_%d_%d", time.Now().Unix(), schemas.Add(1))}
	s.sql("CREATE SCHEMA $s")
	if tg.lasting {
		t.Cleanup(func() { s.sql("DROP SCHEMA $s CASCADE") })
	}
	return s
}

// throughDriver makes the target's fixtures through contractd's own connection, as on a real account.
func (tg target) throughDriver(t *testing.T) target {
	p := (&site{target: tg, t: t, schema: "unused"}).load("models: []")
	session, err := p.Runner.Warehouses["main"].Open(t.Context(), warehouse.Purpose{RunID: "conformance", Writes: true})
	testbed.Must(t, err)
	t.Cleanup(session.Close)
	tg.lasting, tg.exec = true, func(sql string) error { return session.Write(context.Background(), sql) }
	return tg
}

var typeName = regexp.MustCompile(`<\w+>`)

// expand puts in the schema for $s, and the warehouse's own types for <int>, <text> and so on.
func (s *site) expand(text string) string {
	return typeName.ReplaceAllStringFunc(strings.ReplaceAll(text, "$s", s.schema), func(name string) string {
		standard := map[string]string{
			"<int>": "bigint", "<text>": "text", "<decimal>": "numeric(12,2)", "<float>": "double precision", "<single>": "real", "<bool>": "boolean",
			"<zoneless>": "timestamp", "<zoned>": "timestamptz", "<date>": "date",
		}
		if own, differs := s.types[name]; differs {
			return own
		}
		if own, known := standard[name]; known {
			return own
		}
		return name
	})
}

func (s *site) sql(statements ...string) {
	s.t.Helper()
	for _, statement := range statements {
		if err := s.exec(s.expand(statement)); err != nil {
			s.t.Fatalf("%s: %v", statement, err)
		}
	}
}

type row = []any

// table creates and fills a table. A lone value counts as a row.
func (s *site) table(name, columns string, rows ...any) {
	s.t.Helper()
	s.sql("CREATE TABLE $s." + name + " (" + columns + ")")
	s.insert(name, rows...)
}

func (s *site) insert(name string, rows ...any) {
	s.t.Helper()
	var tuples []string
	for _, r := range rows {
		cells, isRow := r.(row)
		if !isRow {
			cells = row{r}
		}
		var literals []string
		for _, cell := range cells {
			literals = append(literals, s.literal(cell))
		}
		tuples = append(tuples, "("+strings.Join(literals, ", ")+")")
	}
	if len(tuples) > 0 {
		testbed.Must(s.t, s.exec(s.expand("INSERT INTO $s."+name)+" VALUES "+strings.Join(tuples, ", ")))
	}
}

func (s *site) literal(value any) string {
	switch value := value.(type) {
	case nil:
		return "NULL"
	case string:
		return s.platform.Dialect.Literal(value)
	case warehouse.Time:
		return s.platform.Dialect.TimeLiteral(value)
	}
	return fmt.Sprint(value)
}

func ago(d time.Duration, family warehouse.Family) warehouse.Time {
	return warehouse.Time{Time: now.Add(-d), Family: family}
}

func (s *site) load(contracts string) *project.Project {
	s.t.Helper()
	dir, problems := s.t.TempDir(), &problem.List{}
	name := "contracts.yml"
	if strings.HasPrefix(contracts, "{") {
		name = "manifest.json"
	}
	testbed.WriteFile(s.t, dir, name, s.expand(contracts))
	path := testbed.WriteFile(s.t, dir, "contractd.yaml", fmt.Sprintf(
		"warehouses: {main: {type: %s, %s}}\ncontracts: [{path: %s, schema: %s}]\n%s", s.platform.Name, s.entry, name, s.schema, s.config))
	wiring := config.Wiring{
		Platforms: []warehouse.Platform{s.platform},
		Channels:  map[string]alert.Configure{"webhook": channel.Webhook},
	}
	cfg := config.Read(path, wiring, config.Needs{Warehouses: true}, problems)
	testbed.Must(s.t, problems.Err())
	p := project.Load(cfg, problems)
	testbed.Must(s.t, problems.Err())
	p.Runner.Now = func() time.Time { return now }
	return p
}

// ran is a finished run.
type ran struct {
	*site
	project  *project.Project
	outcomes []checks.Outcome
}

func (s *site) run(contracts string) ran { return s.runWith(contracts, runner.Options{}) }

func (s *site) runAll(contracts string) ran {
	return s.runWith(contracts, runner.Options{ForceTest: func(*checks.Suite, string) bool { return true }})
}

func (s *site) runWith(contracts string, options runner.Options) ran {
	s.t.Helper()
	p := s.load(contracts)
	return ran{site: s, project: p, outcomes: p.Runner.Run(s.t.Context(), p.Suites, options)}
}

// result finds the one result whose "contract description" starts with prefix.
func (r ran) result(prefix string) checks.Result {
	r.t.Helper()
	var found []checks.Result
	var all []string
	for _, outcome := range r.outcomes {
		for _, result := range outcome.Results {
			if all = append(all, result.Contract+" "+result.Description); strings.HasPrefix(all[len(all)-1], prefix) {
				found = append(found, result)
			}
		}
	}
	if len(found) != 1 {
		r.t.Fatalf("%d results are named like %q among:\n%s", len(found), prefix, strings.Join(all, "\n"))
	}
	return found[0]
}

// want checks a verdict, written as "pass" or with its failures as "fail 3", and words in the message or reason.
func (r ran) want(prefix, verdict string, words ...string) checks.Result {
	r.t.Helper()
	result := r.result(prefix)
	got := string(result.Status)
	if strings.Contains(verdict, " ") && result.Failures != nil {
		got += fmt.Sprint(" ", *result.Failures)
	}
	if got != verdict {
		r.t.Errorf("%s: got %s (%s), want %s", prefix, got, result.Message, verdict)
	}
	for _, word := range words {
		if !strings.Contains(strings.ToLower(result.Message+"\n"+result.Reason), strings.ToLower(word)) {
			r.t.Errorf("%s: %q is in neither the message %q nor the reason %q", prefix, word, result.Message, result.Reason)
		}
	}
	return result
}

// wantShown runs a result's query, as a person would paste it, and counts the rows.
func (r ran) wantShown(result checks.Result, rows int) {
	r.t.Helper()
	if got := r.ask("SELECT COUNT(*) FROM (" + result.Query + ") AS shown"); fmt.Sprint(got) != fmt.Sprint(rows) {
		r.t.Errorf("the query of %s shows %v rows, want %d:\n%s", result.Description, got, rows, result.Query)
	}
}

func (r ran) ask(sql string) any {
	r.t.Helper()
	session, err := r.project.Runner.Warehouses["main"].Open(r.t.Context(), warehouse.Purpose{})
	testbed.Must(r.t, err)
	defer session.Close()
	answer, err := session.Query(r.t.Context(), sql)
	if err != nil {
		r.t.Fatalf("%v in:\n%s", err, sql)
	}
	return answer.Values()[0]
}

// quoted writes a name that keeps its letter case.
func (s *site) quoted(name string) string { return s.platform.Dialect.Quote(name) }

func (s *site) enforces(kind contract.Kind) bool { return slices.Contains(s.platform.Enforces, kind) }
