package conformance

import (
	"context"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/doctor"
	"github.com/contractd/contractd/internal/runner"
	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/warehouse"
)

// oneKey is a contract with one unique check, on the column k of the table keyed.
const oneKey = "models: [{name: keyed, constraints: [{type: unique, columns: [k]}]}]"

// everyKind is a contract with each kind of check, for the table that everyKindTable makes.
const everyKind = `models:
- name: busy
  meta: {contractd: {freshness: {column: seen, error_after: 1d}}}
  constraints:
  - {type: primary_key, columns: [a]}
  - {type: unique, columns: [a, b]}
  - {type: check, expression: a > 0}
  - {type: foreign_key, columns: [b], expression: busy (a)}`

func everyKindTable(s *site) {
	s.table("busy", "a <int>, b <int>, seen <zoned>", row{1, 1, ago(0, warehouse.Zoned)})
}

// runAndCancel starts a run, and cancels the run once started returns true.
func (s *site) runAndCancel(contracts string, started func() bool) ran {
	p := s.load(contracts)
	ctx, cancel := context.WithCancel(s.t.Context())
	defer cancel()
	done := make(chan []checks.Outcome)
	go func() { done <- p.Runner.Run(ctx, p.Suites, runner.Options{}) }()
	testbed.Eventually(s.t, "the query to start", started)
	cancel()
	return ran{site: s, outcomes: <-done}
}

// grantsNeeded runs doctor, and returns the grants that it asks for.
func (s *site) grantsNeeded(contracts string) (grants []string) {
	p := s.load(contracts)
	for _, finding := range doctor.Access(s.t.Context(), p.Runner.Warehouses["main"], p.Suites) {
		grants = append(grants, finding.Grants...)
		if finding.Status != checks.StatusPass && len(finding.Grants) == 0 {
			s.t.Errorf("doctor has no remedy for %+v", finding)
		}
	}
	return grants
}
