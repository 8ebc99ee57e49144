package dbt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/nikolalohinski/gonja/v2/builtins"
	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/loaders"
	"github.com/nikolalohinski/gonja/v2/parser"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/contract"
)

// Target is what dbt's profile would supply.
type Target struct {
	Name string
	Type string
	// Home is where the target builds.
	Home contract.Table
	// QuotesNames means that the adapter quotes each part of a table's name unless it is told not to.
	QuotesNames bool
	// ProfilePlaces has where each target of the same profile builds, by name.
	ProfilePlaces map[string]contract.Place
	// ReplacesSchema and AppendsSchema say what the project's own generate_schema_name does with a custom schema.
	ReplacesSchema bool
	AppendsSchema  bool
	// Env reads a variable for env_var. An error means that the variable is set, but may not be read.
	Env func(name string) (value string, found bool, err error)
}

// Jinja renders the simple Jinja in strings: var, env_var, target, conditions
// and a few filters. It has no loops and no files, and fails on any name that it doesn't know.
type Jinja struct {
	Target Target
	vars   *document.Value
	budget *jinjaBudget
	// extend, if set, adds filters and methods.
	extend func(env *exec.Environment)
	// results holds what is rendered so far, so that a var or an alias is worked out once however often it is used.
	results map[jinjaInput]jinjaResult
}

type jinjaInput struct {
	text string
	// varDepth counts the vars that are being rendered around text.
	varDepth int
}

type jinjaResult struct {
	text string
	// lookups counts the calls of var and env_var, with those that the vars made in turn.
	lookups int
	err     error
}

func newJinja(target Target, vars *document.Value, budget *jinjaBudget) Jinja {
	return Jinja{Target: target, vars: vars, budget: budget, results: map[jinjaInput]jinjaResult{}}
}

func hasJinja(text string) bool { return strings.Contains(text, "{{") || strings.Contains(text, "{%") }

var errNeedsDbt = errors.New("it uses a macro, or a name that only dbt knows")

// Render returns text with its Jinja worked out.
// ref, source and this are left as calls, to be resolved once every file is read.
func (j Jinja) Render(text string) (string, error) {
	if j.budget == nil {
		j = newJinja(j.Target, j.vars, &jinjaBudget{})
	}
	result := j.render(jinjaInput{text: text})
	if result.err != nil {
		return text, result.err
	}
	return result.text, nil
}

func (j Jinja) render(input jinjaInput) jinjaResult {
	if !hasJinja(input.text) {
		return jinjaResult{text: input.text}
	}
	result, found := j.results[input]
	if !found {
		result = j.evaluate(input, nil)
		j.results[input] = result
	}
	if result.err == nil {
		result.err = j.budget.spend(len(result.text))
	}
	return result
}

// evaluate renders input within the limits, with extra names in scope.
func (j Jinja) evaluate(input jinjaInput, extra map[string]any) jinjaResult {
	if input.varDepth > maxVarDepth {
		return jinjaResult{err: errVarDepth}
	}
	usage, err := j.budget.admit(input.text)
	if err != nil {
		return jinjaResult{err: err}
	}

	var lookupErr error
	findVar := func(name string) (any, error) { return j.findVar(name, input.varDepth, usage) }
	findEnvVar := func(name string) (any, error) { return j.findEnvVar(name, usage) }
	names := map[string]any{
		"target":  j.targetFields(),
		"this":    contract.ThisTable,
		"ref":     keepCall("ref"),
		"source":  keepCall(source),
		"var":     lookupFunction(findVar, &lookupErr),
		"env_var": lookupFunction(findEnvVar, &lookupErr),
	}
	maps.Copy(names, extra)

	env := environment()
	if j.extend != nil {
		j.extend(env)
	}
	text, ok := execute(withoutTrailingCommas(input.text), names, env)
	// A template can swallow an error, as "is defined" does, so a broken limit counts even if it rendered.
	result := jinjaResult{text: text, lookups: usage.lookups, err: usage.err}
	if !ok {
		result.err = cmp.Or(usage.err, lookupErr, errNeedsDbt)
	}
	return result
}

// execute runs gonja. It drops the library's errors, since they can quote values that are secret.
func execute(text string, names map[string]any, env *exec.Environment) (rendered string, ok bool) {
	// gonja panics on some mistakes, such as a modulo by zero. ok is then false.
	defer func() { _ = recover() }()

	settings := config.New()
	settings.StrictUndefined = true
	loader := loaders.MustNewMemoryLoader(map[string]string{"/text": text})
	template, err := exec.NewTemplate("/text", settings, loader, env)
	if err != nil {
		return "", false
	}
	rendered, err = template.ExecuteToString(exec.NewContext(names))
	return rendered, err == nil
}

// lookupFunction makes a Jinja function that takes a name and an optional default, as var and env_var do.
// find returns nil for a name that isn't set. A lookup that fails stores its reason in failure.
func lookupFunction(find func(name string) (any, error), failure *error) func(*exec.VarArgs) *exec.Value {
	return func(call *exec.VarArgs) *exec.Value {
		name := call.Args[0].String()
		fallback := call.KwArgs["default"]
		if len(call.Args) > 1 {
			fallback = call.Args[1]
		}

		value, err := find(name)
		switch {
		case err != nil:
			*failure = err
		case value != nil:
			return exec.AsValue(value)
		case fallback != nil:
			return fallback
		default:
			*failure = fmt.Errorf("%s is not set", name)
		}
		return exec.AsValue(*failure)
	}
}

func (j Jinja) findVar(name string, varDepth int, usage *jinjaUsage) (any, error) {
	v := j.vars.Get(name)
	if err := usage.add(1, 0); err != nil {
		return nil, err
	}
	if !v.IsString() {
		if err := usage.add(0, v.Size()); err != nil {
			return nil, err
		}
		return v.ToGo(), nil
	}

	result := j.render(jinjaInput{text: v.Text(), varDepth: varDepth + 1})
	if isOverLimit(result.err) {
		usage.err = result.err
	}
	return result.text, cmp.Or(usage.add(result.lookups, len(result.text)), result.err)
}

func (j Jinja) findEnvVar(name string, usage *jinjaUsage) (any, error) {
	value, found, err := j.Target.Env(name)
	err = cmp.Or(usage.add(1, len(value)), err)
	if found || err != nil {
		return value, err
	}
	return nil, nil
}

// targetFields returns the fields of Jinja's target. Empty ones are left out, so that using one is an error.
func (j Jinja) targetFields() map[string]any {
	home := j.Target.Home
	fields := map[string]any{
		"name":     j.Target.Name,
		"type":     j.Target.Type,
		"schema":   home.Schema.Text,
		"dataset":  home.Schema.Text,
		"database": home.Database.Text,
		"dbname":   home.Database.Text,
		"project":  home.Database.Text,
	}
	maps.DeleteFunc(fields, func(_ string, value any) bool { return value == "" })
	return fields
}

// keepCall makes a Jinja function that renders as a call to itself, with literal arguments.
func keepCall(function string) func(*exec.VarArgs) *exec.Value {
	return func(call *exec.VarArgs) *exec.Value {
		var arguments []string
		for _, argument := range call.Args {
			arguments = append(arguments, "'"+argument.String()+"'")
		}
		for name, argument := range call.KwArgs {
			arguments = append(arguments, name+"='"+argument.String()+"'")
		}
		return exec.AsValue("{{ " + function + "(" + strings.Join(arguments, ", ") + ") }}")
	}
}

func environment() *exec.Environment {
	filters := map[string]exec.FilterFunction{}
	for _, name := range []string{"lower", "upper", "trim", "int", "string"} {
		filters[name], _ = builtins.Filters.Get(name)
	}
	// Whatever reads the text takes it as a boolean or a number in any case.
	for _, name := range []string{"as_bool", "as_number", "as_text", "as_native"} {
		filters[name] = func(_ *exec.Evaluator, in *exec.Value, _ *exec.VarArgs) *exec.Value { return in }
	}

	condition, _ := builtins.ControlStructures.Get("if")
	return &exec.Environment{
		Context:           exec.EmptyContext(),
		Filters:           exec.NewFilterSet(filters),
		Tests:             builtins.Tests,
		ControlStructures: exec.NewControlStructureSet(map[string]parser.ControlStructureParser{"if": condition}),
	}
}

// loneVar matches a string that is one var, which may then be a list.
var loneVar = regexp.MustCompile(`^\s*\{\{\s*var\(\s*['"]([^'"]+)['"][^{}|]*\)\s*\}\}\s*$`)

// unrenderedKeys hold text that renderAll leaves alone.
var unrenderedKeys = []string{"description", "vars", "pre-hook", "post-hook", "pre_hook", "post_hook"}

// renderAll renders a file's strings in place. A string that is over a limit is an error. Any other that can't be
// rendered stays as it is, and the code that needs the string reports it.
func (j Jinja) renderAll(file *document.Value) {
	file.Walk(isUnrenderedKey, func(v *document.Value) {
		// One error is enough for a budget that is used up.
		if j.budget.isUsedUp() {
			return
		}
		if err := j.renderValue(v, 0); err != nil {
			v.Errorf("%s", err.Error())
		}
	})
}

func isUnrenderedKey(key string) bool {
	return slices.Contains(unrenderedKeys, strings.TrimPrefix(key, "+"))
}

// renderValue renders a scalar that lies inside varDepth lists that came from vars. It fails only over a limit.
func (j Jinja) renderValue(v *document.Value, varDepth int) error {
	if !hasJinja(v.Text()) {
		return nil
	}
	if list := j.loneList(v.Text()); list != nil {
		return j.insertList(v, list, varDepth)
	}

	rendered, err := j.Render(v.Text())
	if isOverLimit(err) {
		return err
	}
	if rendered != v.Text() {
		v.SetText(rendered)
	}
	return nil
}

// insertList replaces v with a rendered copy of a var's list.
func (j Jinja) insertList(v, list *document.Value, varDepth int) (err error) {
	if varDepth >= maxVarDepth {
		return overLimitf("lists in vars refer to each other more than %d levels deep; "+
			"check that none contains itself", maxVarDepth)
	}
	if err := j.budget.spend(list.Size()); err != nil {
		return err
	}
	v.Replace(list)
	v.Walk(isUnrenderedKey, func(item *document.Value) {
		if err == nil {
			err = j.renderValue(item, varDepth+1)
		}
	})
	return err
}

// loneList returns the list that text stands for, if text is one var and nothing else. It returns nil otherwise.
func (j Jinja) loneList(text string) *document.Value {
	if len(text) > maxJinjaBytes {
		return nil
	}
	if m := loneVar.FindStringSubmatch(text); m != nil && j.vars.Get(m[1]).IsList() {
		return j.vars.Get(m[1])
	}
	return nil
}

// unrenderedReason says why Jinja that is left in text could not be rendered, or "" if none is.
func (j Jinja) unrenderedReason(text string) string {
	if !hasJinja(text) {
		return ""
	}
	_, err := j.Render(text)
	cause := cmp.Or(err, errors.New("it is not a plain value"))
	return fmt.Sprintf("only dbt can work out %.200q (%v); use its manifest", text, cause)
}

// unknownReason says why the first of settings that still holds Jinja could not be rendered, or "" if none does.
func (j Jinja) unknownReason(settings ...*document.Value) string {
	if i := slices.IndexFunc(settings, isUnrendered); i >= 0 {
		return j.unrenderedReason(settings[i].Text())
	}
	return ""
}

// ifRendered returns v, or nil if v still holds Jinja. It then warns that the assumed value applies.
func (j Jinja) ifRendered(v *document.Value, assumed string) *document.Value {
	if v.IsScalar() && hasJinja(v.Text()) {
		v.Warnf("%s. Until then it is taken as %s", j.unrenderedReason(v.Text()), assumed)
		return nil
	}
	return v
}

// isEnabled reads an enabled setting. One that is absent, or still holds Jinja, counts as true.
func (j Jinja) isEnabled(setting *document.Value) bool {
	return j.ifRendered(setting, "enabled").Bool(true)
}
