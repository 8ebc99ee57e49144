package checks

import "fmt"

// An optimizer that trusts a declared key may fold GROUP BY on it, or drop a
// join along it, and so "prove" the very thing under test. These shapes group
// over UNION ALL, which has no declared key and no join.

// repeatedKeysUntrusted adds one weightless row. NULL keys weigh nothing too,
// rather than being filtered out: a WHERE would let the planner discard that row.
func (p *Planned) repeatedKeysUntrusted() string {
	rows := fmt.Sprintf("SELECT %s, CASE WHEN %s THEN 1 ELSE 0 END AS %s\n%s\nUNION ALL SELECT %s, 0",
		p.asKeys(p.own), p.own.complete(), p.own.unusedName("w"), p.own.from(enclosed(p.Clause.Filter)),
		p.eachKey(", ", func(int, string) string { return "NULL" }))
	return p.groupKeys(rows, "SUM(u."+p.own.unusedName("w")+") > 1")
}

// orphanKeysUntrusted selects each key that has children and no parent, with its number of children.
func (p *Planned) orphanKeysUntrusted() string {
	isParent := p.own.unusedName("is_parent")
	rows := fmt.Sprintf("SELECT %s, 1 AS %s, 0 AS %s\n%s\nUNION ALL SELECT %s, 0, 1\n%s",
		p.asKeys(p.own), p.own.unusedName("w"), isParent, p.own.from(enclosed(p.Clause.Filter), p.own.complete()), p.asKeys(p.parent), p.parent.from())
	return p.groupKeys(rows, "SUM(u."+isParent+") = 0")
}

func (p *Planned) groupKeys(rows, having string) string {
	keys := p.eachKey(", ", func(_ int, key string) string { return "u." + key })
	return fmt.Sprintf("SELECT %s, SUM(u.%s) AS %s\nFROM %s\nGROUP BY %s HAVING %s",
		keys, p.own.unusedName("w"), p.own.unusedName("n"), subquery(rows, "u"), keys, having)
}
