package store

import (
	"slices"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/scheduler"
	"github.com/contractd/contractd/internal/testbed"
)

func testRunUnderWay(f fixture) {
	ctx := f.Context()
	run := Run{ID: "r", StartedAt: noon, Contracts: 2, Unfinished: 1, Pending: PendingRequest}
	a := Reading{Outcome: outcome("a", checks.StatusPass), Place: 1}
	f.write(func(tx *Tx) error { return tx.SaveRun(ctx, run, []Reading{a}) })
	testbed.Must(f, f.Prune(ctx, noon.AddDate(1, 0, 0)))

	f.equal("listed runs", must(f.Runs(ctx, nil, 9, 0)), []Run{})
	f.equal("runs under way", must(f.RunsUnderWay(ctx)), []Run{run})
	f.equal("its keys", must(f.KeysInRun(ctx, "r")), map[string]bool{"key-a": true})

	run.Pending = ""
	run.Unfinished = 0
	b := Reading{Outcome: outcome("b", checks.StatusFail), Place: 0}
	f.write(func(tx *Tx) error { return tx.SaveRun(ctx, run, []Reading{b}) })
	f.equal("listed runs", must(f.Runs(ctx, nil, 9, 0)), []Run{run})
	f.equal("results", must(f.Results(ctx, "r", ResultFilter{})), append(b.Results, a.Results...))
}

func testLatest(f fixture) {
	ctx := f.Context()
	save := func(keys ...string) {
		byKey := map[string]Latest{}
		for _, key := range keys {
			byKey[key] = Latest{RunID: "r", FinishedAt: noon, Checks: &checks.Latest{Table: key}}
		}
		f.write(func(tx *Tx) error { return tx.SaveLatest(ctx, byKey) })
	}
	var version int64
	changed := func() (tables []string) {
		version = must(f.EachLatestSince(ctx, version, func(_ string, l Latest) {
			tables = append(tables, l.Checks.Table)
		}))
		slices.Sort(tables)
		return tables
	}

	save("monthly", "removed")
	f.equal("at first", changed(), []string{"monthly", "removed"})
	f.equal("with no write", changed(), []string(nil))
	save("removed")
	f.equal("after a write", changed(), []string{"removed"})

	f.write(func(tx *Tx) error {
		tx.SaveSlots(map[string]scheduler.Slot{"monthly": {Due: noon.AddDate(0, 1, 0)}, "removed": {Due: noon}})
		return nil
	})
	testbed.Must(f, f.Prune(ctx, noon.AddDate(0, 0, 7)))
	version = 0
	f.equal("after pruning", changed(), []string{"monthly"})
}
