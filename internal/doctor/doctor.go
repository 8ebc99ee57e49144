// Package doctor finds out whether contractd can do its job here, and what would let it.
package doctor

import (
	"context"
	"strings"
	"sync"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/runner"
	"github.com/contractd/contractd/internal/warehouse"
)

// Finding is one thing that was examined.
type Finding struct {
	Subject string `json:"subject"`
	What    string `json:"what"`
	// Status is pass; error where something can't be reached or read; or fail where a planted fault was missed.
	Status checks.Status `json:"status"`
	Detail string        `json:"detail"`
	// Grants would mend it.
	Grants []string `json:"grants,omitempty"`
}

// Examined makes a finding that passes unless there is an error.
func Examined(subject, what, detail string, err error) Finding {
	if err != nil {
		return Finding{Subject: subject, What: what, Status: checks.StatusError, Detail: err.Error()}
	}
	return Finding{Subject: subject, What: what, Status: checks.StatusPass, Detail: detail}
}

// Access checks the login, and that each table which the suites need can be read. It reads no rows.
func Access(ctx context.Context, w *runner.Warehouse, suites []*checks.Suite) []Finding {
	session, err := w.Open(ctx, warehouse.Purpose{RunID: "doctor"})
	if err != nil {
		return []Finding{Examined(w.Name, "login", "", err)}
	}
	defer session.Close()
	login, err := session.Login(ctx)
	findings := []Finding{Examined(w.Name, "login", login.Who, err)}
	if err != nil {
		return findings
	}
	if login.Lacks != "" {
		findings = append(findings, Finding{Subject: w.Name, What: "queries", Status: checks.StatusError, Detail: login.Lacks, Grants: login.Remedy})
	}
	catalog, err := session.Describe(ctx, checks.Requests(suites))
	if err != nil {
		return append(findings, Examined(w.Name, "catalog", "", err))
	}
	var tables []*warehouse.Table
	seen := map[string]bool{}
	for _, request := range checks.Requests(suites) {
		if table := catalog[request.Table]; !seen[table.Path.String()] {
			seen[table.Path.String()], tables = true, append(tables, table)
		}
	}
	readings := make([]Finding, len(tables))
	var wg sync.WaitGroup
	for i, table := range tables {
		wg.Go(func() { readings[i] = read(ctx, w, session, login, table) })
	}
	wg.Wait()
	return append(findings, readings...)
}

func read(ctx context.Context, w *runner.Warehouse, session *runner.Session, login warehouse.Login, table *warehouse.Table) Finding {
	detail := "described, but not read without a way to run queries"
	test, err := checks.ReadTest(w.Platform.Dialect, table)
	if err == nil && login.Lacks == "" {
		var row warehouse.Answer
		row, err = session.Query(ctx, test)
		detail = strings.Join(contract.Union([]string{"the " + table.KindName + " can be read"}, table.Caveats, row.Caveats), "; ")
	}
	finding := Examined(w.Name, table.Path.String(), detail, err)
	if err != nil && (warehouse.CauseOf(err) == warehouse.Denied || table.MayBeHidden) {
		finding.Grants = login.Grants(table.Path)
	}
	return finding
}
