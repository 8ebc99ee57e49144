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
	Name, Type string
	// Home is where the target builds.
	Home contract.Table
	// ReplacesSchema and AppendsSchema say what the project's own generate_schema_name does with a custom schema.
	ReplacesSchema, AppendsSchema bool
	// Env reads a variable for env_var. An error means that it is set, but not to be read.
	Env func(name string) (value string, found bool, err error)
}

// Jinja renders the simple Jinja in strings: var, env_var, target, conditions
// and a few filters. It has no loops and no files, and fails on any name that it doesn't know.
type Jinja struct {
	Target Target
	vars   *document.Value
}

func hasJinja(text string) bool { return strings.Contains(text, "{{") || strings.Contains(text, "{%") }

// repetition would let a few characters ask for gigabytes.
var repetition = regexp.MustCompile(`(?s)\{[{%](?:'[^']*'|"[^"]*"|[^}'"])*\*`)

// Render returns text with its Jinja worked out. ref, source and this are left as calls, to be resolved once every file is read.
func (j Jinja) Render(text string) (string, error) { return j.render(text, nil, 0) }

func (j Jinja) render(text string, extra map[string]any, depth int) (rendered string, err error) {
	if !hasJinja(text) {
		return text, nil
	}
	if len(text) > 64<<10 || depth > 4 || repetition.MatchString(text) {
		return text, errors.New("it is not simple Jinja")
	}
	var cause error
	defer func() {
		if recover() != nil {
			err = errors.New("it is not simple Jinja")
		}
		// The library's own errors can quote values, which may be secret.
		if err != nil {
			rendered, err = text, cmp.Or(cause, errors.New("it uses a macro, or a name that only dbt knows"))
		}
	}()
	lookUp := func(find func(name string) (any, error)) func(*exec.VarArgs) *exec.Value {
		return func(call *exec.VarArgs) *exec.Value {
			value, err := find(call.Args[0].String())
			if fallback := append(call.Args[1:], call.KwArgs["default"])[0]; err == nil && value == nil && fallback != nil {
				return fallback
			}
			if err != nil || value == nil {
				cause = cmp.Or(err, fmt.Errorf("%s is not set", call.Args[0].String()))
				return exec.AsValue(cause)
			}
			return exec.AsValue(value)
		}
	}
	names := map[string]any{
		"target": j.target(), "this": contract.ThisTable, "ref": keepCall("ref"), "source": keepCall(source),
		"var": lookUp(func(name string) (any, error) {
			if v := j.vars.Get(name); v.IsString() {
				return j.render(v.Text(), nil, depth+1)
			}
			return j.vars.Get(name).ToGo(), nil
		}),
		"env_var": lookUp(func(name string) (any, error) {
			if value, found, err := j.Target.Env(name); found || err != nil {
				return value, err
			}
			return nil, nil
		}),
	}
	maps.Copy(names, extra)
	settings := config.New()
	settings.StrictUndefined = true
	template, err := exec.NewTemplate("/text", settings, loaders.MustNewMemoryLoader(map[string]string{"/text": text}), environment())
	if err != nil {
		return "", err
	}
	return template.ExecuteToString(exec.NewContext(names))
}

func (j Jinja) target() map[string]any {
	t := j.Target
	known := map[string]any{
		"name": t.Name, "type": t.Type, "schema": t.Home.Schema.Text, "dataset": t.Home.Schema.Text,
		"database": t.Home.Database.Text, "dbname": t.Home.Database.Text, "project": t.Home.Database.Text,
	}
	maps.DeleteFunc(known, func(_ string, value any) bool { return value == "" })
	return known
}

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
		Context: exec.EmptyContext(), Filters: exec.NewFilterSet(filters), Tests: builtins.Tests,
		ControlStructures: exec.NewControlStructureSet(map[string]parser.ControlStructureParser{"if": condition}),
	}
}

// loneVar is a string that is one var, which may then be a list.
var loneVar = regexp.MustCompile(`^\s*\{\{\s*var\(\s*['"]([^'"]+)['"][^{}|]*\)\s*\}\}\s*$`)

// renderAll renders a file's strings in place. Those that can't be stay as they are, and whatever needs one says so.
func (j Jinja) renderAll(file *document.Value) {
	file.Walk(func(key string) bool {
		return slices.Contains([]string{"description", "vars", "pre-hook", "post-hook", "pre_hook", "post_hook"}, strings.TrimPrefix(key, "+"))
	}, func(v *document.Value) {
		if m := loneVar.FindStringSubmatch(v.Text()); m != nil && j.vars.Get(m[1]).IsList() {
			v.Become(j.vars.Get(m[1]))
		} else if rendered, err := j.Render(v.Text()); err == nil && rendered != v.Text() {
			v.SetText(rendered)
		}
	})
}

// unknowable says why Jinja that is left in text could not be rendered, or "" if none is.
func (j Jinja) unknowable(text string) string {
	if !hasJinja(text) {
		return ""
	}
	_, err := j.Render(text)
	return fmt.Sprintf("only dbt can work out %q (%v); use its manifest", text, cmp.Or(err, errors.New("it is not a plain value")))
}

// known returns v, or nil with a warning if it still holds Jinja.
func (j Jinja) known(v *document.Value, assumed string) *document.Value {
	if v.IsScalar() && hasJinja(v.Text()) {
		v.Warnf("%s. Until then it is taken as %s", j.unknowable(v.Text()), assumed)
		return nil
	}
	return v
}
