// Package demo builds the demo's shop, and gives it a past.
package demo

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/contractd/contractd/configs"
	"github.com/contractd/contractd/internal/oncall"
	"github.com/contractd/contractd/internal/project"
	"github.com/contractd/contractd/internal/store"
	"github.com/contractd/contractd/internal/warehouse"
	"github.com/contractd/contractd/internal/warehouse/duckdb"
)

// Build writes the shop's files to dir and fills its database. withStory adds what Replay needs.
func Build(ctx context.Context, dir string, withStory bool) error {
	if err := unpack(ctx, dir, "demo", "shop.sql"); err != nil || !withStory {
		return err
	}
	return unpack(ctx, dir, "story", "begin.sql")
}

func unpack(ctx context.Context, dir, folder, script string) error {
	files, err := fs.Sub(configs.Demo, folder)
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	if err != nil {
		return err
	}
	return execute(ctx, dir, folder+"/"+script)
}

func execute(ctx context.Context, dir, script string, replacements ...string) error {
	text, err := configs.Demo.ReadFile(script)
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
		if err := execute(ctx, dir, "story/step.sql", "$hours", strconv.Itoa(hours), "$then", then); err != nil || hours == 0 {
			return err
		}
		report, err := oncall.Job{Run: store.Run{Trigger: "demo"}, Suites: p.Suites, Desk: p.Desk()}.Do(ctx, &r, s)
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
