// Package compare compares two builds of a table, to catch changed values under unchanged names and types.
package compare

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/compare/profile"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/runner"
)

// Side is one build of a table.
type Side struct {
	Warehouse *runner.Warehouse
	Table     contract.Table
}

// Pair is two builds of a contract's table.
type Pair struct {
	Contract    *contract.Contract
	Base, Other Side
	// Key matches rows between the builds. If Key is nil, no rows are counted as added, removed or changed.
	Key []contract.Name
	// Why says why the pair was picked. It is empty for a pair that was asked for by name.
	Why string
}

// Tolerance is how far the builds may differ.
type Tolerance struct {
	// Relative is a share of the base's figure.
	Relative float64
	// Nulls is the most that a null rate may move.
	Nulls float64
	// Time is the most that an earliest or latest time may move.
	Time time.Duration
}

// The statuses of a Result.
const (
	Same    = "same"
	Differs = "differs"
	Error   = "error"
)

// Result is how two builds compare.
type Result struct {
	Contract string   `json:"contract"`
	Base     string   `json:"base"`
	Other    string   `json:"other"`
	Why      string   `json:"why,omitempty"`
	Status   string   `json:"status"`
	Error    string   `json:"error,omitempty"`
	Figures  []Figure `json:"figures"`
	Rows     *Rows    `json:"rows"`
	// Notes say what was not compared.
	Notes []string `json:"notes"`
}

// Figure is one measure on both sides. Each value is a number, text or null.
type Figure struct {
	Column  string          `json:"column"`
	Measure profile.Measure `json:"measure"`
	Base    any             `json:"base"`
	Other   any             `json:"other"`
	Differs bool            `json:"differs"`
}

// Run compares each pair. Any error is reported in that pair's result.
func Run(ctx context.Context, pairs []Pair, tolerance Tolerance) []Result {
	conns := connections{pairs: pairs, open: map[*runner.Warehouse]*connection{}}
	defer conns.close()

	results := make([]Result, len(pairs))
	for i, pair := range pairs {
		results[i] = comparePair(ctx, conns, pair, tolerance)
	}
	return results
}

func comparePair(ctx context.Context, conns connections, pair Pair, tolerance Tolerance) Result {
	c := &comparison{Pair: pair, Tolerance: tolerance}
	c.result = Result{
		Contract: pair.Contract.Name,
		Base:     pair.Base.Table.String(),
		Other:    pair.Other.Table.String(),
		Why:      pair.Why,
		Status:   Same,
		Figures:  []Figure{},
		Notes:    []string{},
	}

	if err := c.run(ctx, conns); err != nil {
		c.result.Status = Error
		c.result.Error = err.Error()
	}
	// A difference that was found before an error still counts.
	if c.result.hasDifference() {
		c.result.Status = Differs
	}
	return c.result
}

func (r Result) hasDifference() bool {
	if r.Rows != nil && r.Rows.Differs {
		return true
	}
	return slices.ContainsFunc(r.Figures, func(f Figure) bool { return f.Differs })
}

// comparison is the work in progress on one pair.
type comparison struct {
	Pair
	Tolerance
	base, other *build
	result      Result
}

func (c *comparison) run(ctx context.Context, conns connections) error {
	if err := c.findBuilds(ctx, conns); err != nil {
		return err
	}
	c.pairColumns()

	baseProfile, err := c.takeProfile(ctx, c.base)
	if err != nil {
		return err
	}
	otherProfile, err := c.takeProfile(ctx, c.other)
	if err != nil {
		return err
	}
	c.result.Notes = contract.Union(c.result.Notes, baseProfile.Caveats, otherProfile.Caveats)
	c.compareFigures(baseProfile, otherProfile)

	switch {
	case c.Key == nil:
		c.notef("rows were not matched by a key, so a change that keeps these figures is not seen")
	case c.sameWarehouse():
		return c.compareRows(ctx, baseProfile.Rows)
	default:
		c.notef("rows are matched by key only within one warehouse")
	}
	return nil
}

// findBuilds looks up both sides in the catalog, and puts their full names in the result.
func (c *comparison) findBuilds(ctx context.Context, conns connections) error {
	var err error
	c.base, err = conns.findBuild(ctx, c.Base)
	if err != nil {
		return err
	}
	c.other, err = conns.findBuild(ctx, c.Other)
	if err != nil {
		return err
	}

	c.result.Base = c.base.Path.String()
	c.result.Other = c.other.Path.String()
	if !c.sameWarehouse() {
		c.result.Base += " on " + c.Base.Warehouse.Name
		c.result.Other += " on " + c.Other.Warehouse.Name
		return nil
	}
	if slices.Equal(c.base.Path, c.other.Path) {
		return fmt.Errorf("both sides are %s; say where the other build is with --schema or --warehouse", c.result.Base)
	}
	return nil
}

func (c *comparison) takeProfile(ctx context.Context, b *build) (profile.Profile, error) {
	return profile.Take(ctx, b.session, b.dialect, b.Table, b.sharedColumns, c.isPersonal)
}

func (c *comparison) isPersonal(name string) bool {
	return c.Contract.Personal || slices.ContainsFunc(c.Contract.Columns, func(column contract.Column) bool {
		return column.Personal && strings.EqualFold(column.Name.Text, name)
	})
}

func (c *comparison) notef(format string, args ...any) {
	c.result.Notes = append(c.result.Notes, fmt.Sprintf(format, args...))
}

func (c *comparison) sameWarehouse() bool { return c.Base.Warehouse == c.Other.Warehouse }

func (c *comparison) samePlatform() bool {
	return c.Base.Warehouse.Platform.Name == c.Other.Warehouse.Platform.Name
}
