package dbt

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
)

// test is a dbt data test, from a manifest or a file.
type test struct {
	// name may have a package before it.
	name     string
	singular bool
	// column is SQL, as dbt would put it in the test: a name, quoted or not, or an expression.
	column           string
	args, config     *document.Value
	compiled, recipe string
	pos              problem.Pos
	jinja            Jinja
	// It is a test of the resource with id onID, or else of the one that on names.
	onID string
	on   reference
}

// isTestSetting picks out config, which may stand among a test's arguments as it did before that key existed.
func isTestSetting(e document.Entry) bool {
	return e.IsOneOf("severity", "where", "warn_if", "error_if", "enabled", "limit", "fail_calc", "tags", "meta",
		"store_failures", "store_failures_as", "alias", "schema", "database")
}

// readTest reads any spelling of a test in YAML.
func readTest(v *document.Value, inherited []*document.Value) test {
	t, body := test{pos: v.Pos}, (*document.Value)(nil)
	switch {
	case v.IsScalar():
		t.name = v.Word()
	case v.IsMapping() && v.Get("test_name") != nil:
		t.name, body = v.Get("test_name").Word(), v
	case len(v.Entries()) == 1:
		t.name, body = v.Entries()[0].Key, v.Entries()[0].Value
	default:
		v.Errorf("a test is a name, or a mapping with one name as its key; check the indentation")
	}
	settings := body.Keep(isTestSetting)
	t.config, t.args = document.Overlay(append(inherited, settings, body.Get("config"))...), arguments(body)
	t.column = t.args.Get("column_name").Word()
	return t
}

// arguments gathers a test's arguments, whether or not they are under that key.
func arguments(body *document.Value) *document.Value {
	inline := body.Keep(func(e document.Entry) bool {
		return !isTestSetting(e) && !e.IsOneOf("test_name", "name", "description", "config", "arguments", "model")
	})
	return document.Overlay(inline, body.Get("arguments"))
}

// addTest turns a test into a clause of its resource: natively if it is one that we know, and otherwise as dbt compiled it.
func (s scope) addTest(n *node, t test) {
	if !t.jinja.known(t.config.Get("enabled"), "enabled").Bool(true) {
		s.home.DisabledTests++
		return
	}
	pkg, name := "", strings.ToLower(t.name)
	if dot := strings.LastIndex(name, "."); dot >= 0 {
		pkg, name = name[:dot], name[dot+1:]
	}
	if t.singular {
		name = "singular"
	}
	clause := contract.Clause{Label: name + " test", Pos: t.pos, SourceHash: t.recipe}
	thresholds, understood := t.thresholds(&clause)
	measure := cmp.Or(t.config.Get("fail_calc").Word(), "count(*)")
	b := &builder{scope: s, node: n, test: t, clause: clause}
	clause.Identity = strings.Join([]string{t.title(), t.column, strings.ToLower(measure)}, "\n")
	build := nativeTests()[name]
	if build != nil && understood && strings.EqualFold(measure, "count(*)") &&
		slices.Contains([]string{"", "dbt", "dbt_utils", "dbt_expectations"}, pkg) {
		b.clause.Thresholds, b.clause.Filter = thresholds, b.sql(t.config.Get("where"))
		// An argument that we don't know may change what the test means.
		if build(b); len(t.args.Unasked()) > 0 {
			b.giveUp("its argument " + t.args.Unasked()[0] + " is not understood")
		}
		if n.contract.NoTable != "" || b.clause.Untestable != "" {
			// Once compiled, it will run as SQL.
			b.clause.Identity = clause.Identity
		}
		if b.obstacle == "" && (n.contract.NoTable == "" || t.compiled == "") {
			n.contract.Clauses = append(n.contract.Clauses, b.clause)
			return
		}
	}
	if t.column != "" && !operand(t.column).SQL {
		clause.Columns = n.spell([]contract.Name{operand(t.column)})
	}
	switch {
	case !understood:
		clause.Kind, clause.Expression, clause.Untestable = contract.Other, t.title(), "its warn_if or error_if is not a plain comparison such as >100"
	case t.compiled != "":
		for i := range thresholds {
			thresholds[i].Unit = contract.Count
		}
		clause.Kind, clause.Query, clause.Measure, clause.Title, clause.Thresholds = contract.SQL, t.compiled, measure, t.title(), thresholds
	default:
		clause.Kind, clause.Expression = contract.Other, t.title()
		clause.Untestable = cmp.Or(b.obstacle, "only dbt knows this test's SQL") + "; run dbt compile and use its manifest"
		if b.obstacle != "" {
			s.home.problems.Warnf(t.pos, "this %s test is not tested: %s", name, b.obstacle)
		}
	}
	n.contract.Clauses = append(n.contract.Clauses, clause)
}

// title tells a test from others of its name.
func (t test) title() string {
	title := t.name
	args, _ := t.args.ToGo().(map[string]any)
	if delete(args, "column_name"); len(args) > 0 {
		text, _ := json.Marshal(args)
		title += " " + string(text)
	}
	if where := t.config.Get("where").Word(); where != "" {
		title += " where " + where
	}
	return title
}

var (
	comparison = regexp.MustCompile(`^\s*(<=|>=|<>|!=|==?|<|>)\s*(-?[\d.]+)\s*$`)
	between    = regexp.MustCompile(`(?i)^\s*between\s+(-?[\d.]+)\s+and\s+(-?[\d.]+)\s*$`)
)

// thresholds reads severity, warn_if and error_if. It returns none for dbt's defaults.
func (t test) thresholds(clause *contract.Clause) (thresholds []contract.Threshold, understood bool) {
	// Only warn is taken as stated. A manifest can't say whether error was, so the contract's severity applies.
	if contract.ReadSeverity(t.jinja.known(t.config.Get("severity"), "error")) == contract.Warn {
		clause.Severity = contract.Warn
	}
	stated := false
	for _, key := range []string{"warn_if", "error_if"} {
		text := cmp.Or(t.jinja.known(t.config.Get(key), "!= 0").Word(), "!= 0")
		threshold := contract.Threshold{Forbids: true, Unit: contract.Groups, Severity: map[string]contract.Severity{"warn_if": contract.Warn}[key]}
		if m := comparison.FindStringSubmatch(text); m != nil {
			threshold.Bounds = []contract.Bound{{Op: cmp.Or(map[string]string{"!=": "<>", "==": "="}[m[1]], m[1]), Value: contract.Literal{Text: m[2]}}}
		} else if m := between.FindStringSubmatch(text); m != nil {
			threshold.Bounds = []contract.Bound{{Op: ">=", Value: contract.Literal{Text: m[1]}}, {Op: "<=", Value: contract.Literal{Text: m[2]}}}
		}
		if threshold.Bounds == nil || slices.ContainsFunc(threshold.Bounds, func(b contract.Bound) bool { _, ok := contract.Number(b.Value.Text); return !ok }) {
			return nil, false
		}
		// At severity warn, dbt never looks at error_if.
		if key == "warn_if" || clause.Severity != contract.Warn {
			thresholds, stated = append(thresholds, threshold), stated || threshold.Bounds[0].String() != "<> 0"
		}
	}
	if !stated {
		return nil, true
	}
	return thresholds, true
}

// operand reads what dbt would paste where a column goes.
func operand(text string) contract.Name {
	if names, rest := contract.CutNames(text, "."); rest == "" && len(names) > 1 && !strings.Contains(text, "-") {
		return contract.Name{Text: strings.Join(contract.Texts(names), ".")}
	}
	if columns, _ := contract.ColumnOrExpression(text); columns != nil {
		return columns[0]
	}
	return contract.Name{Text: text, SQL: true}
}
