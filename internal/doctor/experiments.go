package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/runner"
	"github.com/contractd/contractd/internal/warehouse"
)

// scratch is a place for one self-test's tables.
type scratch struct {
	warehouse *runner.Warehouse
	home      contract.Table
	// schemaPath is home as the catalog spells it, and prefix starts every name.
	schemaPath warehouse.Path
	prefix     string
}

func (s scratch) table(suffix string) contract.Table {
	return contract.Table{Name: contract.Name{Text: s.prefix + "_" + suffix}}.WithDefaults(s.home)
}

// sqlName writes a table's full name.
func (s scratch) sqlName(suffix string) string {
	d := s.warehouse.Platform.Dialect
	return d.QuotePath(append(slices.Clone(s.schemaPath), d.Fold(s.table(suffix).Name)))
}

// runExperiment gives a finding for each assumption, and one more if the clean-up fails.
func (s scratch) runExperiment(ctx context.Context, number int, e warehouse.Experiment) []Finding {
	suffix := fmt.Sprint(number)
	names := strings.NewReplacer("{t}", s.sqlName(suffix), "{u}", s.sqlName(suffix+"u"), "{v}", s.sqlName(suffix+"v"))

	var findings []Finding
	undo, err := s.takeSteps(ctx, e.Steps, names)
	if err != nil {
		findings = s.notSetUp(e, err)
	} else {
		findings = s.testAssumptions(ctx, e.Assumptions, suffix)
		for _, price := range e.Prices {
			price.SQL = names.Replace(price.SQL)
			price.Other = names.Replace(price.Other)
			findings = append(findings, s.testPrice(ctx, price))
		}
	}

	if cleanUp := s.cleanUp(ctx, undo); cleanUp.Status != checks.StatusPass {
		findings = append(findings, cleanUp)
	}
	return findings
}

// takeSteps returns the statements that undo the steps which were taken, or may have been.
func (s scratch) takeSteps(
	ctx context.Context, steps []warehouse.Step, names *strings.Replacer,
) (undo []string, err error) {
	session, err := s.warehouse.Open(ctx, warehouse.Purpose{RunID: warehouse.SelfTestRunID, Writes: true})
	if err != nil {
		return nil, err
	}
	defer session.Close()

	for _, step := range steps {
		err := session.Write(ctx, names.Replace(step.Do))
		mayBeDone := err == nil || warehouse.IsFatal(err) || warehouse.IsTimeout(err) || ctx.Err() != nil
		if mayBeDone && step.Undo != "" {
			undo = slices.Insert(undo, 0, names.Replace(step.Undo))
		}
		if err != nil {
			return undo, err
		}
	}
	return undo, nil
}

func (s scratch) testAssumptions(ctx context.Context, assumptions []warehouse.Assumption, suffix string) []Finding {
	var suites []*checks.Suite
	for _, a := range assumptions {
		c := &contract.Contract{Name: a.Name, Table: s.table(suffix), Columns: a.Columns, Window: a.Window}
		if parent := a.Clause.Parent; parent != nil {
			a.Clause.Parent = &contract.Parent{Table: s.table(suffix + "u"), Columns: parent.Columns}
		}
		if a.Clause.Kind != contract.Schema {
			c.Clauses = []contract.Clause{a.Clause}
		}
		suites = append(suites, checks.NewSuite(c, s.warehouse.Name, s.warehouse.Platform.Dialect))
	}

	var findings []Finding
	for i, outcome := range s.run(ctx, suites) {
		findings = append(findings, s.judge(assumptions[i], outcome.Results[len(outcome.Results)-1]))
	}
	return findings
}

func (s scratch) run(ctx context.Context, suites []*checks.Suite) []checks.Outcome {
	// The self-test must see what a policy does to a verdict.
	w := *s.warehouse
	w.SeesAllData = false
	r := &runner.Runner{Warehouses: map[string]*runner.Warehouse{w.Name: &w}, Now: time.Now}
	return r.Run(ctx, suites, runner.Options{RunID: warehouse.SelfTestRunID})
}

// cleanUp runs even after the self-test was interrupted.
func (s scratch) cleanUp(ctx context.Context, statements []string) Finding {
	err := s.tryEach(context.WithoutCancel(ctx), statements)
	if err != nil {
		err = fmt.Errorf("drop what is left of %s_… yourself: %w", s.prefix, err)
	}
	return Examined(s.warehouse.Name, selfTestPrefix+"clean up", "the tables are dropped", err)
}

// tryEach goes on after a statement fails, and returns the first error.
func (s scratch) tryEach(ctx context.Context, statements []string) error {
	if len(statements) == 0 {
		return nil
	}
	session, err := s.warehouse.Open(ctx, warehouse.Purpose{RunID: warehouse.SelfTestRunID, Writes: true})
	if err != nil {
		return err
	}
	defer session.Close()

	for _, statement := range statements {
		err = cmp.Or(err, session.Write(ctx, statement))
	}
	return err
}

func (s scratch) notSetUp(e warehouse.Experiment, err error) (findings []Finding) {
	for _, a := range e.Assumptions {
		finding := Examined(s.warehouse.Name, selfTestPrefix+a.Name, "", fmt.Errorf("cannot set it up: %w", err))
		finding.Outcome = "could not be set up"
		if e.Needs != "" && !warehouse.IsFatal(err) {
			finding.Status = checks.StatusUntestable
			finding.Outcome = "needs " + e.Needs
			finding.Detail = "skipped, as it needs " + e.Needs + ": " + err.Error()
		}
		findings = append(findings, finding)
	}
	return findings
}

func (s scratch) judge(a warehouse.Assumption, result checks.Result) Finding {
	finding := Finding{Subject: s.warehouse.Name, What: selfTestPrefix + a.Name, Status: checks.StatusPass}
	finding.Outcome = differenceFrom(a, result)
	switch {
	case finding.Outcome == "":
		finding.Detail = "as assumed"
		return finding
	case result.Status == checks.StatusError && a.Want != string(checks.StatusError):
		finding.Status = checks.StatusError
	default:
		finding.Status = checks.StatusFail
	}
	finding.Detail = "NOT as assumed (" + finding.Outcome + "): " + result.Message
	return finding
}

// differenceFrom says how a result differs from the assumed one, with none of the warehouse's words, or returns "".
func differenceFrom(a warehouse.Assumption, result checks.Result) string {
	got := string(result.Status)
	if strings.Contains(a.Want, " ") && result.Failures != nil {
		got += fmt.Sprint(" ", *result.Failures)
	}
	switch {
	case got != a.Want:
		return "wanted " + a.Want + ", got " + got
	case !strings.Contains(result.Message, a.Says):
		return fmt.Sprintf("the message lacks %q", a.Says)
	case a.Hides != "" && strings.Contains(result.Message, a.Hides):
		return "the message shows a row's value"
	case a.Newest.IsZero():
		return ""
	case result.Newest == nil:
		return "no time was found"
	case !result.Newest.Equal(a.Newest):
		return fmt.Sprintf("the time is off by %s", result.Newest.Sub(a.Newest))
	}
	return ""
}
