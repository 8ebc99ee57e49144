package checks

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/contract"
)

func TestEveryContractKindHasAKind(t *testing.T) {
	names := declaredKinds(t)
	if !slices.Contains(names, contract.NotNull) {
		t.Fatalf("the constants of contract.Kind were not found; got %q", names)
	}
	for _, name := range names {
		if got := kindOf(name).name; got != name {
			t.Errorf("kindOf(%q) is the kind %q; add a kind_%[1]s.go and a case in kindOf", name, got)
		}
	}
}

// declaredKinds reads the constants of type Kind from package contract's source, so that a new one can't be missed.
func declaredKinds(t *testing.T) []contract.Kind {
	t.Helper()
	paths, err := filepath.Glob("../contract/*.go")
	if err != nil {
		t.Fatal(err)
	}

	var names []contract.Kind
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok || fmt.Sprint(spec.Type) != "Kind" {
				continue
			}
			for _, value := range spec.Values {
				if literal, ok := value.(*ast.BasicLit); ok {
					names = append(names, contract.Kind(strings.Trim(literal.Value, `"`)))
				}
			}
		}
	}
	return names
}
