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

const selfTestRunID = "selftest"

// plantedFaults names the fault that each clause of selfTestSuite must catch, in the order of the clauses.
var plantedFaults = []string{"a duplicate", "an orphan", "a NULL"}

// SelfTest plants a duplicate, an orphan and a NULL in two new tables in the
// schema of home, checks them as any run would, and drops them. Nothing else
// in contractd writes to a warehouse.
func SelfTest(ctx context.Context, w *runner.Warehouse, home contract.Table) (findings []Finding) {
	prefix := "contractd_selftest_" + store.NewID()
	parent := contract.Table{Name: contract.Name{Text: prefix + "_parent"}}.WithDefaults(home)
	child := contract.Table{Name: contract.Name{Text: prefix + "_child"}}.WithDefaults(home)
	suite := selfTestSuite(w, parent, child)

	// The catalog supplies the parts of the names that home leaves out.
	session, catalog, err := w.Connect(ctx, warehouse.Purpose{RunID: selfTestRunID}, []*checks.Suite{suite})
	if err != nil {
		return []Finding{Examined(w.Name, "self-test", "", err)}
	}
	session.Close()
	parentName := w.Platform.Dialect.QuotePath(catalog[parent].Path)
	childName := w.Platform.Dialect.QuotePath(catalog[child].Path)

	defer func() {
		findings = append(findings, dropTables(context.WithoutCancel(ctx), w, parentName, childName))
	}()
	if err := plantFaults(ctx, w, parentName, childName); err != nil {
		return []Finding{Examined(w.Name, "self-test", "", err)}
	}

	r := &runner.Runner{Warehouses: map[string]*runner.Warehouse{w.Name: w}, Now: time.Now}
	outcomes := r.Run(ctx, []*checks.Suite{suite}, runner.Options{RunID: selfTestRunID})
	// The first result is that of the schema check.
	results := outcomes[0].Results[1:]
	for i, fault := range plantedFaults {
		findings = append(findings, judgeResult(w, fault, results[i]))
	}

	if w.Platform.Versions == warehouse.NoVersions {
		return findings
	}
	return append(findings, testVersions(ctx, w, suite, childName))
}

func selfTestSuite(w *runner.Warehouse, parent, child contract.Table) *checks.Suite {
	key := []contract.Name{{Text: "id"}}
	reference := []contract.Name{{Text: "parent_id"}}
	c := &contract.Contract{
		Name:  "self-test",
		Table: child,
		Clauses: []contract.Clause{
			{Kind: contract.Unique, Columns: key},
			{Kind: contract.ForeignKey, Columns: reference, Parent: &contract.Parent{Table: parent, Columns: key}},
			{Kind: contract.NotNull, Columns: reference},
		},
	}
	return checks.NewSuite(c, w.Name, w.Platform.Dialect)
}

func plantFaults(ctx context.Context, w *runner.Warehouse, parentName, childName string) error {
	// An enforced key would reject the faults, so the tables have keys only where keys are trusted and not enforced.
	var primaryKey, foreignKey string
	if trusted := w.Platform.Dialect.TrustedKey; trusted != "" {
		primaryKey = ", PRIMARY KEY (id) " + trusted
		foreignKey = ", FOREIGN KEY (parent_id) REFERENCES " + parentName + " (id) " + trusted
	}

	err := write(ctx, w,
		"CREATE TABLE "+parentName+" (id BIGINT"+primaryKey+")",
		"CREATE TABLE "+childName+" (id BIGINT, parent_id BIGINT"+primaryKey+foreignKey+")",
		"INSERT INTO "+parentName+" (id) VALUES (1), (2)",
		"INSERT INTO "+childName+" (id, parent_id) VALUES (1, 1), (1, 2), (2, 99), (3, NULL)")
	if err != nil {
		return fmt.Errorf("cannot make the tables; "+
			"the schema must exist, and the login must be able to create tables in it: %w", err)
	}
	return nil
}

func dropTables(ctx context.Context, w *runner.Warehouse, parentName, childName string) Finding {
	err := write(ctx, w, "DROP TABLE IF EXISTS "+childName, "DROP TABLE IF EXISTS "+parentName)
	if err != nil {
		err = fmt.Errorf("drop %s and %s yourself if they exist: %w", childName, parentName, err)
	}
	return Examined(w.Name, "self-test: clean up", "both tables are dropped", err)
}

// judgeResult passes a check that failed on exactly the one planted row.
func judgeResult(w *runner.Warehouse, fault string, result checks.Result) Finding {
	finding := Finding{
		Subject: w.Name,
		What:    "self-test: " + fault,
		Status:  checks.StatusPass,
		Detail:  "caught: " + result.Message,
	}

	mustBeTrusted := w.Platform.Dialect.TrustedKey != "" && result.Kind != contract.NotNull
	switch {
	case result.Status == checks.StatusError:
		finding.Status = checks.StatusError
		finding.Detail = result.Message
	case result.Status != checks.StatusFail || *result.Failures != 1:
		finding.Status = checks.StatusFail
		finding.Detail = fmt.Sprintf("MISSED (%s: %s); do not rely on this kind of check here",
			result.Status, result.Message)
	case mustBeTrusted && !slices.Contains(result.Caveats, checks.TrustedKeyBroken):
		finding.Status = checks.StatusWarn
		finding.Detail += "; but the catalog did not show the key as trusted"
	}
	return finding
}

// write opens a connection of its own, since DuckDB opens a file either for reading or for writing.
func write(ctx context.Context, w *runner.Warehouse, statements ...string) error {
	session, err := w.Open(ctx, warehouse.Purpose{RunID: selfTestRunID, Writes: true})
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
