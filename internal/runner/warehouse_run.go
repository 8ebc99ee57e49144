package runner

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/warehouse"
)

// warehouseRun is one run's work on one warehouse. Its tables share a session, and nothing else.
type warehouseRun struct {
	Options
	warehouse *Warehouse
	now       func() time.Time
	finished  func(checks.Outcome)

	session *Session
	// tables has a goroutine for each table that is running or waits for its turn.
	tables *errgroup.Group
	// running holds an item for each table that is running. Only as many run at once as statements may,
	// so that each table finishes soon after it starts.
	running chan struct{}
}

func (r *warehouseRun) run(ctx context.Context, suites []*checks.Suite) error {
	r.running = make(chan struct{}, r.warehouse.limits.Concurrency)
	r.tables, ctx = errgroup.WithContext(ctx)

	login := piece{suites: suites, stage: checks.LoginStage, period: checks.Period{From: r.now()}}
	purpose := warehouse.Purpose{RunID: r.RunID, Versions: r.warehouse.CostPolicy.ReuseFor > 0}
	r.session, login.err = r.warehouse.Open(ctx, purpose)
	login.period.To = r.now()
	if login.err != nil {
		r.tables.Go(func() error { return r.startTables(ctx, login) })
		return r.tables.Wait()
	}

	defer r.session.Close()
	r.tables.Go(func() error { return r.startInPieces(ctx, suites) })
	return r.tables.Wait()
}

// startInPieces reads each piece of the catalog only once the tables before it have started, so that it is fresh.
func (r *warehouseRun) startInPieces(ctx context.Context, suites []*checks.Suite) error {
	reader := catalogReader{session: r.session, now: r.now}
	for some := range slices.Chunk(inTableOrder(suites), tablesPerPiece) {
		for _, p := range reader.read(ctx, some) {
			if err := r.startTables(ctx, p); err != nil {
				return err
			}
		}
	}
	return nil
}

// startTables returns once each table of a piece is running, or has to wait for another run.
func (r *warehouseRun) startTables(ctx context.Context, p piece) error {
	historyAt := time.Now()
	histories, err := r.readHistory(ctx, p.suites)
	if err != nil {
		return err
	}

	for _, suite := range p.suites {
		if err := r.takePlace(ctx); err != nil {
			return err
		}
		turn := r.askTurn(suite)
		r.tables.Go(func() error {
			if err := r.awaitTurn(ctx, turn); err != nil {
				return err
			}
			defer func() { <-r.running }()

			if r.Turns == nil || !r.Turns.EndedSince(suite, historyAt) {
				return r.runTable(ctx, suite, p, histories[suite.Key])
			}
			newer, err := r.readHistory(ctx, []*checks.Suite{suite})
			if err != nil {
				return err
			}
			return r.runTable(ctx, suite, p, newer[suite.Key])
		})
	}
	return nil
}

func (r *warehouseRun) readHistory(ctx context.Context, suites []*checks.Suite) (map[string]checks.History, error) {
	if r.History == nil {
		return nil, nil
	}
	return r.History(ctx, suites)
}

func (r *warehouseRun) takePlace(ctx context.Context) error {
	select {
	case r.running <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// askTurn returns nil if the table is ours at once.
func (r *warehouseRun) askTurn(suite *checks.Suite) <-chan struct{} {
	if r.Turns == nil {
		return nil
	}
	turn := r.Turns.Ask(suite)
	select {
	case <-turn:
		return nil
	default:
		return turn
	}
}

// awaitTurn gives the table's place among those running to another table while it waits.
func (r *warehouseRun) awaitTurn(ctx context.Context, turn <-chan struct{}) error {
	if turn == nil {
		return nil
	}
	<-r.running
	select {
	case <-turn:
		return r.takePlace(ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *warehouseRun) runTable(ctx context.Context, suite *checks.Suite, p piece, history checks.History) error {
	var outcome checks.Outcome
	if p.err != nil {
		outcome = erroredOutcome(suite, p.err, p.period)
		outcome.Unreachable = p.err.Error()
		outcome.FailedStage = p.stage
	} else {
		outcome = r.newTableRun(suite, p, history).run(ctx)
	}
	if policy := r.warehouse.CostPolicy; policy.hasBudget() {
		outcome.BudgetPeriod = policy.Day(r.now()) + " " + policy.Budget.String()
	}

	// A run that is cut short has learnt nothing about the table.
	if err := ctx.Err(); err != nil {
		return err
	}
	r.finished(outcome)
	return nil
}
