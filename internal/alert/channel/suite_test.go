package channel

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/contractd/contractd/internal/incident"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/diff"
	"github.com/contractd/contractd/internal/testbed"
)

// secret is in every channel's settings, and must be in no error.
const secret = "s3cr3t-token-0123456789abcdefghi"

// service is a local stand-in for a receiver, or the real one. It refuses what the real one would.
type service struct {
	// entry returns the channel's config for a server at address.
	entry   func(address string) string
	address string
	// shown returns all that a reader would see, and open whether a pager's alert is firing.
	shown func() string
	open  func() bool
}

// inbox collects what a stand-in would show.
type inbox struct {
	mu   sync.Mutex
	text strings.Builder
}

func (i *inbox) add(text string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.text.WriteString(text + "\n")
}

func (i *inbox) String() string {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.text.String()
}

func configured(t *testing.T, configure alert.Configure, entry string) *alert.Channel {
	t.Helper()
	problems := &problem.List{}
	v, _ := document.ParseYAML("c.yaml", []byte(entry), problems)
	channel := configure(alert.Settings{Value: v, Secret: func(string) {}})
	v.RejectUnknown()
	testbed.Must(t, problems.Err())
	return channel
}

func finding(description, message, query string) incident.Finding {
	return incident.Finding{Since: time.Date(2026, 1, 1, 9, 30, 0, 0, time.UTC), Result: checks.Result{
		Summary: checks.Summary{Contract: "orders", Description: description}, Status: checks.StatusFail, Evidence: checks.Evidence{Message: message, Query: query},
	}}
}

func opened() alert.Message {
	return alert.Message{ID: "msg_1", Event: incident.Opened, At: time.Now(), Incident: &incident.Incident{
		ID: "inc1", URL: "http://127.0.0.1:8080/incidents/inc1", Severity: contract.Error, OpenedAt: time.Now().Add(-time.Minute), OpenedFor: "sales",
		Subject: incident.Subject{
			Key: "k", Contract: "orders", Warehouse: "analytics", Table: "marts.orders", Owners: []string{"sales", "ann@example.com"},
			Downstream: []contract.Consumer{{Name: "line_refunds", Kind: "model"}, {Name: "revenue_board", Kind: "dashboard"}},
		},
		Checks: []incident.Finding{finding("unique (order_id)", "12 surplus rows", "SELECT k FROM t WHERE n > 1")},
	}}
}

// trial is one channel with a service of its own.
type trial struct {
	*testing.T
	service
	configure alert.Configure
	channel   *alert.Channel
}

func (tr trial) send(m alert.Message, wantShown ...string) {
	tr.Helper()
	testbed.Must(tr, tr.channel.Send(tr.Context(), m))
	tr.wantShown(wantShown...)
}

func (tr trial) wantShown(texts ...string) {
	tr.Helper()
	for _, text := range texts {
		if shown := tr.shown(); !strings.Contains(shown, text) {
			tr.Errorf("%q is not in what the reader sees:\n%.2000s", text, shown)
		}
	}
}

// TestChannels is the one suite that every channel passes.
func TestChannels(t *testing.T) {
	for name, kind := range map[string]struct {
		configure alert.Configure
		start     func(t *testing.T) service
		digests   bool
	}{
		"slack": {Slack, startSlack, true}, "teams": {Teams, startTeams, true}, "email": {Email, startSMTP, true},
		"pagerduty": {PagerDuty, startPagerDuty, false}, "alertmanager": {Alertmanager, startAlertmanager, false}, "webhook": {Webhook, startWebhook, false},
	} {
		for what, test := range map[string]func(trial){
			"life of an incident": testLife, "text stays text": testHostileText, "too much to say": testHugeMessage, "down": testDown, "audits and changes": testNews,
			"storm": func(tr trial) { testStorm(tr, kind.digests) },
		} {
			t.Run(name+"/"+what, func(t *testing.T) {
				s := kind.start(t)
				test(trial{t, s, kind.configure, configured(t, kind.configure, s.entry(s.address))})
			})
		}
	}
}

func testLife(tr trial) {
	m := opened()
	tr.send(m, "orders", "unique (order_id)", "12 surplus rows", "2026-01-01", "09:30", "ann@example.com", "line_refunds", "revenue_board", "SELECT k FROM t WHERE n > 1", "http://127.0.0.1:8080/incidents/inc1")
	if tr.channel.IsPager != (tr.open != nil) || tr.open != nil && !tr.open() {
		tr.Fatal("a pager, and only a pager, holds an open alert")
	}
	m.Event, m.Incident.Resolution = incident.Resolved, "every check passes again"
	if tr.open == nil {
		tr.send(m, "every check passes again")
	} else if tr.send(m); tr.open() {
		tr.Error("it is still firing")
	}
}

func testHostileText(tr trial) {
	const hostile = "<!channel> *a* [b](http://evil.example) & <at>c</at>"
	m := opened()
	m.Incident.Contract, m.Incident.Owners = hostile+"\r\nBcc: spy@example.com", []string{hostile}
	m.Incident.Checks = []incident.Finding{finding(hostile, "said "+hostile, "SELECT '```' "+hostile)}
	tr.send(m, "said "+hostile)
}

func testHugeMessage(tr trial) {
	m := opened()
	long := strings.Repeat("'<é&>', ", 50_000)
	m.Incident.Checks, m.Incident.Contract = nil, long
	for i := range 400 {
		m.Incident.Checks = append(m.Incident.Checks, finding(fmt.Sprint("check ", i, long), long, long[:2400+i]))
		m.Incident.Downstream = append(m.Incident.Downstream, contract.Consumer{Name: long, Owners: []string{long}})
		m.Incident.Owners = append(m.Incident.Owners, long)
	}
	tr.send(m, "check 0", "more checks left out", "(cut)")
}

func testDown(tr trial) {
	err := configured(tr.T, tr.configure, tr.entry(testbed.FreeAddress(tr))).Send(tr.Context(), opened())
	if failure, known := errors.AsType[*alert.Failure](err); err == nil || known && failure.Final || strings.Contains(err.Error(), secret) {
		tr.Errorf("want an error that is retried and holds no secret, got %v", err)
	}
}

func testNews(tr trial) {
	if tr.channel.IsPager {
		// The config refuses this, which a script test shows.
		if tr.open() {
			tr.Error("an alert is open before anything was sent")
		}
		return
	}
	tr.send(alert.Message{ID: "msg_1", Event: alert.Audited, Audit: &alert.Audit{Name: "weekly", RunID: "run1", Contracts: 3, Counts: checks.Tally{checks.StatusPass: 41}}}, "weekly", "41", "run1")
	gone := diff.Change{Contract: "orders", Column: "amount", Detail: "is gone <!channel>", Affected: slices.Repeat([]diff.Affected{{Consumer: contract.Consumer{Name: "line_refunds"}}}, 500)}
	tr.send(alert.Message{ID: "msg_1", Event: alert.Changed, Changes: slices.Repeat([]diff.Change{gone}, 300)}, "is gone <!channel>", "line_refunds")
}

func testStorm(tr trial, digests bool) {
	if (tr.channel.Digest != nil) != digests {
		tr.Fatalf("digests are for chat and mail only")
	}
	var storm []alert.Message
	for i := range 600 {
		storm = append(storm, opened())
		storm[i].Incident.Contract = fmt.Sprint("table_", i, strings.Repeat("&", 200))
	}
	if digests {
		testbed.Must(tr, tr.channel.Digest(tr.Context(), storm))
		tr.wantShown("600 incidents at once", "table_0")
	}
}
