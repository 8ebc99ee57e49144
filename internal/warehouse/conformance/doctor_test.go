package conformance

import (
	"slices"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/doctor"
	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/warehouse"
)

func testSelfTest(s *site) {
	w := s.load("models: []").Runner.Warehouses["main"]
	findings := doctor.SelfTest(s.t.Context(), w, contract.Table{Schema: contract.Name{Text: s.schema}})
	wantFindings := 4
	if s.reuses() {
		wantFindings = 5
	}
	anyFailed := slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Status != checks.StatusPass })
	if len(findings) != wantFindings || anyFailed {
		s.t.Errorf("want three faults caught, any proof for reuse, and a clean-up, got %+v", findings)
	}

	findings = doctor.SelfTest(s.t.Context(), w, contract.Table{Schema: contract.Name{Text: "no_such_schema"}})
	if findings[0].Status != checks.StatusError {
		s.t.Errorf("got %+v", findings)
	}

	session, err := w.Open(s.t.Context(), warehouse.Purpose{})
	testbed.Must(s.t, err)
	defer session.Close()
	if session.Write(s.t.Context(), s.expand("CREATE TABLE $s.forbidden (k <int>)")) == nil {
		s.t.Error("an ordinary session could write")
	}
}
