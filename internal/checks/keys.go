package checks

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/contractd/contractd/internal/contract"
)

// screen returns the hash that screens a key, or "" if the probe counts exactly.
func (p *Probe) screen() string {
	keyHash := p.suite.Dialect.KeyHash
	if p.Kind != contract.Unique || keyHash == nil || p.screenedRows != nil || p.window != nil {
		return ""
	}
	hash, _ := keyHash(p.own.values, p.own.types)
	return hash
}

func (b *builder) addUnique(p *Probe) reading {
	var r reading
	if p.screenedRows == nil {
		r.rows = b.scan(p).rows()
	}
	if hash := p.screen(); hash != "" {
		r.complete, r.distinct = b.scan(p).countIf(p.own.complete()), b.scan(p).aggregate("COUNT(DISTINCT %s)", hash)
		return r
	}
	groups := b.part("FROM " + subquery(p.repeatedKeys(), "g"))
	r.repeated, r.failures = groups.measure("COUNT(*)"), groups.measure("COALESCE(SUM(g."+p.own.unusedName("n")+" - 1), 0)")
	return r
}

// repeatedKeys selects each key that repeats, with its number of rows. Under a window
// it takes the keys that are in the window, and counts them in the whole table.
func (p *Probe) repeatedKeys() string {
	if p.suite.Dialect.TrustedKey != "" {
		return p.repeatedKeysUntrusted()
	}
	from := p.own.from(enclosed(p.Clause.Filter), p.own.complete())
	if p.window != nil {
		from = p.withKeysIn("SELECT DISTINCT "+p.asKeys(p.own)+"\n"+p.own.from(p.scope()), "")
	}
	return fmt.Sprintf("SELECT %s, COUNT(*) AS %s\n%s\nGROUP BY %s HAVING COUNT(*) > 1",
		p.asKeys(p.own), p.own.unusedName("n"), from, strings.Join(p.own.values, ", "))
}

func (b *builder) addForeignKey(p *Probe) reading {
	if p.suite.Dialect.TrustedKey != "" {
		rows := b.scan(p).rows()
		return reading{rows: rows, failures: b.part("FROM " + subquery(p.orphanKeysUntrusted(), "o")).measure("COALESCE(SUM(o." + p.own.unusedName("n") + "), 0)")}
	}
	// DISTINCT keeps a repeated parent from multiplying its children.
	joined := b.part(fmt.Sprintf("FROM %s\nLEFT JOIN %s ON %s",
		subquery("SELECT "+p.asKeys(p.own)+"\n"+p.own.from(p.scope()), "c"),
		subquery("SELECT DISTINCT "+p.asKeys(p.parent)+"\n"+p.parent.from(), "k"),
		p.eachKey(" AND ", func(_ int, key string) string { return "k." + key + " = c." + key })))
	orphan := and(p.eachKey(" AND ", func(_ int, key string) string { return "c." + key + " IS NOT NULL" }), "k."+p.keyName(0)+" IS NULL")
	return reading{rows: joined.measure("COUNT(*)"), failures: joined.measure("COUNT(" + only(orphan, "1") + ")")}
}

// orphanRows is the FROM clause of the child rows that have no parent.
func (p *Probe) orphanRows() string {
	if p.suite.Dialect.TrustedKey != "" {
		return p.withKeysIn(p.orphanKeysUntrusted(), p.inWindow())
	}
	matches := eachJoined(p.parent.values, " AND ", func(i int, value string) string { return value + " = " + p.own.values[i] })
	return p.own.from(p.scope(), p.own.complete(), "NOT EXISTS (\nSELECT 1 "+p.parent.from(matches)+"\n)")
}

// withKeysIn is the FROM clause of the rows whose key is among those that a query selects.
func (p *Planned) withKeysIn(keys, condition string) string {
	bad := p.own.unusedName("bad")
	on := p.eachKey(" AND ", func(i int, key string) string { return bad + "." + key + " = " + p.own.values[i] })
	return p.own.fromJoined("JOIN "+subquery(keys, bad)+" ON "+on, condition, enclosed(p.Clause.Filter))
}

func (p *Planned) keyName(i int) string { return p.own.unusedName("k" + strconv.Itoa(i+1)) }

func (p *Planned) eachKey(separator string, write func(i int, key string) string) string {
	return eachJoined(p.own.values, separator, func(i int, _ string) string { return write(i, p.keyName(i)) })
}

// asKeys lists a side's values under the key names. The parts stay apart: glued into text, different keys could collide.
func (p *Planned) asKeys(side selection) string {
	return p.eachKey(", ", func(i int, key string) string { return side.values[i] + " AS " + key })
}
