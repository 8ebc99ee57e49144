package channel

import (
	"testing"
	"time"
)

func TestTeamsKeepsToAWorkflowsLimit(t *testing.T) {
	const maxPosts = 25
	const period = 5 * time.Minute

	channel := configured(t, Teams, "url: http://localhost/a")
	if posts := channel.Burst + int(period/channel.MinInterval); posts > maxPosts {
		t.Errorf("it can post %d cards in %s", posts, period)
	}
}
