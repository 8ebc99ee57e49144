package problem

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Closest returns the choice that word is most likely a misspelling of, or "" if none is close.
func Closest(word string, choices []string) string {
	const maxEdits = 3
	best := ""
	maxDistance := min(maxEdits, 1+len(word)/5)
	length := utf8.RuneCountInString(word)
	for _, choice := range choices {
		// Comparing takes quadratic time, and a word that is this much longer can't be close.
		if length > utf8.RuneCountInString(choice)+maxEdits {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(choice))
		if distance <= maxDistance || isTransposition(word, choice) {
			best = choice
			maxDistance = distance - 1
		}
	}
	return best
}

// isTransposition catches "tpye" for "type", which is two edits but one typing mistake.
func isTransposition(word, choice string) bool {
	for i := 0; i+1 < len(word); i++ {
		swapped := word[:i] + word[i+1:i+2] + word[i:i+1] + word[i+2:]
		if strings.EqualFold(swapped, choice) {
			return true
		}
	}
	return false
}

// Hint is the remedy for an unknown word: the likely intent, or else the choices.
func Hint(word string, choices []string) string {
	const maxListed = 20
	closest := Closest(word, choices)
	switch {
	case closest != "":
		return fmt.Sprintf("(did you mean %q?)", closest)
	case len(choices) == 0:
		return "(none is defined)"
	case len(choices) > maxListed:
		return "(check the spelling)"
	}
	return "(use one of: " + strings.Join(choices, ", ") + ")"
}
