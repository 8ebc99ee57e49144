package checks

import (
	"fmt"
	"slices"
	"time"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// foreignKeyKind counts orphans: rows whose key has no NULL part and is missing from the parent table.
func foreignKeyKind() kind {
	return kind{
		name:              contract.ForeignKey,
		validate:          validateForeignKey,
		resolve:           resolveForeignKey,
		matchesConstraint: hasSameTarget,
		windowed:          true,
		statementKey:      ownStatementIfKeysHash,
		measure:           measureForeignKey,
		judge:             judgeForeignKey,
		badRows:           orphanRows,
		sampled:           true,
	}
}

func validateForeignKey(clause contract.Clause) string {
	parent := clause.Parent
	if parent == nil || len(parent.Columns) == 0 || len(parent.Columns) == len(clause.Columns) {
		return ""
	}
	return fmt.Sprintf("the key has %s but its target has %d; list as many in both",
		plural(len(clause.Columns), "column"), len(parent.Columns))
}

// resolveForeignKey also resolves the target. A target that names no columns is the parent's primary key.
func resolveForeignKey(p *Planned, catalog Catalog) error {
	if err := resolveColumns(p, catalog); err != nil {
		return err
	}
	if p.Clause.Parent == nil {
		return nil
	}

	parent := catalog[p.Clause.Parent.Table]
	columns := p.Clause.Parent.Columns
	if len(columns) == 0 && parent != nil {
		for _, name := range parent.PrimaryKey() {
			columns = append(columns, contract.Name{Text: name, Quoted: true})
		}
	}

	var err error
	p.parent, err = selectColumns(p.suite.Dialect, parent, columns, "p")
	if err != nil {
		return fmt.Errorf("the key's target: %w", err)
	}
	if len(columns) != len(p.Clause.Columns) {
		return fmt.Errorf("the key names no target columns, and %s has no primary key of %s; add to_columns",
			parent.Path, plural(len(p.Clause.Columns), "column"))
	}
	return nil
}

func hasSameTarget(p *Planned, constraint warehouse.Constraint) bool {
	return slices.Equal(constraint.Parent, p.parent.table.Path) && hasSameColumns(p, constraint)
}

func measureForeignKey(p *Probe, b *builder) reading {
	if p.optimizerTrustsKeys() {
		rows := b.scan(p).rows()
		orphans := b.part("FROM " + subquery(orphanKeysByUnion(p), "o"))
		return reading{rows: rows, failures: orphans.measure("COALESCE(SUM(o." + p.countName() + "), 0)")}
	}
	if p.parentMayBeRange() {
		return measureOrphansByRange(p, b)
	}

	join, countOrphans := joinToParents(p)
	joined := b.part(join)
	return reading{rows: joined.measure("COUNT(*)"), failures: joined.measure(countOrphans)}
}

// childKeys is the FROM item c, with the key of each row that the probe answers for.
func childKeys(p *Probe) string {
	return subquery("SELECT "+p.asKeys(p.own)+"\n"+p.own.from(p.scope()), "c")
}

// joinToParents returns a FROM clause with a row for each child, and the aggregate that counts the orphans in it.
// NOT EXISTS is a little faster, but the rows would then have to be counted in a second scan.
func joinToParents(p *Probe) (from, countOrphans string) {
	// DISTINCT keeps a repeated parent from multiplying its children.
	parents := subquery("SELECT DISTINCT "+p.asKeys(p.parent)+"\n"+p.parent.from(), "k")
	sameKey := p.joinKeys(" AND ", func(_ int, key string) string { return "k." + key + " = c." + key })
	from = fmt.Sprintf("FROM %s\nLEFT JOIN %s ON %s", childKeys(p), parents, sameKey)

	hasKey := p.joinKeys(" AND ", func(_ int, key string) string { return "c." + key + " IS NOT NULL" })
	isOrphan := and(hasKey, "k."+p.keyName(0)+" IS NULL")
	return from, "COUNT(" + caseWhen(isOrphan, "1") + ")"
}

// orphanKeysByUnion selects each key that has children and no parent, with its number of children.
// It is for an optimizer that trusts keys.
func orphanKeysByUnion(p *Probe) string {
	isParent := p.own.unusedName("is_parent")
	children := fmt.Sprintf("SELECT %s, 1 AS %s, 0 AS %s\n%s",
		p.asKeys(p.own.forUnionWith(p.parent)), p.weightName(), isParent, p.own.from(p.scope(), p.own.noneNull()))
	parents := fmt.Sprintf("SELECT %s, 0, 1\n%s", p.asKeys(p.parent.forUnionWith(p.own)), p.parent.from())
	return p.groupByKeys(children+"\nUNION ALL "+parents, "SUM(u."+isParent+") = 0")
}

func judgeForeignKey(p *Probe, a *answer, _ time.Time) (Result, *Probe) {
	r := p.resultWithCounts(a)
	return p.judgeFailures(r, *r.Failures, "no parent for "+failedShare(r)), nil
}

func orphanRows(p *Probe) string {
	if p.optimizerTrustsKeys() {
		return p.selectRows(p.fromRowsWithKeys(orphanKeysByUnion(p), p.inWindow()))
	}

	sameKey := joinEach(p.parent.values, " AND ", func(i int, value string) string {
		return value + " = " + p.own.values[i]
	})
	hasNoParent := "NOT EXISTS (\nSELECT 1 " + p.parent.from(sameKey) + "\n)"
	return p.selectRows(p.own.from(p.scope(), p.own.noneNull(), hasNoParent))
}
