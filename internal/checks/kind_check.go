package checks

import (
	"time"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// checkKind counts the rows for which an SQL expression, or a rule on one column, is false.
func checkKind() kind {
	return kind{
		name:              contract.Check,
		describe:          describeByTitle,
		validate:          validateCheck,
		catalogCondition:  checkCondition,
		resolve:           resolveCheck,
		matchesConstraint: hasSameCondition,
		windowed:          true,
		measure:           measureBadValues,
		judge:             judgeCheck,
		sampled:           true,
	}
}

func validateCheck(clause contract.Clause) string {
	if clause.Expression == "" && clause.Rule == nil {
		return "the expression is empty"
	}
	return ""
}

func checkCondition(clause contract.Clause) string {
	if clause.Rule != nil {
		return ""
	}
	return clause.Expression
}

func resolveCheck(p *Planned, catalog Catalog) error {
	if err := resolveColumns(p, catalog); err != nil {
		return err
	}
	if p.Clause.Rule == nil {
		// An expression names its own columns, at the level of the table's rows.
		p.own.unnests = nil
		return nil
	}
	return p.ruleFault()
}

func hasSameCondition(p *Planned, constraint warehouse.Constraint) bool {
	return constraint.Condition == p.Clause.Expression
}

func judgeCheck(p *Probe, a *answer, _ time.Time) (Result, *Probe) {
	return judgeBadValues(p, a, "false for "), nil
}
