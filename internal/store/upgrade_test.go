package store

import (
	"database/sql"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/pressly/goose/v3"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/migrations"
)

func TestAnOlderStoreOpensWhole(t *testing.T) {
	upgrade := func(t *testing.T, driver, location, folder string, dialect goose.Dialect) {
		db := must(sql.Open(driver, location))
		_ = must(must(goose.NewProvider(dialect, db, must(fs.Sub(migrations.Files, folder)), goose.WithTableName("contractd_migrations"))).UpTo(t.Context(), 2))
		_ = must(db.ExecContext(t.Context(), string(must(os.ReadFile("testdata/format-2.sql")))))
		testbed.Must(t, db.Close())

		f := fixture{T: t, location: location}
		f.Store = f.open()
		run := must(f.Runs(t.Context(), []string{"orders"}, 5, 0))[0]
		f.equal("results", len(must(f.Results(t.Context(), run.ID, ResultFilter{}))), run.Counts.Total())
		f.equal("failures", run.Counts[checks.StatusFail], 3)
		f.equal("latest", len(must(f.Latest(t.Context()))), 3)
		incidents := must(f.Incidents(t.Context(), IncidentFilter{OpenOnly: true, Limit: 5}))
		f.equal("incidents, events and messages", []int{len(incidents), len(incidents[0].Events), len(incidents[0].Messages)}, []int{2, 1, 1})
		f.write(func(tx *Tx) error { return tx.SaveRun(t.Context(), Run{ID: "next"}, nil) })
	}
	t.Run("sqlite", func(t *testing.T) {
		upgrade(t, "sqlite", filepath.Join(t.TempDir(), "old.db"), "sqlite", goose.DialectSQLite3)
	})
	t.Run("postgres", func(t *testing.T) {
		upgrade(t, "pgx", testbed.StartPostgres(t).DSN("postgres")+"&search_path=public", "postgres", goose.DialectPostgres)
	})
}
