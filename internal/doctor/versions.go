package doctor

import (
	"context"
	"fmt"
	"slices"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/runner"
	"github.com/contractd/contractd/internal/warehouse"
)

// versionStep is what is done to a table before its version is read. The zero value leaves the table alone.
type versionStep struct {
	name       string
	statements []string
}

func versionSteps(table string) []versionStep {
	insert := "INSERT INTO " + table + " (id) VALUES (7), (8)"
	rebuild := []string{"DROP TABLE " + table, "CREATE TABLE " + table + " (id BIGINT, parent_id BIGINT)", insert}
	return []versionStep{
		// The first two readings must agree.
		{},
		{},
		{"an insert", []string{insert}},
		{"an update", []string{"UPDATE " + table + " SET id = 9 WHERE id = 7"}},
		{"a delete", []string{"DELETE FROM " + table + " WHERE id > 3"}},
		{"a rebuild", rebuild},
		{"a second rebuild of the same size", rebuild},
	}
}

// testVersions checks what the reuse of results depends on: a table's version stays the same while the table is left
// alone, and changes with each kind of write.
func testVersions(ctx context.Context, w *runner.Warehouse, suite *checks.Suite, table string) Finding {
	const what = "self-test: reuse"
	var seen []string
	for _, step := range versionSteps(table) {
		writes := len(step.statements) > 0
		if writes {
			if err := write(ctx, w, step.statements...); err != nil {
				return Examined(w.Name, what, "", fmt.Errorf("cannot make %s: %w", step.name, err))
			}
		}
		version, err := readVersion(ctx, w, suite)
		if err != nil {
			return Examined(w.Name, what, "", err)
		}

		changedByItself := len(seen) == 1 && version != seen[0]
		if version == "" || changedByItself {
			detail := "the table has no steady version, so nothing would be reused"
			return Finding{Subject: w.Name, What: what, Status: checks.StatusWarn, Detail: detail}
		}
		if writes && slices.Contains(seen, version) {
			detail := "MISSED " + step.name + "; set reuse: false on this warehouse"
			return Finding{Subject: w.Name, What: what, Status: checks.StatusFail, Detail: detail}
		}
		seen = append(seen, version)
	}
	return Examined(w.Name, what, "an insert, an update, a delete and a rebuild each changed the table's version", nil)
}

func readVersion(ctx context.Context, w *runner.Warehouse, suite *checks.Suite) (string, error) {
	purpose := warehouse.Purpose{RunID: selfTestRunID, Versions: true}
	session, catalog, err := w.Connect(ctx, purpose, []*checks.Suite{suite})
	if err != nil {
		return "", err
	}
	session.Close()
	return catalog[suite.Contract.Table].Version, nil
}
