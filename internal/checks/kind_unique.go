package checks

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/contractd/contractd/internal/contract"
)

// uniqueKind counts the keys that repeat. A key with a NULL part never does.
//
// Where the dialect can hash keys, a cheap screen runs first: as many distinct hashes as keys prove the key unique.
// The exact count runs only if the screen falls short.
func uniqueKind() kind {
	return kind{
		name:         contract.Unique,
		windowed:     true,
		statementKey: uniqueStatement,
		measure:      measureUnique,
		judge:        judgeUnique,
		reusable:     func(p *Probe) bool { return screenHash(p) == "" },
		badRows:      duplicateRows,
		sampled:      true,
	}
}

// screenHash returns the SQL of the hash that screens a key, or "" if the probe counts exactly.
func screenHash(p *Probe) string {
	keyHash := p.suite.Dialect.KeyHash
	if keyHash == nil || p.screenedRows != nil || p.window != nil {
		return ""
	}
	hash, _ := keyHash(p.own.values, p.own.types)
	return hash
}

func uniqueStatement(p *Probe) string {
	if screenHash(p) != "" {
		return "screens"
	}
	return ownStatementIfKeysHash(p)
}

func measureUnique(p *Probe, b *builder) reading {
	var r reading
	if p.screenedRows == nil {
		r.rows = b.scan(p).rows()
	}

	if hash := screenHash(p); hash != "" {
		r.completeKeys = b.scan(p).countIf(p.own.noneNull())
		r.distinctHashes = b.scan(p).countDistinct(hash)
		return r
	}

	groups := b.part("FROM " + subquery(repeatedKeys(p), "g"))
	r.repeatedKeys = groups.measure("COUNT(*)")
	r.failures = groups.measure("COALESCE(SUM(g." + p.countName() + " - 1), 0)")
	return r
}

// repeatedKeys selects each key that repeats, with its number of rows. Under a window
// it takes the keys that are in the window, and counts them in the whole table.
func repeatedKeys(p *Probe) string {
	if p.optimizerTrustsKeys() {
		return repeatedKeysByUnion(p)
	}

	keys := p.asKeys(p.own)
	from := p.own.from(p.filter(), p.own.noneNull())
	if p.window != nil {
		from = p.fromRowsWithKeys("SELECT DISTINCT "+keys+"\n"+p.own.from(p.scope()), "")
	}
	return fmt.Sprintf("SELECT %s, COUNT(*) AS %s\n%s\nGROUP BY %s HAVING COUNT(*) > 1",
		keys, p.countName(), from, strings.Join(p.own.values, ", "))
}

// repeatedKeysByUnion is repeatedKeys for an optimizer that trusts keys. The union adds one row of weight 0.
// NULL keys get weight 0 too, rather than being filtered out: a WHERE would let the planner discard the added row.
func repeatedKeysByUnion(p *Probe) string {
	weight := p.weightName()
	columns := fmt.Sprintf("%s, CASE WHEN %s THEN 1 ELSE 0 END AS %s", p.asKeys(p.own), p.own.noneNull(), weight)
	addedRow := p.joinKeys(", ", func(int, string) string { return "NULL" }) + ", 0"
	having := "SUM(u." + weight + ") > 1"

	if p.window != nil {
		isNew := p.own.unusedName("is_new")
		columns += ", CASE WHEN " + p.inWindow() + " THEN 1 ELSE 0 END AS " + isNew
		addedRow += ", 0"
		having += " AND SUM(u." + isNew + ") > 0"
	}

	union := "SELECT " + columns + "\n" + p.own.from(p.filter()) + "\nUNION ALL SELECT " + addedRow
	return p.groupByKeys(union, having)
}

func judgeUnique(p *Probe, a *answer, _ time.Time) (Result, *Probe) {
	r := p.resultWithCounts(a)
	switch {
	case p.screenedRows != nil:
		r.Rows = p.screenedRows
	case a.distinctHashes != nil:
		// Hashes can collide, so a shortfall proves nothing: only the exact count may fail a key.
		if *a.count(a.distinctHashes) != *a.count(a.completeKeys) {
			return r, &Probe{Planned: p.Planned, screenedRows: r.Rows}
		}
		r.Failures = new(int64)
		r.RepeatedKeys = new(int64)
	}

	finding := fmt.Sprintf("%s: %s among %s",
		plural(*r.RepeatedKeys, "repeated key"), plural(*r.Failures, "surplus row"), humanize.Comma(*r.Rows))
	return p.judgeFailures(r, *r.RepeatedKeys, finding), nil
}

func duplicateRows(p *Probe) string {
	from := p.fromRowsWithKeys(repeatedKeys(p), "")
	return p.selectRows(from + "\nORDER BY " + strings.Join(p.own.values, ", "))
}
