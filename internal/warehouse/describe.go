package warehouse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Limiter runs one statement in one of a warehouse's slots, within its timeout.
type Limiter func(ctx context.Context, statement func(ctx context.Context) error) error

// CatalogReader runs the statements of one Describe, and gives up once the warehouse has stopped answering.
type CatalogReader struct {
	limit       Limiter
	concurrency int

	mu sync.Mutex
	// unanswered counts the statements in a row that timed out or could not reach the warehouse.
	unanswered int
	gaveUp     error
}

// NewCatalogReader starts a Describe.
func NewCatalogReader(purpose Purpose, limits Limits) *CatalogReader {
	return &CatalogReader{limit: purpose.Limit, concurrency: limits.Concurrency}
}

// ReadCatalog runs one statement within the warehouse's limits. The error keeps only its text and classification.
func ReadCatalog[T any](
	ctx context.Context, r *CatalogReader, statement func(ctx context.Context) (T, error),
) (value T, err error) {
	if err := r.stopReason(ctx); err != nil {
		return value, err
	}
	err = r.limit(ctx, func(ctx context.Context) (err error) {
		value, err = Await(ctx, statement)
		return err
	})
	r.record(err)
	if err != nil {
		err = cmp.Or(r.stopReason(ctx), err)
	}
	return value, err
}

func (r *CatalogReader) record(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !IsTimeout(err) && CauseOf(err) != Unreachable {
		r.unanswered = 0
		return
	}

	// Statements that run side by side fail together, so this is the third round of failures.
	r.unanswered++
	if r.unanswered > 2*r.concurrency && r.gaveUp == nil {
		r.gaveUp = &Error{Cause: Unreachable, Err: fmt.Errorf("the catalog has stopped answering: %w", err)}
	}
}

func (r *CatalogReader) stopReason(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return cmp.Or(ctx.Err(), r.gaveUp)
}

// EachTable describes tables several at a time, and leaves each one's failure in its Err. It skips those that have
// already failed. The error is about the warehouse as a whole.
func (r *CatalogReader) EachTable(
	ctx context.Context, tables []*Table, describe func(ctx context.Context, i int) error,
) error {
	var group errgroup.Group
	group.SetLimit(r.concurrency)
	for i, table := range tables {
		if table.Err != nil {
			continue
		}
		group.Go(func() error {
			err := recoverPanic(func() error { return describe(ctx, i) })
			table.Err = cmp.Or(table.Err, err)
			return nil
		})
	}
	_ = group.Wait()

	if err := r.stopReason(ctx); err != nil {
		return err
	}
	anyReached := slices.ContainsFunc(tables, func(t *Table) bool { return CauseOf(t.Err) != Unreachable })
	if len(tables) > 0 && !anyReached {
		return tables[0].Err
	}
	return nil
}
