package dbt

import (
	"regexp"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/contract"
)

var thisPattern = regexp.MustCompile(`\{\{-?\s*this\s*-?\}\}`)

// sourceFreshness is a source table's freshness, with inheritance applied.
type sourceFreshness struct {
	limits *document.Value
	// field and query are loaded_at_field and loaded_at_query.
	field *document.Value
	query *document.Value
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

	clause := contract.Clause{
		Kind:      contract.Fresh,
		Freshness: &limits,
		Origin:    contract.FromDBTFreshness,
		Label:     "source freshness",
		Pos:       f.limits.Pos,
	}
	switch {
	case f.query.Word() != "":
		// As in dbt, the query wins over a field and is not filtered.
		clause.Query = thisPattern.ReplaceAllString(f.query.Word(), contract.ThisTable)
	case f.field.Word() != "":
		clause.Columns, clause.Expression = contract.ColumnOrExpression(f.field.Word())
		clause.Filter = filter
	default:
		clause.UntestableReason = "it has no loaded_at_field, and a table's last-altered time is not a load time; " +
			"name the column that holds one"
	}
	return []contract.Clause{clause}
}

// inheritFreshness merges limits key by key. A null block switches off all that came before it.
func inheritFreshness(layers []*document.Value) sourceFreshness {
	var f sourceFreshness
	for _, layer := range layers {
		if limits := layer.Get("freshness"); limits.IsSet() {
			f.limits = document.Overlay(f.limits, limits)
		} else if limits != nil {
			f.limits = nil
		}

		field := layer.Get("loaded_at_field")
		query := layer.Get("loaded_at_query")
		if field != nil || query != nil {
			f.field = field
			f.query = query
		}
	}
	return f
}

// modelFreshness honours a source's limits written on a model.
// dbt's own build_after there promises no age, and gives no clause.
func modelFreshness(settings *document.Value) sourceFreshness {
	if !settings.Get("freshness").IsMapping() {
		return sourceFreshness{}
	}
	return inheritFreshness([]*document.Value{settings})
}
