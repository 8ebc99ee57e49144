package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// Window is the rows that a result covers: those whose Column is From or later, or NULL. Nil is the whole table.
type Window struct {
	Column string    `json:"column"`
	From   time.Time `json:"from"`
}

// Covers reports whether w has every row that other has.
func (w *Window) Covers(other *Window) bool {
	return w == nil || other != nil && w.Column == other.Column && !w.From.After(other.From)
}

// Widest returns a window that covers both.
func Widest(a, b *Window) *Window {
	switch {
	case a.Covers(b):
		return a
	case b.Covers(a):
		return b
	}
	return nil
}

func (w *Window) String() string {
	return fmt.Sprintf("rows with %s from %s", w.Column, w.From.Format("2006-01-02 15:04 MST"))
}

// windowColumn returns the column that limits this check to new rows, or nil if it always reads them all.
func (p *Planned) windowColumn() (*warehouse.Column, error) {
	window, table := p.suite.Contract.Window, p.own.table
	rowKinds := []contract.Kind{contract.NotNull, contract.Check, contract.AcceptedValues, contract.Unique, contract.ForeignKey, contract.Fresh}
	if window == nil || !slices.Contains(rowKinds, p.Kind) || p.Clause.Query != "" {
		return nil, nil
	}
	path := findColumn(p.suite.Dialect, &warehouse.Table{Columns: slices.Concat(table.Columns, table.PseudoColumns)}, window.Column)
	switch {
	case p.Kind == contract.Fresh && (len(path) != 1 || p.Clause.Freshness.Oldest || !slices.Equal(p.own.names, []string{path[0].Name})):
		return nil, nil
	case len(path) != 1:
		return nil, fmt.Errorf("the window at %s: %s has no column %s", window.Pos, table.Path, missingColumn(table, window.Column))
	case !path[0].Type.Family.IsTime():
		return nil, fmt.Errorf("the window at %s needs a date or timestamp, and %s is %s", window.Pos, path[0].Name, path[0].Type.Spelling)
	}
	return &path[0], nil
}

// Window returns the rows that the contract asks the probe to cover at a time.
func (p *Probe) Window(now time.Time) (*Window, error) {
	column, err := p.windowColumn()
	if column == nil {
		return nil, err
	}
	// A rounded start keeps the SQL the same from run to run, so that caches can answer.
	last, step := p.suite.Contract.Window.Last, time.Minute
	if last >= 24*time.Hour {
		step = time.Hour
	}
	from := now.Add(-last).UTC().Truncate(step)
	if p.isPseudo(column) {
		from = p.own.table.PartitionStart(from)
	}
	return &Window{Column: column.Name, From: from}, nil
}

func (p *Probe) isPseudo(column *warehouse.Column) bool {
	return slices.ContainsFunc(p.own.table.PseudoColumns, func(c warehouse.Column) bool { return c.Name == column.Name })
}

// Within returns the probe limited to a window of its own column.
func (p *Probe) Within(window *Window) *Probe { return &Probe{Planned: p.Planned, window: window} }

// inWindow compares the bare column with a constant, which is what lets partitions be pruned.
// A row with no time is in every window, or it would be in none.
func (p *Probe) inWindow() string {
	if p.window == nil {
		return ""
	}
	column, _ := p.windowColumn()
	d := p.suite.Dialect
	from := d.TimeLiteral(asFamily(p.window.From, column.Type.Family, p.windowZone(column)))
	return fmt.Sprintf("(%s.%s >= %s OR %[1]s.%[2]s IS NULL)", p.own.alias, d.Quote(column.Name), from)
}

// windowZone is the window's own zone, or else the one that freshness gives the same column. Partitions are in UTC.
func (p *Probe) windowZone(column *warehouse.Column) *time.Location {
	if p.isPseudo(column) {
		return time.UTC
	}
	c := p.suite.Contract
	zone := c.Window.Zone
	for _, clause := range c.Clauses {
		if clause.Freshness != nil && len(clause.Columns) == 1 && strings.EqualFold(clause.Columns[0].Text, c.Window.Column.Text) {
			zone = cmp.Or(zone, clause.Freshness.Zone)
		}
	}
	return cmp.Or(zone, time.UTC)
}

// scope is the condition on the rows that the probe answers for.
func (p *Probe) scope() string { return and(p.inWindow(), enclosed(p.Clause.Filter)) }
