// Package compare sets a table beside another build of it, to catch changed values under unchanged names and types.
package compare

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/compare/profile"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/runner"
	"github.com/contractd/contractd/internal/warehouse"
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
	// Key is nil to count no rows as added, removed or changed.
	Key []contract.Name
	// Why says why it was picked, where that wasn't by name.
	Why string
}

// Tolerance is how far the builds may differ.
type Tolerance struct {
	// Relative is a share of the base's figure. Nulls is the most that a null rate may move, and Time an earliest or latest time.
	Relative, Nulls float64
	Time            time.Duration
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

// Run compares each pair. Whatever goes wrong is in its result.
func Run(ctx context.Context, pairs []Pair, tolerance Tolerance) []Result {
	connections := connections{pairs: pairs, open: map[*runner.Warehouse]*connection{}}
	defer connections.close()
	results := make([]Result, len(pairs))
	for i, pair := range pairs {
		c := &comparison{Pair: pair, Tolerance: tolerance}
		c.result = Result{Contract: pair.Contract.Name, Base: pair.Base.Table.String(), Other: pair.Other.Table.String(), Why: pair.Why, Status: Same, Figures: []Figure{}, Notes: []string{}}
		err := c.run(ctx, connections)
		if err != nil {
			c.result.Status, c.result.Error = Error, err.Error()
		}
		if c.result.Rows != nil && c.result.Rows.Differs || slices.ContainsFunc(c.result.Figures, func(f Figure) bool { return f.Differs }) {
			c.result.Status = Differs
		}
		results[i] = c.result
	}
	return results
}

type comparison struct {
	Pair
	Tolerance
	base, other *build
	result      Result
}

func (c *comparison) run(ctx context.Context, cs connections) (err error) {
	if c.base, err = cs.find(ctx, c.Base); err != nil {
		return err
	}
	if c.other, err = cs.find(ctx, c.Other); err != nil {
		return err
	}
	c.result.Base, c.result.Other = c.base.Path.String(), c.other.Path.String()
	oneWarehouse := c.Base.Warehouse == c.Other.Warehouse
	if !oneWarehouse {
		c.result.Base, c.result.Other = c.result.Base+" on "+c.Base.Warehouse.Name, c.result.Other+" on "+c.Other.Warehouse.Name
	} else if slices.Equal(c.base.Path, c.other.Path) {
		return errors.New("both sides are " + c.result.Base + "; say where the other build is with --schema or --warehouse")
	}
	c.pairColumns()
	var profiles [2]profile.Profile
	for i, b := range []*build{c.base, c.other} {
		if profiles[i], err = profile.Take(ctx, b.session, b.dialect, b.Table, b.columns, c.isPersonal); err != nil {
			return err
		}
	}
	c.result.Notes = contract.Union(c.result.Notes, profiles[0].Caveats, profiles[1].Caveats)
	c.compareFigures(profiles[0], profiles[1])
	switch {
	case c.Key == nil:
		c.notef("rows were not matched by a key, so a change that keeps these figures is not seen")
	case oneWarehouse:
		return c.compareRows(ctx, profiles[0].Rows)
	default:
		c.notef("rows are matched by key only within one warehouse")
	}
	return nil
}

func (c *comparison) notef(format string, args ...any) {
	c.result.Notes = append(c.result.Notes, fmt.Sprintf(format, args...))
}

func (c *comparison) isPersonal(name string) bool {
	return c.Contract.Personal || slices.ContainsFunc(c.Contract.Columns, func(column contract.Column) bool {
		return column.Personal && strings.EqualFold(column.Name.Text, name)
	})
}

func find(columns []warehouse.Column, name string) int {
	return warehouse.Resolve(columns, func(c warehouse.Column) (score int) {
		if c.Name == name {
			score++
		}
		if strings.EqualFold(c.Name, name) {
			score++
		}
		return score
	})
}

func (c *comparison) pairColumns() {
	for _, column := range c.base.Columns {
		i := find(c.other.Columns, column.Name)
		if i < 0 {
			c.result.Figures = append(c.result.Figures, Figure{Column: column.Name, Measure: "type", Base: column.Type.Spelling, Differs: true})
			continue
		}
		twin := c.other.Columns[i]
		c.base.columns, c.other.columns = append(c.base.columns, column), append(c.other.columns, twin)
		switch {
		case c.onePlatform() && !areAlike(column.Type, twin.Type):
			c.result.Figures = append(c.result.Figures, Figure{Column: column.Name, Measure: "type", Base: column.Type.Spelling, Other: twin.Type.Spelling, Differs: true})
		case c.onePlatform() && !column.Type.Equal(twin.Type):
			c.notef("%s is now %s, and was %s", column.Name, twin.Type.Spelling, column.Type.Spelling)
		case !c.canCompare(column.Type, twin.Type):
			c.notef("%s (%s) has only its null rate compared", column.Name, column.Type.Spelling)
		}
	}
	for _, column := range c.other.Columns {
		if find(c.base.Columns, column.Name) < 0 {
			c.notef("%s is new, so there is nothing to compare it with", column.Name)
		}
	}
}

func (c *comparison) onePlatform() bool {
	return c.Base.Warehouse.Platform.Name == c.Other.Warehouse.Platform.Name
}

// canCompare is false of types that two platforms would write as different text.
func (c *comparison) canCompare(a, b warehouse.Type) bool {
	return areAlike(a, b) && (c.onePlatform() || profile.IsPlain(a)) || a.Family.IsTime() && b.Family.IsTime()
}

func areAlike(a, b warehouse.Type) bool {
	isNumber := func(t warehouse.Type) bool { return t.Family == warehouse.Integer || t.Family == warehouse.Number }
	return isNumber(a) && isNumber(b) || a.Family == b.Family && (a.Family != "" || a.Name == b.Name)
}
