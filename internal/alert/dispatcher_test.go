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

	"go.uber.org/zap"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/incident"
	"github.com/contractd/contractd/internal/store"
	"github.com/contractd/contractd/internal/testbed"
)

// fixture has a real outbox and fake channels, on a simulated clock.
type fixture struct {
	*testing.T
	store    *store.Store
	channels map[string]*alert.Channel
	started  time.Time

	mu  sync.Mutex
	log []string
}

func withFixture(t *testing.T, test func(f *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"))
		testbed.Must(t, err)
		defer func() { _ = s.Close() }()
		test(&fixture{T: t, store: s, channels: map[string]*alert.Channel{}, started: time.Now()})
	})
}

// note logs an entry as what@seconds.
func (f *fixture) note(what string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.log = append(f.log, fmt.Sprintf("%s@%d", what, int(time.Since(f.started).Seconds())))
}

// channel adds a channel that notes each attempt, and answers with the next of errs, or succeeds if none is left.
func (f *fixture) channel(name string, errs ...error) *alert.Channel {
	f.channels[name] = &alert.Channel{Send: func(_ context.Context, m alert.Message) (err error) {
		f.note(m.Incident.Key + ":" + string(m.Event))
		if len(errs) > 0 {
			err = errs[0]
			errs = errs[1:]
		}
		return err
	}}
	return f.channels[name]
}

func (f *fixture) queue(channel, subject string, event incident.Event) {
	message := alert.Message{
		Event:    event,
		At:       time.Now(),
		Incident: &incident.Incident{ID: subject, Subject: incident.Subject{Key: subject}},
	}
	err := f.store.Write(f.Context(), func(tx *store.Tx) error {
		tx.Enqueue(channel, message)
		return nil
	})
	testbed.Must(f, err)
}

// deliverFor dispatches once a second for a length of time, and then compares the log with want.
func (f *fixture) deliverFor(length time.Duration, want string) {
	f.Helper()
	dispatcher := &alert.Dispatcher{Outbox: f.store, Log: zap.NewNop()}
	directory := alert.Directory{
		Channels: f.channels,
		Redact:   strings.NewReplacer("hush", "[secret]").Replace,
	}

	for end := time.Now().Add(length); time.Now().Before(end); time.Sleep(time.Second) {
		testbed.Must(f, dispatcher.Dispatch(f.Context(), directory))
	}
	dispatcher.Wait()
	if got := strings.Join(f.log, " "); got != want {
		f.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestRetriesBackOffToAMinuteAndKeepOrder(t *testing.T) {
	withFixture(t, func(f *fixture) {
		down := errors.New("down")
		f.channel("c", down, down, down, down, down, down, down, down)
		f.queue("c", "a", incident.Opened)
		f.queue("c", "a", incident.Resolved)
		f.deliverFor(5*time.Minute, "a:opened@0 a:opened@1 a:opened@3 a:opened@7 a:opened@15 "+
			"a:opened@31 a:opened@63 a:opened@123 a:opened@183 a:resolved@183")
	})
}

func TestRetryAfterPausesTheWholeChannel(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.channel("c", &alert.Failure{Err: errors.New("busy"), RetryAfter: 90 * time.Second})
		f.queue("c", "a", incident.Opened)
		f.queue("c", "b", incident.Opened)
		f.deliverFor(2*time.Minute, "a:opened@0 b:opened@90 a:opened@90")
	})
}

func TestADeadChannelDelaysNoOther(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.channels["dead"] = &alert.Channel{Send: func(ctx context.Context, _ alert.Message) error {
			<-ctx.Done()
			return ctx.Err()
		}}
		f.channel("live").MinInterval = 2 * time.Second
		for _, subject := range []string{"a", "b"} {
			f.queue("dead", subject, incident.Opened)
			f.queue("live", subject, incident.Opened)
		}
		f.deliverFor(10*time.Second, "a:opened@0 b:opened@2")
	})
}

func TestWhatCannotBeDeliveredIsVisible(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.channel("c", &alert.Failure{Err: errors.New("refused hush"), Final: true})
		f.queue("c", "a", incident.Opened)
		f.queue("c", "a", incident.Resolved)
		f.queue("removed", "a", incident.Opened)
		f.deliverFor(5*time.Second, "a:opened@0 a:resolved@0")

		left, err := f.store.Undelivered(f.Context(), 10, 0)
		if err != nil || len(left) != 2 {
			f.Fatalf("got %+v, %v", left, err)
		}
		if left[0].State != store.Pending {
			f.Errorf("the message to the removed channel: got %+v", left[0])
		}
		if left[1].State != store.Failed || left[1].Error != "refused [secret]" {
			f.Errorf("the refused message: got %+v", left[1])
		}
	})
}

func TestManyMessagesAreOneDigestOnlyWhereTheChannelHasOne(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.channel("chat").Digest = func(_ context.Context, messages []alert.Message) error {
			f.note(fmt.Sprint("digest of ", len(messages)))
			return nil
		}
		for i := range 30 {
			f.queue("chat", fmt.Sprint(i), incident.Opened)
		}
		f.queue("chat", "0", incident.Resolved)
		f.deliverFor(time.Second, "digest of 30@0 0:resolved@0")

		f.log = nil
		f.channel("pager")
		for _, subject := range []string{"a", "b", "c", "d", "e"} {
			f.queue("pager", subject, incident.Opened)
		}
		f.deliverFor(time.Second, "a:opened@1 b:opened@1 c:opened@1 d:opened@1 e:opened@1")
	})
}
