package contract

import (
	"regexp"
	"slices"
	"strings"
)

var personalWord = regexp.MustCompile(
	`(?i)(^|[^a-z])(pii|phi|pci|personal|sensitive|confidential|restricted|classified|secret|gdpr)($|[^a-z])`,
)

// SaysPersonal reports whether any of some tags or keys marks data that must not be sampled.
func SaysPersonal(words ...string) bool { return slices.ContainsFunc(words, personalWord.MatchString) }

// Classified reports whether a classification keeps data from being sampled. Any but public does.
func Classified(classification string) bool {
	return !slices.Contains([]string{"", "public", "none", "unclassified"}, strings.ToLower(classification))
}
