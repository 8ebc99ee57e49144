package checks

import "fmt"

// An optimizer that trusts a declared key may fold GROUP BY on it, or drop a
// join along it, and so "prove" the very thing under test. These shapes group
// over UNION ALL, which has no declared key and no join.

// repeatedKeysUntrusted adds one weightless row. NULL keys weigh nothing too,
// rather than being filtered out: a WHERE would let the planner discard that row.
func (p *Probe) repeatedKeysUntrusted() string {
	columns := fmt.Sprintf("%s, CASE WHEN %s THEN 1 ELSE 0 END AS %s", p.asKeys(p.own), p.own.complete(), p.own.unusedName("w"))
	weightless, having := p.eachKey(", ", func(int, string) string { return "NULL" })+", 0", "SUM(u."+p.own.unusedName("w")+") > 1"
	if isNew := p.own.unusedName("is_new"); p.window != nil {
		columns += ", CASE WHEN " + p.inWindow() + " THEN 1 ELSE 0 END AS " + isNew
		weightless, having = weightless+", 0", having+" AND SUM(u."+isNew+") > 0"
	}
	return p.groupKeys("SELECT "+columns+"\n"+p.own.from(enclosed(p.Clause.Filter))+"\nUNION ALL SELECT "+weightless, having)
}

// orphanKeysUntrusted selects each key that has children and no parent, with its number of children.
func (p *Probe) orphanKeysUntrusted() string {
	isParent := p.own.unusedName("is_parent")
	rows := fmt.Sprintf("SELECT %s, 1 AS %s, 0 AS %s\n%s\nUNION ALL SELECT %s, 0, 1\n%s",
		p.asKeys(p.own), p.own.unusedName("w"), isParent, p.own.from(p.scope(), p.own.complete()), p.asKeys(p.parent), p.parent.from())
	return p.groupKeys(rows, "SUM(u."+isParent+") = 0")
}

func (p *Planned) groupKeys(rows, having string) string {
	keys := p.eachKey(", ", func(_ int, key string) string { return "u." + key })
	return fmt.Sprintf("SELECT %s, SUM(u.%s) AS %s\nFROM %s\nGROUP BY %s HAVING %s",
		keys, p.own.unusedName("w"), p.own.unusedName("n"), subquery(rows, "u"), keys, having)
}
