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

func TestAnOlderStoreKeepsItsData(t *testing.T) {
	t.Run("sqlite", func(t *testing.T) {
		location := filepath.Join(t.TempDir(), "old.db")
		writeFormat2(t, "sqlite", location, "sqlite", goose.DialectSQLite3)
		checkUpgrade(t, location)
	})
	t.Run("postgres", func(t *testing.T) {
		location := testbed.StartPostgres(t).DSN("postgres") + "&search_path=public"
		writeFormat2(t, "pgx", location, "postgres", goose.DialectPostgres)
		checkUpgrade(t, location)
	})
}

// writeFormat2 creates a store that has had only the first two migrations, and fills it.
func writeFormat2(t *testing.T, driver, location, folder string, dialect goose.Dialect) {
	db := must(sql.Open(driver, location))
	files := must(fs.Sub(migrations.Files, folder))
	provider := must(goose.NewProvider(dialect, db, files, goose.WithTableName("contractd_migrations")))
	_ = must(provider.UpTo(t.Context(), 2))

	rows := must(os.ReadFile("testdata/format-2.sql"))
	_ = must(db.ExecContext(t.Context(), string(rows)))
	testbed.Must(t, db.Close())
}

func checkUpgrade(t *testing.T, location string) {
	ctx := t.Context()
	f := fixture{T: t, location: location}
	f.Store = f.open()

	run := must(f.Runs(ctx, []string{"orders"}, 5, 0))[0]
	f.equal("results", len(must(f.Results(ctx, run.ID, ResultFilter{}))), run.Counts.Total())
	f.equal("failures", run.Counts[checks.StatusFail], 3)
	f.equal("latest", len(must(f.Latest(ctx))), 3)

	incidents := must(f.Incidents(ctx, IncidentFilter{OpenOnly: true, Limit: 5}))
	f.equal("incidents", len(incidents), 2)
	f.equal("events", len(incidents[0].Events), 1)
	f.equal("messages", len(incidents[0].Messages), 1)

	f.write(func(tx *Tx) error { return tx.SaveRun(ctx, Run{ID: "next"}, nil) })
}
