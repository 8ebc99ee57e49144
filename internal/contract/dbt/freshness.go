package dbt

import (
	"regexp"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/contract"
)

var thisPattern = regexp.MustCompile(`\{\{-?\s*this\s*-?\}\}`)

// sourceFreshness is a source table's freshness, with inheritance applied.
type sourceFreshness struct {
	limits, field, query *document.Value
}

func (f sourceFreshness) clauses() []contract.Clause {
	limits := contract.Freshness{
		WarnAfter:  contract.ReadAge(f.limits.Get("warn_after")),
		ErrorAfter: contract.ReadAge(f.limits.Get("error_after")),
	}
	filter := f.limits.Get("filter").Word()
	f.limits.WarnMisspelt()
	if limits.WarnAfter == 0 && limits.ErrorAfter == 0 {
		return nil
	}
	clause := contract.Clause{Kind: contract.Fresh, Freshness: &limits, Label: "source freshness", Pos: f.limits.Pos}
	switch {
	case f.query.Word() != "":
		// As in dbt, the query wins over a field and is not filtered.
		clause.Query = thisPattern.ReplaceAllString(f.query.Word(), contract.ThisTable)
	case f.field.Word() != "":
		clause.Columns, clause.Expression = contract.ColumnOrExpression(f.field.Word())
		clause.Filter = filter
	default:
		clause.Untestable = "it has no loaded_at_field, and a table's last-altered time is not a load time; name the column that holds one"
	}
	return []contract.Clause{clause}
}
