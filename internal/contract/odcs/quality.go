package odcs

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/scheduler/cron"
)

// readRules reads the quality rules and relationships of an object, or of the property that columns names.
func (o *object) readRules(v *document.Value, columns []contract.Name, at path) {
	for _, rule := range v.Get("quality").OneOrMany() {
		for _, clause := range o.readQuality(rule, columns) {
			clause.Untestable = cmp.Or(at.untestable, clause.Untestable)
			o.Clauses = append(o.Clauses, clause)
		}
	}
	for _, relationship := range v.Get("relationships").OneOrMany() {
		o.links = append(o.links, link{relationship, columns})
	}
	if zone := v.Get("logicalTypeOptions").Get("defaultTimezone"); zone.IsSet() && columns != nil {
		o.zones[columns[0]], _ = time.LoadLocation(zone.Word())
	}
}

func (o *object) readQuality(v *document.Value, columns []contract.Name) []contract.Clause {
	metric, query := document.First(v.Get("metric"), v.Get("rule")), v.Get("query")
	kind := strings.ToLower(v.Get("type").Word())
	switch engine := v.Get("engine"); {
	case kind != "":
	case query.IsSet():
		kind = "sql"
	case engine.IsSet():
		kind = "custom"
	default:
		kind = "library"
	}
	title := cmp.Or(v.Get("name").Word(), v.Get("id").Word(), v.Get("description").Word())
	clause := contract.Clause{Label: kind + " rule", Pos: v.Pos, Columns: columns, Severity: readSeverity(v.Get("severity")), Schedule: readSchedule(v)}
	clause.Thresholds = readThresholds(v)
	arguments := document.Overlay(v.Keep(func(e document.Entry) bool { return e.IsOneOf("validValues") }), v.Get("arguments"))
	defer v.WarnMisspelt("validValues", "method", "tags")
	other := func(why string, warn bool) []contract.Clause {
		if warn {
			v.Warnf("this rule is not tested: %s", why)
		}
		clause.Kind, clause.Rule, clause.Untestable = contract.Other, nil, why
		clause.Expression = cmp.Or(title, strings.TrimSpace(metric.Word()+v.Get("engine").Word()+fmt.Sprint(" on line ", v.Pos.Line)))
		return []contract.Clause{clause}
	}
	switch {
	case kind == "text", kind == "library" && !metric.IsSet() && clause.Thresholds == nil && title != "":
		return other("it is prose", false)
	case kind == "custom":
		return other("it is for another engine: "+cmp.Or(v.Get("engine").Word(), "none is named"), false)
	case kind != "sql" && kind != "library":
		return other("its type is unknown "+problem.Hint(kind, []string{"library", "sql", "custom", "text"}), true)
	case clause.Thresholds == nil && !strings.EqualFold(metric.Word(), "validValues"):
		return other("it has no operator with a number, such as mustBe: 0", true)
	case kind == "sql" && query.Word() == "":
		return other("it has no query", true)
	case kind == "sql":
		clause.Kind, clause.Query, clause.Title = contract.SQL, withPlaceholders(query.Text()), title
		// Its query has already worked out any percentage.
		for i := range clause.Thresholds {
			clause.Thresholds[i].Unit = contract.Count
		}
		return []contract.Clause{clause}
	}
	clauses, why := o.readMetric(metric.Word(), arguments, clause)
	if arguments.WarnMisspelt(); why != "" {
		return other(why, true)
	}
	return clauses
}

func (o *object) readMetric(metric string, arguments *document.Value, clause contract.Clause) (clauses []contract.Clause, why string) {
	with := func(kind contract.Kind, rule *contract.Rule) {
		clause.Kind, clause.Rule = kind, rule
		clauses = append(clauses, clause)
	}
	switch strings.ToLower(metric) {
	case "rowcount":
		if clause.Columns = nil; clause.Thresholds[0].Unit == contract.Percent {
			return nil, "a row count has no percentage"
		}
		with(contract.RowCount, nil)
		return clauses, ""
	case "nullvalues", "nullcheck", "nullcount":
		with(contract.NotNull, nil)
	case "missingvalues":
		listed := arguments.Get("missingValues")
		rule := &contract.Rule{Test: contract.Present, Values: literals(listed)}
		if !listed.IsSet() {
			rule.Values = []contract.Literal{{}}
		}
		with(contract.Check, rule)
	case "invalidvalues", "validvalues":
		if values := arguments.Get("validValues"); values.IsSet() {
			with(contract.AcceptedValues, &contract.Rule{Test: contract.In, Values: literals(values)})
		}
		if pattern := arguments.Get("pattern"); pattern.IsSet() {
			with(contract.Check, &contract.Rule{Test: contract.Matches, Pattern: pattern.Text()})
		}
		if clauses == nil {
			return nil, "it has neither arguments.validValues nor arguments.pattern"
		}
	case "duplicatevalues", "duplicatecount":
		if names := arguments.Get("properties").Words(); names != nil {
			clause.Columns = o.columns(names)
		}
		with(contract.Unique, nil)
	default:
		return nil, fmt.Sprintf("its metric %q is unknown %s", metric, problem.Hint(metric, []string{"nullValues", "missingValues", "invalidValues", "duplicateValues", "rowCount"}))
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

// readThresholds returns nil if there is no operator, or one has no number.
func readThresholds(v *document.Value) (thresholds []contract.Threshold) {
	unit, unusable := contract.Count, false
	if word := strings.ToLower(v.Get("unit").Word()); strings.HasPrefix(word, "percent") || word == "%" || word == "pct" {
		unit = contract.Percent
	} else if !slices.Contains([]string{"", "rows", "row", "count"}, word) && !v.Get("query").IsSet() {
		v.Get("unit").Warnf("unknown unit %q is read as rows %s", word, problem.Hint(word, []string{"rows", "percent"}))
	}
	for _, operator := range [][]string{
		{"mustBe", "="}, {"mustNotBe", "<>"}, {"mustBeGreaterThan", ">"}, {"mustBeGreaterOrEqualTo", ">="}, {"mustBeLessThan", "<"}, {"mustBeLessOrEqualTo", "<="},
		// The standard leaves out both ends.
		{"mustBeBetween", ">", "<"}, {"mustNotBeBetween", ">", "<"},
	} {
		given := v.Get(operator[0])
		if !given.IsSet() {
			continue
		}
		threshold, values := contract.Threshold{Unit: unit, Forbids: operator[0] == "mustNotBeBetween"}, given.OneOrMany()
		unusable = unusable || len(values) != len(operator[1:])
		for i := 0; !unusable && i < len(values); i++ {
			text := strings.ReplaceAll(values[i].Word(), "_", "")
			text = cmp.Or(map[string]string{"true": "1", "false": "0"}[strings.ToLower(text)], text)
			_, isNumber := contract.Number(text)
			threshold.Bounds, unusable = append(threshold.Bounds, contract.Bound{Op: operator[i+1], Value: contract.Literal{Text: text}}), !isNumber
		}
		thresholds = append(thresholds, threshold)
	}
	if unusable {
		return nil
	}
	return thresholds
}

// readSeverity takes free text. Whatever isn't known to be mild is an error.
func readSeverity(v *document.Value) contract.Severity {
	if slices.Contains([]string{"warn", "warning", "info", "low", "minor"}, strings.ToLower(v.Word())) {
		return contract.Warn
	}
	return ""
}

func readSchedule(rule *document.Value) string {
	v, scheduler := rule.Get("schedule"), rule.Get("scheduler").Word()
	if !v.IsSet() {
		return ""
	}
	if _, err := cron.Parse(v.Word(), time.UTC); err != nil || scheduler != "" && !strings.EqualFold(scheduler, "cron") {
		v.Warnf("%q is not a cron schedule, so the contract's own applies", v.Written())
		return ""
	}
	return v.Word()
}

func placeholders() map[string]string {
	return map[string]string{
		"object": contract.ThisTable, "table": contract.ThisTable, "model": contract.ThisTable,
		"property": contract.ThisColumn, "column": contract.ThisColumn, "field": contract.ThisColumn,
		"schema": contract.ThisSchema, "dataset": contract.ThisSchema,
		"database": contract.ThisDatabase, "project": contract.ThisDatabase, "catalog": contract.ThisDatabase,
	}
}

var (
	placeholder = regexp.MustCompile("[\"`]?\\$?\\{(\\w+)\\}[\"`]?")
	qualifiers  = strings.NewReplacer(
		contract.ThisDatabase+"."+contract.ThisSchema+"."+contract.ThisTable, contract.ThisTable,
		contract.ThisSchema+"."+contract.ThisTable, contract.ThisTable,
		contract.ThisDatabase+"."+contract.ThisSchema, contract.ThisSchema)
)

// withPlaceholders takes both {object} and ${object}. Ours bring their own quotes and qualifiers, so those are dropped.
func withPlaceholders(query string) string {
	return qualifiers.Replace(placeholder.ReplaceAllStringFunc(query, func(use string) string {
		return cmp.Or(placeholders()[strings.ToLower(placeholder.FindStringSubmatch(use)[1])], use)
	}))
}

var bareTable = regexp.MustCompile(`(?i)\b(from|join)(\s+)(\w+)([^\w.(]|$)`)

// qualifyTables points a rule's bare table names at the contract's schema, where its author ran it.
func (o *object) qualifyTables(siblings []*object) {
	for i := range o.Clauses {
		query := o.Clauses[i].Query
		o.Clauses[i].Query = bareTable.ReplaceAllStringFunc(query, func(use string) string {
			m := bareTable.FindStringSubmatch(use)
			isOwn := slices.ContainsFunc(siblings, func(s *object) bool {
				return strings.EqualFold(s.Table.Name.Text, m[3]) && s.Table.Schema == o.Table.Schema
			})
			if !isOwn || regexp.MustCompile(`(?i)\b`+m[3]+`\s+as\s*\(`).MatchString(query) {
				return use
			}
			return m[1] + m[2] + contract.ThisSchema + "." + m[3] + m[4]
		})
	}
}
