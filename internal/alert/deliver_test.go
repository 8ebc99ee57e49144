package alert_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/contractd/contractd/internal/incident"

	"go.uber.org/zap"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/store"
	"github.com/contractd/contractd/internal/testbed"
)

// post is a courier with a real outbox, on a simulated clock.
type post struct {
	*testing.T
	store    *store.Store
	channels map[string]*alert.Channel
	started  time.Time

	mu  sync.Mutex
	log []string
}

func withPost(t *testing.T, test func(p *post)) {
	synctest.Test(t, func(t *testing.T) {
		s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"))
		testbed.Must(t, err)
		defer func() { _ = s.Close() }()
		test(&post{T: t, store: s, channels: map[string]*alert.Channel{}, started: time.Now()})
	})
}

func (p *post) note(what string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.log = append(p.log, fmt.Sprintf("%s@%d", what, int(time.Since(p.started).Seconds())))
}

// channel notes each attempt, and answers it with the next of errs.
func (p *post) channel(name string, errs ...error) *alert.Channel {
	p.channels[name] = &alert.Channel{Send: func(_ context.Context, m alert.Message) (err error) {
		p.note(m.Incident.Key + ":" + string(m.Event))
		if len(errs) > 0 {
			err, errs = errs[0], errs[1:]
		}
		return err
	}}
	return p.channels[name]
}

func (p *post) queue(channel, subject string, event incident.Event) {
	testbed.Must(p, p.store.Write(p.Context(), func(tx *store.Tx) error {
		return tx.Enqueue(p.Context(), channel, alert.Message{Event: event, At: time.Now(), Incident: &incident.Incident{ID: subject, Subject: incident.Subject{Key: subject}}})
	}))
}

func (p *post) deliverFor(length time.Duration, want string) {
	p.Helper()
	courier := &alert.Dispatcher{Outbox: p.store, Log: zap.NewNop()}
	directory := alert.Directory{Channels: p.channels, Redact: func(s string) string { return strings.ReplaceAll(s, "hush", "[secret]") }}
	for end := time.Now().Add(length); time.Now().Before(end); time.Sleep(time.Second) {
		testbed.Must(p, courier.Dispatch(p.Context(), directory))
	}
	courier.Wait()
	if got := strings.Join(p.log, " "); got != want {
		p.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestRetriesBackOffToAMinuteAndKeepOrder(t *testing.T) {
	withPost(t, func(p *post) {
		down := errors.New("down")
		p.channel("c", down, down, down, down, down, down, down, down)
		p.queue("c", "a", incident.Opened)
		p.queue("c", "a", incident.Resolved)
		p.deliverFor(5*time.Minute, "a:opened@0 a:opened@1 a:opened@3 a:opened@7 a:opened@15 a:opened@31 a:opened@63 a:opened@123 a:opened@183 a:resolved@183")
	})
}

func TestRetryAfterRestsTheWholeChannel(t *testing.T) {
	withPost(t, func(p *post) {
		p.channel("c", &alert.Failure{Err: errors.New("busy"), RetryAfter: 90 * time.Second})
		p.queue("c", "a", incident.Opened)
		p.queue("c", "b", incident.Opened)
		p.deliverFor(2*time.Minute, "a:opened@0 b:opened@90 a:opened@90")
	})
}

func TestADeadChannelDelaysNoOther(t *testing.T) {
	withPost(t, func(p *post) {
		p.channels["dead"] = &alert.Channel{Send: func(ctx context.Context, _ alert.Message) error { <-ctx.Done(); return ctx.Err() }}
		p.channel("live").Pace = 2 * time.Second
		for _, subject := range []string{"a", "b"} {
			p.queue("dead", subject, incident.Opened)
			p.queue("live", subject, incident.Opened)
		}
		p.deliverFor(10*time.Second, "a:opened@0 b:opened@2")
	})
}

func TestWhatCannotBeDeliveredIsVisible(t *testing.T) {
	withPost(t, func(p *post) {
		p.channel("c", &alert.Failure{Err: errors.New("refused hush"), Final: true})
		p.queue("c", "a", incident.Opened)
		p.queue("c", "a", incident.Resolved)
		p.queue("removed", "a", incident.Opened)
		p.deliverFor(5*time.Second, "a:opened@0 a:resolved@0")
		left, err := p.store.Undelivered(p.Context(), 10, 0)
		if err != nil || len(left) != 2 || left[0].State != store.Pending || left[1].State != store.Failed || left[1].Error != "refused [secret]" {
			p.Errorf("got %+v, %v", left, err)
		}
	})
}

func TestAStormIsOneDigestOnlyWhereTheChannelHasOne(t *testing.T) {
	withPost(t, func(p *post) {
		p.channel("chat").Digest = func(_ context.Context, messages []alert.Message) error {
			p.note(fmt.Sprint("digest of ", len(messages)))
			return nil
		}
		for i := range 30 {
			p.queue("chat", fmt.Sprint(i), incident.Opened)
		}
		p.queue("chat", "0", incident.Resolved)
		p.deliverFor(time.Second, "digest of 30@0 0:resolved@0")

		p.log = nil
		p.channel("pager")
		for _, subject := range []string{"a", "b", "c", "d", "e"} {
			p.queue("pager", subject, incident.Opened)
		}
		p.deliverFor(time.Second, "a:opened@1 b:opened@1 c:opened@1 d:opened@1 e:opened@1")
	})
}
