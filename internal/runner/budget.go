package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/warehouse"
)

// CostPolicy is how a warehouse's bill is kept down.
type CostPolicy struct {
	// ReuseFor is how long a measurement of an unchanged table stands. Zero turns reuse off.
	ReuseFor time.Duration
	// Budget is the most that a day may cost, in one of its two units. Zero is no limit.
	Budget checks.Cost
	// Zone is where the day starts.
	Zone *time.Location
}

// Day names the budget's day at a time.
func (t CostPolicy) Day(at time.Time) string { return at.In(t.Zone).Format(time.DateOnly) }

// Ledger keeps each warehouse's spending by day, for all processes that share it.
type Ledger interface {
	// Spend adds an amount, which may be negative, if allowed approves of what is spent so far. Nil approves.
	Spend(ctx context.Context, warehouse, day string, amount checks.Cost, allowed func(spent checks.Cost) bool) (bool, error)
}

var errOverBudget = errors.New("over budget")

// QueryWithinBudget is Query with its cost, held to the warehouse's budget unless ledger is nil.
func (s *Session) QueryWithinBudget(ctx context.Context, sql string, ledger Ledger, now time.Time) (answer warehouse.Answer, cost checks.Cost, err error) {
	w, budget := s.warehouse, s.warehouse.CostPolicy.Budget
	if budget == (checks.Cost{}) {
		ledger = nil
	}
	var reserved checks.Cost
	if ledger != nil && budget.Bytes > 0 {
		// Bytes are set aside first, so that neither statements side by side nor a crash can overspend.
		estimate, err := s.dryRun(ctx, sql)
		if err != nil {
			return answer, cost, err
		}
		reserved.Bytes = estimate.Billed
	}
	refused := false
	err = w.bounded(ctx, func(ctx context.Context) (err error) {
		if ledger != nil {
			granted, err := ledger.Spend(ctx, w.Name, w.CostPolicy.Day(now), reserved, func(spent checks.Cost) bool {
				return budget.Bytes > 0 && spent.Bytes+reserved.Bytes <= budget.Bytes || spent.Seconds < budget.Seconds
			})
			if err != nil {
				return warehouse.Fail(warehouse.Limited, "not run, since the store cannot say what is left of the daily budget: %w", err)
			}
			if refused = !granted; refused {
				return nil
			}
		}
		started := time.Now()
		answer, err = s.conn.Query(ctx, sql)
		cost = checks.Cost{Seconds: time.Since(started).Seconds(), Bytes: answer.BytesBilled}
		if cost.Bytes == 0 && (warehouse.IsFatal(err) || len(answer.Caveats) > 0) {
			// An abandoned job can still be billed, and a row policy hides the bill.
			cost.Bytes = reserved.Bytes
		}
		if ledger != nil {
			settling, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
			defer cancel()
			// The answer is paid for, so it stands even if this is lost.
			_, _ = ledger.Spend(settling, w.Name, w.CostPolicy.Day(now), cost.Plus(reserved.Times(-1)), nil)
		}
		return err
	})
	if refused {
		err = &warehouse.Error{Cause: warehouse.Limited, Err: fmt.Errorf(
			"%w: warehouse %s's %s for today is spent, or too little is left; raise its daily_budget, or wait for midnight in %s", errOverBudget, w.Name, budget, w.CostPolicy.Zone)}
	}
	return answer, cost, err
}

// dryRun prices a statement for free. On a warehouse that can't, it finds nothing.
func (s *Session) dryRun(ctx context.Context, sql string) (estimate warehouse.Estimate, err error) {
	if estimator, ok := s.conn.(warehouse.Estimator); ok {
		err = s.warehouse.bounded(ctx, func(ctx context.Context) (err error) {
			estimate, err = estimator.Estimate(ctx, sql)
			return err
		})
	}
	return estimate, err
}

// Estimate prices a statement. It is nil on a warehouse that doesn't bill by the byte.
func (s *Session) Estimate(ctx context.Context, sql string) *warehouse.Estimate {
	if !s.warehouse.Platform.BillsBytes {
		return nil
	}
	estimate, err := s.dryRun(ctx, sql)
	if err != nil {
		estimate.Note = err.Error()
	}
	return &estimate
}
