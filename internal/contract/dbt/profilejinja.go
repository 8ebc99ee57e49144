package dbt

import (
	"errors"
	"os"
	"strings"

	"github.com/nikolalohinski/gonja/v2/builtins"
	"github.com/nikolalohinski/gonja/v2/exec"
)

// RenderProfileValue renders a value of profiles.yml. Unlike a project's Jinja, it may read any environment variable,
// and has the filters and methods that people use to turn a branch's name into a schema.
func RenderProfileValue(text string) (string, error) {
	anyEnv := func(name string) (string, bool, error) {
		value, found := os.LookupEnv(name)
		return value, found, nil
	}
	j := newJinja(Target{Env: anyEnv}, nil, &jinjaBudget{})
	j.extend = addProfileFunctions

	rendered, err := j.Render(text)
	switch {
	case err != nil && strings.Contains(text, "\u00a0"):
		return text, errors.New("it has a no-break space; replace that with an ordinary one")
	case errors.Is(err, errNeedsDbt):
		return text, errors.New("it uses a name, filter or method that contractd doesn't have; " +
			"put the finished value in an environment variable")
	}
	return rendered, err
}

func addProfileFunctions(env *exec.Environment) {
	filters := map[string]exec.FilterFunction{}
	for _, name := range []string{"default", "d", "capitalize", "title", "float", "first", "last", "length"} {
		filter, _ := builtins.Filters.Get(name)
		filters[name] = passingErrorsOn(filter)
	}
	filters["replace"] = passingErrorsOn(func(_ *exec.Evaluator, in *exec.Value, call *exec.VarArgs) *exec.Value {
		replaced, err := replaceText(in.String(), in, call)
		if err != nil {
			return exec.AsValue(err)
		}
		return exec.AsValue(replaced)
	})
	env.Filters.Update(exec.NewFilterSet(filters))

	methods := map[string]exec.Method[string]{"replace": replaceText}
	for _, name := range []string{"lower", "upper", "strip", "split", "startswith", "endswith"} {
		methods[name], _ = builtins.Methods.Str.Get(name)
	}
	env.Methods.Str = exec.NewMethodSet(methods)
}

// passingErrorsOn keeps a filter such as default from hiding an unset variable, which dbt refuses.
func passingErrorsOn(filter exec.FilterFunction) exec.FilterFunction {
	return func(e *exec.Evaluator, in *exec.Value, call *exec.VarArgs) *exec.Value {
		if in.IsError() {
			return in
		}
		return filter(e, in, call)
	}
}

// replaceText is Python's str.replace with a limit on its result, since each call in a chain can multiply the text.
func replaceText(text string, _ *exec.Value, call *exec.VarArgs) (any, error) {
	var old, replacement string
	var count int
	err := call.Take(
		exec.PositionalArgument("old", nil, exec.StringArgument(&old)),
		exec.PositionalArgument("new", nil, exec.StringArgument(&replacement)),
		exec.KeywordArgument("count", exec.AsValue(-1), exec.IntArgument(&count)),
	)
	if err != nil {
		return nil, err
	}
	if len(text)+strings.Count(text, old)*len(replacement) > maxLookupBytes {
		return nil, errNotSimple
	}
	return strings.Replace(text, old, replacement, count), nil
}
