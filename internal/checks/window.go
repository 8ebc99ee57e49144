package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/warehouse"
)

// Window is the rows that a result covers: those whose Column is From or later, or NULL. Nil is the whole table.
type Window struct {
	Column string    `json:"column"`
	From   time.Time `json:"from"`
}

// Covers reports whether w has every row that other has.
func (w *Window) Covers(other *Window) bool {
	if w == nil {
		return true
	}
	return other != nil && w.Column == other.Column && !w.From.After(other.From)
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

// windowColumn returns the column that limits the check to new rows, or nil if the check always reads all rows.
func (p *Planned) windowColumn() (*warehouse.Column, error) {
	window := p.suite.Contract.Window
	k := kindOf(p.Kind)
	if window == nil || !k.windowed || p.Clause.Query != "" {
		return nil, nil
	}

	table := p.own.table
	path := findReadableColumn(p.suite.Dialect, table, window.Column)
	if k.acceptsWindow != nil && !k.acceptsWindow(p, path) {
		return nil, nil
	}
	if len(path) != 1 {
		return nil, fmt.Errorf("the window at %s: %s has no column %s",
			window.Pos, table.Path, nameWithHint(table, window.Column))
	}

	column := &path[0]
	if !column.Type.Family.IsTime() {
		return nil, fmt.Errorf("the window at %s needs a date or timestamp, and %s is %s",
			window.Pos, column.Name, column.Type.Spelling)
	}
	return column, nil
}

// Window returns the rows that the contract asks the probe to cover at a time.
func (p *Probe) Window(now time.Time) (*Window, error) {
	column, err := p.windowColumn()
	if column == nil {
		return nil, err
	}

	// A rounded start keeps the SQL the same from run to run, so that caches can answer.
	length := p.suite.Contract.Window.Last
	rounding := time.Minute
	if length >= 24*time.Hour {
		rounding = time.Hour
	}

	from := now.Add(-length).UTC().Truncate(rounding)
	if p.isPseudoColumn(column) {
		from = p.own.table.PartitionStart(from)
	}
	return &Window{Column: column.Name, From: from}, nil
}

func (p *Probe) isPseudoColumn(column *warehouse.Column) bool {
	hasSameName := func(c warehouse.Column) bool { return c.Name == column.Name }
	return slices.ContainsFunc(p.own.table.PseudoColumns, hasSameName)
}

// Within returns the probe limited to a window, which must be on the contract's window column. Nil is every row.
func (p *Probe) Within(window *Window) *Probe { return &Probe{Planned: p.Planned, window: window} }

// inWindow is the condition that a row is in the probe's window, or "" if there is no window.
// It compares the bare column with a constant, which is what lets partitions be pruned.
// A row with no time is in every window, or it would be in none.
func (p *Probe) inWindow() string {
	if p.window == nil {
		return ""
	}

	d := p.suite.Dialect
	column, _ := p.windowColumn()
	value := p.own.alias + "." + d.Quote(column.Name)
	from := d.TimeLiteral(fromInstant(p.window.From, column.Type.Family, p.windowZone(column)))
	return "(" + value + " >= " + from + " OR " + value + " IS NULL)"
}

// windowZone is the window's own zone, or else the one that a clause gives the same column. Partitions are in UTC.
func (p *Probe) windowZone(column *warehouse.Column) *time.Location {
	if p.isPseudoColumn(column) {
		return time.UTC
	}

	c := p.suite.Contract
	zone := c.Window.Zone
	for _, clause := range c.Clauses {
		isOnColumn := len(clause.Columns) == 1 && strings.EqualFold(clause.Columns[0].Text, c.Window.Column.Text)
		if isOnColumn && clause.Freshness != nil {
			zone = cmp.Or(zone, clause.Freshness.Zone)
		}
	}
	return cmp.Or(zone, time.UTC)
}
