package runner

import (
	"cmp"
	"context"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/warehouse"
)

// A statement that is over the cap, too complex or without a partition filter is refused whole, though one check may
// be the cause. Free dry runs find what can run. The statements that replace it keep to its cap between them.

// maxSiftingDryRuns bounds the dry runs that take one statement apart. Joining the pieces takes as many at most.
const maxSiftingDryRuns = 100

// priced is a statement that has been dry-run. With an error, it can't run as it is.
type priced struct {
	checks.Statement
	estimate warehouse.Estimate
	err      error
}

// sifter finds what can run of one refused statement.
type sifter struct {
	session     *Session
	dryRunsLeft int
	toRun       []priced
	failed      []priced
}

// sift runs as many of a refused statement's probes as it can, and records the others' errors.
func (t *tableRun) sift(ctx context.Context, refused checks.Statement, refusal reply, retry retryFunc) {
	s := &sifter{session: t.session, dryRunsLeft: maxSiftingDryRuns}
	if whole := s.price(ctx, refused); whole.err != nil {
		s.placeAll(ctx, s.takeApart(ctx, whole))
	} else {
		s.keepLargestRead(refused, refusal.err)
	}

	refusal.period.To = t.now()
	for _, failed := range s.failed {
		refusal.err = failed.err
		t.recordError(failed.Probes, refusal)
	}
	for _, statement := range s.toRun {
		t.start(ctx, []checks.Statement{statement.Statement}, retry)
	}
}

func (s *sifter) price(ctx context.Context, statement checks.Statement) priced {
	estimate, err := s.session.dryRun(ctx, statement.SQL)
	if err == nil && estimate.IsOverCap() {
		err = overCapError(estimate)
	}
	return priced{Statement: statement, estimate: estimate, err: err}
}

// takeApart returns the pieces of a statement that could each run alone. It tries large pieces first,
// so that few checks are left untried if the dry runs run out.
func (s *sifter) takeApart(ctx context.Context, whole priced) (sound []priced) {
	for queue := []priced{whole}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		maySplit := warehouse.CauseOf(next.err) == warehouse.Refused || mayAffectOnlySomeProbes(next.err)
		if len(next.Probes) == 1 || !maySplit || s.dryRunsLeft == 0 {
			s.failed = append(s.failed, next)
			continue
		}

		for _, statement := range piecesOf(next.Statement) {
			piece := priced{Statement: statement, err: next.err}
			if s.dryRunsLeft > 0 {
				s.dryRunsLeft--
				piece = s.price(ctx, statement)
			}
			if piece.err == nil {
				sound = append(sound, piece)
			} else {
				queue = append(queue, piece)
			}
		}
	}
	return sound
}

// piecesOf splits a statement by what its probes read, most probes first, or else in half.
func piecesOf(statement checks.Statement) []checks.Statement {
	pieces := statement.SplitByRead()
	if len(pieces) == 1 {
		return statement.Split()
	}
	slices.SortStableFunc(pieces, mostProbesFirst)
	return pieces
}

func mostProbesFirst(a, b checks.Statement) int { return len(b.Probes) - len(a.Probes) }

// placeAll fits pieces under the cap, starting with those that cost least for each check.
// A piece that doesn't fit is taken apart in its turn.
func (s *sifter) placeAll(ctx context.Context, pieces []priced) {
	bytesPerProbe := func(p priced) int64 { return p.estimate.Billed / int64(len(p.Probes)) }
	for len(pieces) > 0 {
		slices.SortStableFunc(pieces, func(a, b priced) int { return cmp.Compare(bytesPerProbe(a), bytesPerProbe(b)) })
		piece := pieces[0]
		pieces = pieces[1:]
		if !s.place(ctx, piece) {
			piece.err = warehouse.Errorf(warehouse.Refused,
				"not run, and not billed: it doesn't fit under the cap beside the table's other checks; %s",
				warehouse.CapRemedy(piece.estimate.Cap))
			pieces = append(pieces, s.takeApart(ctx, piece)...)
		}
	}
}

// place adds a piece to the last statement, where they share their columns' bill, or else makes it a new statement.
// It reports whether either fits.
func (s *sifter) place(ctx context.Context, piece priced) bool {
	if last := len(s.toRun) - 1; last >= 0 {
		joined := s.price(ctx, s.toRun[last].Join(piece.Statement))
		if joined.err == nil && fitsBeside(s.toRun[:last], joined) {
			s.toRun[last] = joined
			return true
		}
	}
	if !fitsBeside(s.toRun, piece) {
		return false
	}
	s.toRun = append(s.toRun, piece)
	return true
}

func fitsBeside(others []priced, statement priced) bool {
	total := statement.estimate.Billed
	for _, other := range others {
		total += other.estimate.Billed
	}
	return statement.estimate.Cap == 0 || total <= statement.estimate.Cap
}

// keepLargestRead is for a refusal that dry runs don't show, as where a row policy hides the bytes.
// Any statement that runs may then bill the whole cap, so only one is tried.
func (s *sifter) keepLargestRead(refused checks.Statement, refusal error) {
	reads := refused.SplitByRead()
	slices.SortStableFunc(reads, mostProbesFirst)
	for i, read := range reads {
		if i == 0 && len(reads) > 1 {
			s.toRun = append(s.toRun, priced{Statement: read})
		} else {
			s.failed = append(s.failed, priced{Statement: read, err: refusal})
		}
	}
}

func overCapError(estimate warehouse.Estimate) error {
	return warehouse.Errorf(warehouse.Refused, "not run, and not billed: it would bill %s; %s",
		humanize.IBytes(uint64(estimate.Billed)), warehouse.CapRemedy(estimate.Cap))
}
