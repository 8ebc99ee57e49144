package odcs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/scheduler/cron"
)

// readRules reads the quality rules and relationships of an object, or of the property that columns names.
func (o *object) readRules(v *document.Value, columns []contract.Name, at propertyPath) {
	for _, rule := range v.Get("quality").OneOrMany() {
		for _, clause := range o.readQuality(rule, columns) {
			clause.UntestableReason = cmp.Or(at.untestable, clause.UntestableReason)
			o.Clauses = append(o.Clauses, clause)
		}
	}
	for _, entry := range v.Get("relationships").OneOrMany() {
		o.relationships = append(o.relationships, relationship{Value: entry, columns: columns})
	}
	if zone := v.Get("logicalTypeOptions").Get("defaultTimezone"); zone.IsSet() && columns != nil {
		o.zones[columns[0]], _ = time.LoadLocation(zone.Word())
	}
}

// readQuality returns the clauses of one quality rule.
func (o *object) readQuality(v *document.Value, columns []contract.Name) []contract.Clause {
	defer v.WarnMisspelt("validValues", "method", "tags")

	metric := document.First(v.Get("metric"), v.Get("rule"))
	query := v.Get("query")
	kind := ruleType(v)
	title := cmp.Or(v.Get("name").Word(), v.Get("id").Word(), v.Get("description").Word())
	clause := contract.Clause{
		Label:      kind + " rule",
		Pos:        v.Pos,
		Columns:    columns,
		Severity:   readSeverity(v.Get("severity")),
		Schedule:   readSchedule(v),
		Thresholds: readThresholds(v),
	}
	inlineArguments := v.Keep(func(e document.Entry) bool { return e.IsOneOf("validValues") })
	arguments := document.Overlay(inlineArguments, v.Get("arguments"))

	untestable := func(why string) []contract.Clause {
		fallbackTitle := metric.Word() + v.Get("engine").Word() + fmt.Sprint(" on line ", v.Pos.Line)
		clause.Kind = contract.Other
		clause.UntestableReason = why
		clause.Expression = cmp.Or(title, strings.TrimSpace(fallbackTitle))
		return []contract.Clause{clause}
	}
	malformed := func(why string) []contract.Clause {
		v.Warnf("this rule is not tested: %s", why)
		return untestable(why)
	}

	hasOnlyTitle := kind == "library" && !metric.IsSet() && clause.Thresholds == nil && title != ""
	switch {
	case kind == "text", hasOnlyTitle:
		return untestable("it is prose")
	case kind == "custom":
		return untestable("it is for another engine: " + cmp.Or(v.Get("engine").Word(), "none is named"))
	case kind != "sql" && kind != "library":
		return malformed("its type is unknown " + problem.Hint(kind, []string{"library", "sql", "custom", "text"}))
	case clause.Thresholds == nil && needsOperator(v, metric.Word()):
		return malformed("it has no operator with a number, such as mustBe: 0")
	case kind == "sql" && query.Word() == "":
		return malformed("it has no query")
	case kind == "sql":
		clause.Kind = contract.SQL
		clause.Query = query.Text()
		clause.Title = title
		// The query has already worked out any percentage.
		for i := range clause.Thresholds {
			clause.Thresholds[i].Unit = contract.Count
		}
		return []contract.Clause{clause}
	}

	clauses, why := o.readMetric(metric.Word(), arguments, clause)
	arguments.WarnMisspelt()
	if why != "" {
		return malformed(why)
	}
	return clauses
}

// needsOperator is false where a rule's name already says that no row may fail.
func needsOperator(rule *document.Value, metric string) bool {
	isPlainNullCheck := strings.EqualFold(metric, "nullCheck") && !hasOperator(rule)
	return !isPlainNullCheck && !strings.EqualFold(metric, "validValues")
}

// ruleType returns a quality rule's type, or the one that its keys imply.
func ruleType(rule *document.Value) string {
	stated := strings.ToLower(rule.Get("type").Word())
	engine := rule.Get("engine")
	switch {
	case stated != "":
		return stated
	case rule.Get("query").IsSet():
		return "sql"
	case engine.IsSet():
		return "custom"
	}
	return "library"
}

var metrics = []string{"nullValues", "missingValues", "invalidValues", "duplicateValues", "rowCount"}

// readMetric returns the clauses of a library rule, each based on clause, or else why the rule can't be tested.
func (o *object) readMetric(
	metric string, arguments *document.Value, clause contract.Clause,
) (clauses []contract.Clause, why string) {
	add := func(kind contract.Kind, rule *contract.Rule) {
		clause.Kind = kind
		clause.Rule = rule
		clauses = append(clauses, clause)
	}

	switch strings.ToLower(metric) {
	case "rowcount":
		clause.Columns = nil
		isPercent := func(t contract.Threshold) bool { return t.Unit == contract.Percent }
		if slices.ContainsFunc(clause.Thresholds, isPercent) {
			return nil, "a row count has no percentage"
		}
		add(contract.RowCount, nil)
		return clauses, ""
	case "nullvalues", "nullcheck", "nullcount":
		add(contract.NotNull, nil)
	case "missingvalues":
		listed := arguments.Get("missingValues")
		rule := &contract.Rule{Test: contract.Present, Values: literals(listed)}
		if !listed.IsSet() {
			rule.Values = []contract.Literal{{}}
		}
		add(contract.Check, rule)
	case "invalidvalues", "validvalues":
		if values := arguments.Get("validValues"); values.IsSet() {
			add(contract.AcceptedValues, &contract.Rule{Test: contract.In, Values: literals(values)})
		}
		if pattern := arguments.Get("pattern"); pattern.IsSet() {
			add(contract.Check, &contract.Rule{Test: contract.Matches, Pattern: pattern.Text()})
		}
		if clauses == nil {
			return nil, "it has neither arguments.validValues nor arguments.pattern"
		}
	case "duplicatevalues", "duplicatecount":
		if names := arguments.Get("properties").Words(); names != nil {
			clause.Columns = o.columns(names)
		}
		add(contract.Unique, nil)
	default:
		return nil, fmt.Sprintf("its metric %q is unknown %s", metric, problem.Hint(metric, metrics))
	}

	if clause.Columns == nil {
		return nil, "it names no property"
	}
	return clauses, ""
}

// columns returns the stored names of properties.
func (o *object) columns(names []string) (columns []contract.Name) {
	for _, name := range names {
		columns = append(columns, cmp.Or(o.properties[strings.ToLower(name)], contract.ParseName(name)))
	}
	return columns
}

// readSeverity takes free text. Whatever isn't known to be mild is an error.
func readSeverity(v *document.Value) contract.Severity {
	if slices.Contains([]string{"warn", "warning", "info", "low", "minor"}, strings.ToLower(v.Word())) {
		return contract.Warn
	}
	return ""
}

// readSchedule returns a rule's own cron text, or "" if the contract's schedule applies.
func readSchedule(rule *document.Value) string {
	v := rule.Get("schedule")
	scheduler := rule.Get("scheduler").Word()
	if !v.IsSet() {
		return ""
	}

	isCron := scheduler == "" || strings.EqualFold(scheduler, "cron")
	if _, err := cron.Parse(v.Word(), time.UTC); err != nil || !isCron {
		v.Warnf("%q is not a cron schedule, so the contract's own applies", v.Written())
		return ""
	}
	return v.Word()
}
