package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// uniqueKind counts the keys that repeat. A key with a NULL part never does, unless the clause has NullIsValue.
//
// Where the dialect can hash keys, a cheap screen runs first: as many distinct hashes as keys prove the key unique.
// The exact count runs only if the screen falls short.
func uniqueKind() kind {
	return kind{
		name:              contract.Unique,
		mergeLimits:       mergeNullIsValue,
		matchesConstraint: hasSameKey,
		windowed:          true,
		statementKey:      uniqueStatement,
		measure:           measureUnique,
		judge:             judgeUnique,
		reusable:          func(p *Probe) bool { return screenHash(p) == "" },
		badRows:           duplicateRows,
		sampled:           true,
	}
}

// countsNullKeys reports whether keys with a NULL part are compared too, and the table can have any.
func (p *Planned) countsNullKeys() bool {
	mayBeNull := func(name string) bool {
		return !slices.ContainsFunc(p.own.table.Constraints, func(c warehouse.Constraint) bool {
			return c.Kind == contract.NotNull && c.NotEnforcedReason == "" && slices.Equal(c.Columns, []string{name})
		})
	}
	return p.Clause.NullIsValue && slices.ContainsFunc(p.own.names, mayBeNull)
}

// isCountedKey is the condition that a row's key is compared with others, or "" if every key is.
func (p *Planned) isCountedKey() string {
	if p.countsNullKeys() {
		return ""
	}
	return p.own.noneNull()
}

// hasSameKey passes over an enforced constraint that lets keys with a NULL part repeat, where the check does not.
func hasSameKey(p *Planned, constraint warehouse.Constraint) bool {
	provesTooLittle := constraint.NotEnforcedReason == "" && p.countsNullKeys()
	return hasSameColumns(p, constraint) && !provesTooLittle
}

// screenHash returns the SQL of the hash that screens a key, or "" if the probe counts exactly.
func screenHash(p *Probe) string {
	keyHash := p.suite.Dialect.KeyHash
	if keyHash == nil || p.screenedRows != nil || p.window != nil {
		return ""
	}
	hash, _ := keyHash(p.own.inStoredOrder())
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
		// A key with a NULL part has no hash, so if it counts, the screen falls short.
		r.completeKeys = b.scan(p).countIf(p.isCountedKey())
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
	// A window's keys are found by a join, which NULL would not pass.
	if p.optimizerTrustsKeys() || (p.window != nil && p.countsNullKeys()) {
		return repeatedKeysByUnion(p)
	}

	keys := p.asKeys(p.own)
	from := p.own.from(p.filter(), p.isCountedKey())
	if p.window != nil {
		from = p.fromRowsWithKeys("SELECT DISTINCT "+keys+"\n"+p.own.from(p.scope()), "")
	}
	return fmt.Sprintf("SELECT %s, COUNT(*) AS %s\n%s\nGROUP BY %s HAVING COUNT(*) > 1",
		keys, p.countName(), from, strings.Join(p.own.values, ", "))
}

// repeatedKeysByUnion is repeatedKeys in a form that no optimizer can fold. The union adds one row of weight 0.
// NULL keys get weight 0 too, rather than being filtered out: a WHERE would let the planner discard the added row.
func repeatedKeysByUnion(p *Probe) string {
	weight := p.weightName()
	isCounted := cmp.Or(p.isCountedKey(), "TRUE")
	columns := fmt.Sprintf("%s, CASE WHEN %s THEN 1 ELSE 0 END AS %s", p.asKeys(p.own), isCounted, weight)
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
	keys := strings.Join(p.own.values, ", ")
	if !p.countsNullKeys() || len(p.own.unnests) > 0 {
		return p.selectRows(p.fromRowsWithKeys(repeatedKeys(p), "") + "\nORDER BY " + keys)
	}

	// A join would lose the keys with a NULL part, and one that allows for NULL can't use a hash.
	counted := fmt.Sprintf("SELECT %s.*, COUNT(*) OVER (PARTITION BY %s) AS %s\n%s",
		p.own.alias, keys, p.countName(), p.own.from(p.filter()))
	return p.selectRows(fmt.Sprintf("FROM %s\nWHERE %s > 1\nORDER BY %s",
		subquery(counted, p.own.alias), p.countName(), keys))
}
