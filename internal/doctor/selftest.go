package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/runner"
	"github.com/contractd/contractd/internal/store"
	"github.com/contractd/contractd/internal/warehouse"
)

// SelfTest plants a duplicate, an orphan and a NULL in two new tables in the
// schema of home, checks them as any run would, and drops them. Nothing else
// in contractd writes to a warehouse.
func SelfTest(ctx context.Context, w *runner.Warehouse, home contract.Table) (findings []Finding) {
	d, prefix := w.Platform.Dialect, "contractd_selftest_"+store.NewID()
	parent, child := contract.Table{Name: contract.Name{Text: prefix + "_parent"}}.Within(home), contract.Table{Name: contract.Name{Text: prefix + "_child"}}.Within(home)
	key, reference := []contract.Name{{Text: "id"}}, []contract.Name{{Text: "parent_id"}}
	suite := checks.NewSuite(&contract.Contract{Name: "self-test", Table: child, Clauses: []contract.Clause{
		{Kind: contract.Unique, Columns: key},
		{Kind: contract.ForeignKey, Columns: reference, Parent: &contract.Parent{Table: parent, Columns: key}},
		{Kind: contract.NotNull, Columns: reference},
	}}, w.Name, d)

	// The catalog supplies the parts of the names that home leaves out.
	session, catalog, err := w.Connect(ctx, warehouse.Purpose{RunID: "selftest"}, []*checks.Suite{suite})
	if err != nil {
		return []Finding{Examined(w.Name, "self-test", "", err)}
	}
	session.Close()
	parentName, childName := d.QuotePath(catalog[parent].Path), d.QuotePath(catalog[child].Path)
	defer func() {
		err := write(context.WithoutCancel(ctx), w, "DROP TABLE IF EXISTS "+childName, "DROP TABLE IF EXISTS "+parentName)
		if err != nil {
			err = fmt.Errorf("drop %s and %s yourself if they exist: %w", childName, parentName, err)
		}
		findings = append(findings, Examined(w.Name, "self-test: clean up", "both tables are dropped", err))
	}()

	// Where keys are enforced the faults can't be planted under them, so the tables have none.
	var primary, foreign string
	if d.TrustedKey != "" {
		primary = ", PRIMARY KEY (id) " + d.TrustedKey
		foreign = ", FOREIGN KEY (parent_id) REFERENCES " + parentName + " (id) " + d.TrustedKey
	}
	err = write(ctx, w,
		"CREATE TABLE "+parentName+" (id BIGINT"+primary+")",
		"CREATE TABLE "+childName+" (id BIGINT, parent_id BIGINT"+primary+foreign+")",
		"INSERT INTO "+parentName+" (id) VALUES (1), (2)",
		"INSERT INTO "+childName+" (id, parent_id) VALUES (1, 1), (1, 2), (2, 99), (3, NULL)")
	if err != nil {
		return []Finding{Examined(w.Name, "self-test", "", fmt.Errorf("cannot make the tables; the schema must exist, and the login must be able to create tables in it: %w", err))}
	}
	r := &runner.Runner{Warehouses: map[string]*runner.Warehouse{w.Name: w}, Now: time.Now}
	results := r.Run(ctx, []*checks.Suite{suite}, runner.Options{RunID: "selftest"})[0].Results[1:]
	for i, planted := range []string{"a duplicate", "an orphan", "a NULL"} {
		findings = append(findings, judge(w, planted, results[i]))
	}
	if w.Platform.Versions == warehouse.NoVersions {
		return findings
	}
	return append(findings, testVersions(ctx, w, suite, childName))
}

// testVersions checks what reuse rests on: a table's version holds still while it is left alone, and moves with each kind of change.
func testVersions(ctx context.Context, w *runner.Warehouse, suite *checks.Suite, table string) Finding {
	const what = "self-test: reuse"
	create, fill := "CREATE TABLE "+table+" (id BIGINT, parent_id BIGINT)", "INSERT INTO "+table+" (id) VALUES (7), (8)"
	var seen []string
	for _, change := range []struct {
		name       string
		statements []string
	}{
		{"", nil},
		{"", nil},
		{"an insert", []string{fill}},
		{"an update", []string{"UPDATE " + table + " SET id = 9 WHERE id = 7"}},
		{"a delete", []string{"DELETE FROM " + table + " WHERE id > 3"}},
		{"a rebuild", []string{"DROP TABLE " + table, create, fill}},
		{"a second rebuild of the same size", []string{"DROP TABLE " + table, create, fill}},
	} {
		if change.statements != nil {
			if err := write(ctx, w, change.statements...); err != nil {
				return Examined(w.Name, what, "", fmt.Errorf("cannot make %s: %w", change.name, err))
			}
		}
		session, catalog, err := w.Connect(ctx, warehouse.Purpose{RunID: "selftest", Versions: true}, []*checks.Suite{suite})
		if err != nil {
			return Examined(w.Name, what, "", err)
		}
		session.Close()
		switch version := catalog[suite.Contract.Table].Version; {
		case version == "", len(seen) == 1 && version != seen[0]:
			return Finding{Subject: w.Name, What: what, Status: checks.StatusWarn, Detail: "the table has no steady version, so nothing would be reused"}
		case change.name != "" && slices.Contains(seen, version):
			return Finding{Subject: w.Name, What: what, Status: checks.StatusFail, Detail: "MISSED " + change.name + "; set reuse: false on this warehouse"}
		default:
			seen = append(seen, version)
		}
	}
	return Examined(w.Name, what, "an insert, an update, a delete and a rebuild each changed the table's version", nil)
}

func judge(w *runner.Warehouse, planted string, result checks.Result) Finding {
	finding := Finding{Subject: w.Name, What: "self-test: " + planted, Status: checks.StatusPass, Detail: "caught: " + result.Message}
	mustBeTrusted := w.Platform.Dialect.TrustedKey != "" && result.Kind != contract.NotNull
	switch {
	case result.Status == checks.StatusError:
		finding.Status, finding.Detail = checks.StatusError, result.Message
	case result.Status != checks.StatusFail || *result.Failures != 1:
		finding.Status, finding.Detail = checks.StatusFail, fmt.Sprintf("MISSED (%s: %s); do not rely on this kind of check here", result.Status, result.Message)
	case mustBeTrusted && !slices.Contains(result.Caveats, checks.TrustedKeyBroken):
		finding.Status, finding.Detail = checks.StatusWarn, finding.Detail+"; but the catalog did not show the key as trusted"
	}
	return finding
}

// write has a connection of its own, since DuckDB opens a file either for reading or for writing.
func write(ctx context.Context, w *runner.Warehouse, statements ...string) error {
	session, err := w.Open(ctx, warehouse.Purpose{RunID: "selftest", Writes: true})
	if err != nil {
		return err
	}
	defer session.Close()
	for _, statement := range statements {
		if err := session.Write(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
