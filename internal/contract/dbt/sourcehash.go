package dbt

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
)

// sourceHashes holds digests of the source of models and macros, by id.
// Compiled SQL would not do, as it differs between targets.
type sourceHashes map[string]*sourceHash

type sourceHash struct {
	digest string
	// pendingMacros are the macros that the source calls and that digest doesn't cover yet.
	pendingMacros []string
}

func (h sourceHashes) add(id, code string, macros []string) {
	h[id] = &sourceHash{digest: digest(code), pendingMacros: macros}
}

// withMacros returns a digest of an item's source and of the macros that it calls, at any depth.
// It returns "" for an unknown id.
func (h sourceHashes) withMacros(id string) string {
	item := h[id]
	if item == nil {
		return ""
	}

	// Clearing the list first ends the recursion when macros call each other.
	macros := item.pendingMacros
	item.pendingMacros = nil
	for _, macro := range slices.Sorted(slices.Values(macros)) {
		// dbt's own macros change with dbt, and not with the project.
		if !strings.HasPrefix(macro, "macro.dbt.") {
			item.digest = digest(item.digest + h.withMacros(macro))
		}
	}
	return item.digest
}

// digest ignores how lines end.
func digest(code string) string {
	sum := sha256.Sum256([]byte(strings.TrimSpace(strings.ReplaceAll(code, "\r\n", "\n"))))
	return hex.EncodeToString(sum[:8])
}

var sqlComments = regexp.MustCompile(`(?m)^\s*--.*$`)

// testSourceHash is a digest that also ignores comments and spacing, since a changed test counts as a breaking change.
func testSourceHash(code string) string {
	code = jinjaComments.ReplaceAllString(code, "")
	code = sqlComments.ReplaceAllString(code, "")
	return digest(strings.Join(strings.Fields(code), " "))
}
