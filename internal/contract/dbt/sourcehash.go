package dbt

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
)

// recipes are the source of models and macros, by id. Compiled SQL would not do, as it differs between targets.
type recipes map[string]*recipe

type recipe struct {
	digest string
	// macros are those that digest doesn't cover yet.
	macros []string
}

// of returns a digest that also covers the macros it calls, at any depth.
func (all recipes) of(id string) string {
	r := all[id]
	if r == nil {
		return ""
	}
	macros := r.macros
	r.macros = nil
	for _, macro := range slices.Sorted(slices.Values(macros)) {
		// dbt's own macros change with dbt, and not with the project.
		if !strings.HasPrefix(macro, "macro.dbt.") {
			r.digest = digest(r.digest + all.of(macro))
		}
	}
	return r.digest
}

// digest ignores how lines end.
func digest(code string) string {
	sum := sha256.Sum256([]byte(strings.TrimSpace(strings.ReplaceAll(code, "\r\n", "\n"))))
	return hex.EncodeToString(sum[:8])
}

var sqlComments = regexp.MustCompile(`(?m)^\s*--.*$`)

// testRecipe also ignores comments and spacing, since a changed test is called a breaking change.
func testRecipe(code string) string {
	return digest(strings.Join(strings.Fields(sqlComments.ReplaceAllString(comments.ReplaceAllString(code, ""), "")), " "))
}
