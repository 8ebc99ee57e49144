package warehouse

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"
)

// EachTable describes tables several at a time. An error that concerns one table is left in that table's Err.
func EachTable(
	ctx context.Context, tables []*Table, concurrency int, describe func(ctx context.Context, i int) error,
) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	for i, table := range tables {
		group.Go(func() error {
			err := describe(ctx, i)
			if IsFatal(err) {
				return err
			}
			table.Err = cmp.Or(table.Err, err)
			return nil
		})
	}
	return group.Wait()
}
