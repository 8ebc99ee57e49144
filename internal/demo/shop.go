// Package demo builds the demo's shop, and gives it a past.
package demo

import (
	"context"
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/project"
	"github.com/contractd/contractd/internal/service"
	"github.com/contractd/contractd/internal/store"
	"github.com/contractd/contractd/internal/warehouse"
	"github.com/contractd/contractd/internal/warehouse/duckdb"
)

// data has the shop under shop/, and the scripts that make its past under history/.
//
//go:embed shop history
var data embed.FS

// Build writes the shop's files to dir and fills its database. withHistory adds what Replay needs.
func Build(ctx context.Context, dir string, withHistory bool) error {
	if err := unpack(ctx, dir, "shop", "shop.sql"); err != nil || !withHistory {
		return err
	}
	return unpack(ctx, dir, "history", "begin.sql")
}

func unpack(ctx context.Context, dir, folder, script string) error {
	files, err := fs.Sub(data, folder)
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	if err != nil {
		return err
	}
	return execute(ctx, dir, folder+"/"+script)
}

func execute(ctx context.Context, dir, script string, replacements ...string) error {
	text, err := data.ReadFile(script)
	if err != nil {
		return err
	}
	return duckdb.Exec(ctx, filepath.Join(dir, "shop.duckdb"), strings.NewReplacer(replacements...).Replace(string(text)))
}

// Replay makes the last three days' runs, on a clock that is set back. Only the clock and the data are made up:
// the checks, incidents and messages are the daemon's own. It leaves the last run to the daemon.
func Replay(ctx context.Context, dir string, p *project.Project, s *store.Store) error {
	const span, step = 72, 2
	r, now := *p.Runner, time.Now()
	for hours := span; ; hours -= step {
		back := time.Duration(hours) * time.Hour
		r.Now = func() time.Time { return time.Now().Add(-back) }
		then := warehouse.StandardTime(warehouse.Time{Time: now.Add(-back).UTC(), Family: warehouse.Zoneless})
		if err := execute(ctx, dir, "history/step.sql", "$hours", strconv.Itoa(hours), "$then", then); err != nil || hours == 0 {
			return err
		}
		report, err := service.Job{Run: store.Run{Trigger: "demo"}, Suites: p.Suites, Desk: p.Desk()}.Do(ctx, &r, s)
		if err != nil {
			return err
		}
		err = s.Write(ctx, func(tx *store.Tx) error {
			_, err := report.Record(ctx, tx)
			return err
		})
		if err != nil {
			return err
		}
	}
}
