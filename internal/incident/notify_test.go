package incident

import (
	"fmt"
	"testing"
	"time"
)

func TestDecideGivesItsReasonAndChangesNothing(t *testing.T) {
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		event              Event
		after, silencedFor time.Duration
		withheld           bool
		addedRoute         []string
		want               string
	}{
		"quiet": {
			want: "nothing new []",
		},
		"worse": {
			event: Updated,
			want:  "changed [{chat updated}]",
		},
		"worse, with a new route": {
			event:      Updated,
			addedRoute: []string{"pager"},
			want:       "changed [{chat updated} {pager opened}]",
		},
		"worse under a silence": {
			event:       Updated,
			silencedFor: day,
			want:        "silenced []",
		},
		"resolved under a silence": {
			event:       Resolved,
			silencedFor: day,
			addedRoute:  []string{"pager"},
			want:        "changed [{chat resolved}]",
		},
		"news after a silence": {
			withheld: true,
			want:     "silence ended [{chat updated}]",
		},
		"a day later": {
			after: day,
			want:  "reminder due [{chat reminder}]",
		},
		"a new route": {
			addedRoute: []string{"pager"},
			want:       "new destination [{pager opened}]",
		},
	} {
		inc := &Incident{Notified: []string{"chat"}, NotifiedAt: start, Withheld: c.withheld}
		before := fmt.Sprint(*inc)
		decision := Decide(inc, c.event, NotifyInput{
			Now:           start.Add(c.after),
			Destinations:  append([]string{"chat"}, c.addedRoute...),
			RemindEvery:   day,
			SilencedUntil: start.Add(c.silencedFor),
		})

		if got := fmt.Sprintf("%s %v", decision.Reason, decision.Notices); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
		if fmt.Sprint(*inc) != before {
			t.Errorf("%s: Decide changed the incident", name)
		}
	}
}
