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
}

func hasJinja(text string) bool { return strings.Contains(text, "{{") || strings.Contains(text, "{%") }

const (
	maxTemplateBytes = 64 << 10
	// maxVarDepth limits how deeply one var may refer to another.
	maxVarDepth = 4
)

// repetition matches Jinja's * operator, which would let a few characters ask for gigabytes.
var repetition = regexp.MustCompile(`(?s)\{[{%](?:'[^']*'|"[^"]*"|[^}'"])*\*`)

// Render returns text with its Jinja worked out.
// ref, source and this are left as calls, to be resolved once every file is read.
func (j Jinja) Render(text string) (string, error) { return j.render(text, nil, 0) }

// render is Render with extra names in scope. depth counts the vars that are being rendered around text.
func (j Jinja) render(text string, extra map[string]any, depth int) (rendered string, err error) {
	if !hasJinja(text) {
		return text, nil
	}
	if len(text) > maxTemplateBytes || depth > maxVarDepth || repetition.MatchString(text) {
		return text, errors.New("it is not simple Jinja")
	}

	var lookupErr error
	defer func() {
		panicked := recover() != nil
		if panicked || err != nil {
			rendered = text
			// The library's own errors can quote values, which may be secret.
			err = cmp.Or(lookupErr, errors.New("it uses a macro, or a name that only dbt knows"))
		}
	}()

	findVar := func(name string) (any, error) { return j.findVar(name, depth) }
	names := map[string]any{
		"target":  j.targetFields(),
		"this":    contract.ThisTable,
		"ref":     keepCall("ref"),
		"source":  keepCall(source),
		"var":     lookupFunction(findVar, &lookupErr),
		"env_var": lookupFunction(j.findEnvVar, &lookupErr),
	}
	maps.Copy(names, extra)

	settings := config.New()
	settings.StrictUndefined = true
	loader := loaders.MustNewMemoryLoader(map[string]string{"/text": text})
	template, err := exec.NewTemplate("/text", settings, loader, environment())
	if err != nil {
		return "", err
	}
	return template.ExecuteToString(exec.NewContext(names))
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

func (j Jinja) findVar(name string, depth int) (any, error) {
	v := j.vars.Get(name)
	if v.IsString() {
		return j.render(v.Text(), nil, depth+1)
	}
	return v.ToGo(), nil
}

func (j Jinja) findEnvVar(name string) (any, error) {
	if value, found, err := j.Target.Env(name); found || err != nil {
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

// renderAll renders a file's strings in place. A string that can't be rendered stays as it is,
// and the code that needs the string reports it.
func (j Jinja) renderAll(file *document.Value) {
	skip := func(key string) bool { return slices.Contains(unrenderedKeys, strings.TrimPrefix(key, "+")) }
	file.Walk(skip, func(v *document.Value) {
		if m := loneVar.FindStringSubmatch(v.Text()); m != nil && j.vars.Get(m[1]).IsList() {
			v.Replace(j.vars.Get(m[1]))
		} else if rendered, err := j.Render(v.Text()); err == nil && rendered != v.Text() {
			v.SetText(rendered)
		}
	})
}

// unrenderedReason says why Jinja that is left in text could not be rendered, or "" if none is.
func (j Jinja) unrenderedReason(text string) string {
	if !hasJinja(text) {
		return ""
	}
	_, err := j.Render(text)
	cause := cmp.Or(err, errors.New("it is not a plain value"))
	return fmt.Sprintf("only dbt can work out %q (%v); use its manifest", text, cause)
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
