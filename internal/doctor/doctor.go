// Package doctor finds out whether contractd can do its job here, and what to fix if not.
package doctor

import (
	"context"
	"slices"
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
	// Status is pass, warn, error where something can't be reached or read, or fail where a planted fault was missed.
	// It is untestable for a part of the self-test that the account can't run.
	Status checks.Status `json:"status"`
	Detail string        `json:"detail"`
	// Outcome is what went wrong in a self-test, in words that are safe to show to anyone.
	Outcome string `json:"-"`
	// Grants are the statements that would fix the problem.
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
	findings := []Finding{Examined(w.Name, "login", login.Identity, err)}
	if err != nil {
		return findings
	}
	if login.Warning != "" {
		warning := Finding{Subject: w.Name, What: "rights", Status: checks.StatusWarn, Detail: login.Warning}
		findings = append(findings, warning)
	}
	if login.Problem != "" {
		findings = append(findings, Finding{
			Subject: w.Name,
			What:    "queries",
			Status:  checks.StatusError,
			Detail:  login.Problem,
			Grants:  login.Remedy,
		})
	}

	tables, err := describeTables(ctx, session, checks.Requests(suites))
	if err != nil {
		return append(findings, Examined(w.Name, "catalog", "", err))
	}
	tableFindings := make([]Finding, len(tables))
	var wg sync.WaitGroup
	for i, table := range tables {
		wg.Go(func() { tableFindings[i] = checkReadable(ctx, w, session, login, table, suites) })
	}
	wg.Wait()
	return append(findings, tableFindings...)
}

// describeTables returns each requested table once, in the order of the requests.
func describeTables(
	ctx context.Context, session *runner.Session, requests []warehouse.Request,
) ([]*warehouse.Table, error) {
	catalog, err := session.Describe(ctx, requests)
	if err != nil {
		return nil, err
	}

	var tables []*warehouse.Table
	seen := map[string]bool{}
	for _, request := range requests {
		table := catalog[request.Table]
		if path := table.Path.String(); !seen[path] {
			seen[path] = true
			tables = append(tables, table)
		}
	}
	return tables, nil
}

func checkReadable(
	ctx context.Context, w *runner.Warehouse, session *runner.Session, login warehouse.Login, table *warehouse.Table,
	suites []*checks.Suite,
) Finding {
	detail := "described, but not read without a way to run queries"
	policies := table.Policies
	query, err := checks.ReadTest(w.Platform.Dialect, table, suites)
	if err == nil && login.Problem == "" {
		var answer warehouse.Answer
		answer, err = session.Query(ctx, query)
		readable := "the " + table.KindName + " can be read"
		detail = strings.Join(contract.Union([]string{readable}, table.Caveats, answer.Caveats), "; ")
		policies = slices.Concat(policies, answer.Policies)
	}

	finding := Examined(w.Name, table.Path.String(), detail, err)
	if err != nil && (warehouse.CauseOf(err) == warehouse.Denied || table.MayBeHidden) {
		finding.Grants = login.Grants(table.Path)
	}
	if err == nil && len(policies) > 0 {
		return withPolicies(finding, policies)
	}
	return finding
}

// withPolicies adds how to be exempt from some policies. A mask is only a warning, since no check may read its column.
func withPolicies(finding Finding, policies []warehouse.Policy) Finding {
	finding.Status = checks.StatusWarn
	var remedies []string
	for _, policy := range policies {
		if policy.Kind != warehouse.MasksValues {
			finding.Status = checks.StatusError
		}
		remedies = contract.Union(remedies, []string{policy.Remedy})
		finding.Grants = contract.Union(finding.Grants, policy.Grants)
	}
	finding.Detail += "; " + strings.Join(remedies, "; ") + "; " + warehouse.ExemptionHint
	return finding
}
