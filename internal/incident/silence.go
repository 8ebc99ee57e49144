package incident

import (
	"slices"
	"time"

	"github.com/contractd/contractd/internal/config/selector"
)

// Silence holds back messages for a time. Incidents still open and resolve while it lasts.
type Silence struct {
	ID string `json:"id"`
	// A silence covers the subjects that Select matches, and those whose key is in Keys.
	Select    []string  `json:"select"`
	Keys      []string  `json:"keys,omitempty"`
	About     string    `json:"about"`
	CreatedAt time.Time `json:"created_at"`
	Until     time.Time `json:"until"`
	By        string    `json:"by"`
	Comment   string    `json:"comment"`
}

// Covers reports whether the silence applies to a subject.
func (s Silence) Covers(subject Subject) bool {
	if slices.Contains(s.Keys, subject.Key) {
		return true
	}
	selection, err := selector.Parse(s.Select...)
	return err == nil && len(selection) > 0 && selection.Matches(subject.selectable())
}

// SilencedUntil returns when the last of the silences that cover a subject ends. It is zero if none does.
func SilencedUntil(silences []Silence, subject Subject) time.Time {
	var until time.Time
	for _, silence := range silences {
		if silence.Until.After(until) && silence.Covers(subject) {
			until = silence.Until
		}
	}
	return until
}
