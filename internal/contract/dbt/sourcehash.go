package dbt

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// sourceHashes holds digests of the source of models and macros, by id.
// Compiled SQL would not do, as it differs between targets.
type sourceHashes map[string]*sourceHash

type sourceHash struct {
	// own covers the source alone, and calls are the macros that it calls.
	own    string
	calls  []string
	inputs compileInputs
	digest string
	// pendingMacros are the macros that the source calls and that digest doesn't cover yet.
	pendingMacros []string
}

func (h sourceHashes) add(id, code string, macros []string) {
	own := digest(code)
	h[id] = &sourceHash{own: own, calls: macros, inputs: inputsOf(code), digest: own, pendingMacros: macros}
}

// ofMacros returns a digest of some macros and all that they call, and what else they put into the SQL that they write.
// The digest covers dbt's own macros too, since they dispatch to a project's.
func (h sourceHashes) ofMacros(ids []string) (hash string, inputs compileInputs) {
	digests := map[string]string{}
	for queue := slices.Clone(ids); len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if _, seen := digests[id]; seen || h[id] == nil {
			continue
		}
		digests[id] = h[id].own
		if !isOfDBTItself(id) {
			inputs |= h[id].inputs
		}
		queue = append(queue, h[id].calls...)
	}
	// fmt prints a map in the order of its keys.
	return digest(fmt.Sprint(digests)), inputs
}

// isOfDBTItself picks out the macros that change with dbt, and not with the project.
func isOfDBTItself(macroID string) bool { return strings.HasPrefix(macroID, "macro.dbt.") }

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
		if !isOfDBTItself(macro) {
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
