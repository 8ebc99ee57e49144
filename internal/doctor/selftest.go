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
	return findings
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
