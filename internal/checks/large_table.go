package checks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/contractd/contractd/internal/warehouse"
)

// This file has the shapes of SQL that pay only on a large table. They give the same counts as the plain ones, so a
// wrong statistic in the catalog costs time and nothing else.

// minLargeRows is the size from which reading a table costs far more than planning a statement.
const minLargeRows = 100_000

func (p *Planned) isOnLargeTable() bool { return p.own.table.EstimatedRows >= minLargeRows }

// inStoredOrder returns a key's parts, starting with the one that the rows are most nearly sorted by.
// A hash that keeps that order then has little left to sort.
func (s *selection) inStoredOrder() (values []string, types []warehouse.Type) {
	places := make([]int, len(s.values))
	for i := range places {
		places[i] = i
	}
	correlations := s.table.Correlations
	slices.SortStableFunc(places, func(a, b int) int {
		return cmp.Compare(correlations[s.names[b]], correlations[s.names[a]])
	})

	for _, i := range places {
		values = append(values, s.values[i])
		types = append(types, s.types[i])
	}
	return values, types
}

// Integer keys with no gap, such as serial ids and row numbers, are a range, and the orphans are the keys outside it.
// Two comparisons cost far less than a look-up in a hash table.

// orphansByRangeOrJoinSQL has a branch for each way to count. The idle one gives zeros without reading a row.
// The parent's keys are sorted only if there are enough of them to fill their range.
const orphansByRangeOrJoinSQL = `WITH gapless_parent_keys AS (
SELECT low, high
FROM (
SELECT MIN(%[1]s) AS low, MAX(%[1]s) AS high, COUNT(%[1]s) AS n,
CAST(MAX(%[1]s) AS %[2]s) - MIN(%[1]s) + 1 AS width
%[3]s
) AS span
WHERE CASE WHEN n >= width THEN width = (SELECT COUNT(DISTINCT %[1]s) %[3]s) END
)
SELECT COUNT(*) AS n,
COUNT(CASE WHEN c.%[4]s < (SELECT low FROM gapless_parent_keys)
OR c.%[4]s > (SELECT high FROM gapless_parent_keys) THEN 1 END) AS orphans
FROM %[5]s
WHERE EXISTS (SELECT 1 FROM gapless_parent_keys)
UNION ALL
SELECT COUNT(*), %[6]s
%[7]s
WHERE NOT EXISTS (SELECT 1 FROM gapless_parent_keys)`

// parentMayBeRange reports whether it is worth asking if the parent's keys have a gap.
// That reads the parent again, which only a plain table makes cheap and repeatable.
func (p *Planned) parentMayBeRange() bool {
	isOneInteger := func(side selection) bool {
		return len(side.types) == 1 && side.types[0].Family == warehouse.Integer
	}
	canAsk := p.suite.Dialect.SkipsIdleBranches && p.parent.table.Kind == warehouse.OrdinaryTable
	return canAsk && p.isOnLargeTable() && isOneInteger(p.own) && isOneInteger(p.parent)
}

// measureOrphansByRange counts exactly, in one statement, and joins only if the parent's keys have a gap.
func measureOrphansByRange(p *Probe, b *builder) reading {
	join, countOrphans := joinToParents(p)
	branches := fmt.Sprintf(orphansByRangeOrJoinSQL,
		p.parent.values[0], p.suite.Dialect.DecimalType, p.parent.from(),
		p.keyName(0), childKeys(p), countOrphans, join)
	counts := b.part("FROM " + subquery(branches, "counts"))
	return reading{rows: counts.measure("SUM(counts.n)"), failures: counts.measure("SUM(counts.orphans)")}
}
