package alert_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/incident"
	"github.com/contractd/contractd/internal/store"
	"github.com/contractd/contractd/internal/testbed"
)

func (f *fixture) queueMessage(channel string, message alert.Message) {
	err := f.store.Write(f.Context(), func(tx *store.Tx) error {
		tx.Enqueue(channel, message)
		return nil
	})
	testbed.Must(f, err)
}

func openedMessage(subject string, severity contract.Severity) alert.Message {
	inc := &incident.Incident{ID: subject, Severity: severity, Subject: incident.Subject{Key: subject}}
	return alert.Message{Event: incident.Opened, At: time.Now(), Incident: inc}
}

func (f *fixture) wantUndelivered(want string) {
	f.Helper()
	left, err := f.store.Undelivered(f.Context(), 100, 0)
	testbed.Must(f, err)
	var got []string
	for _, m := range left {
		got = append(got, m.IncidentID+" "+m.State+" "+m.Error)
	}
	if strings.Join(got, "\n") != want {
		f.Errorf("\n got %q\nwant %q", got, want)
	}
}

func TestANewErrorOvertakesTheRestOfARound(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.channels["c"] = &alert.Channel{Send: func(_ context.Context, m alert.Message) error {
			f.note(m.Incident.Key)
			if m.Incident.Key == "w0" {
				f.queue("c", "error", incident.Opened)
			}
			time.Sleep(300 * time.Millisecond)
			return nil
		}}
		for i := range 4 {
			f.queueMessage("c", openedMessage(fmt.Sprint("w", i), contract.Warn))
		}
		f.deliverFor(time.Second, "w0@0 w1@0 error@0 w2@0 w3@1")
	})
}

func TestMessagesThatAlwaysFailStarveNoOther(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.channels["c"] = &alert.Channel{Send: func(_ context.Context, m alert.Message) error {
			if m.Incident.Key != "warning" {
				return errors.New("no")
			}
			f.note("warning")
			return nil
		}}
		for i := range 4 {
			f.queue("c", fmt.Sprint(i), incident.Opened)
		}
		f.queueMessage("c", openedMessage("warning", contract.Warn))
		f.deliverFor(time.Minute, "warning@15")
	})
}

func TestAReloadEndsTheBackoffButNotRetryAfter(t *testing.T) {
	withFixture(t, func(f *fixture) {
		down := errors.New("down")
		f.channel("broken", down, down, down, down, down, down, down)
		f.channel("busy", &alert.Failure{Err: down, RetryAfter: time.Hour})
		f.queue("broken", "a", incident.Opened)
		f.queue("busy", "b", incident.Opened)

		dispatcher := &alert.Dispatcher{Outbox: f.store, Log: zap.NewNop()}
		dispatch := func() {
			directory := alert.Directory{Channels: f.channels, Redact: strings.Clone}
			testbed.Must(f, dispatcher.Dispatch(f.Context(), directory))
			dispatcher.Wait()
		}
		for range 70 {
			dispatch()
			time.Sleep(time.Second)
		}

		f.log = nil
		f.channels = map[string]*alert.Channel{}
		f.channel("broken")
		f.channel("busy")
		f.queue("broken", "c", incident.Opened)
		f.queue("busy", "d", incident.Opened)
		dispatch()
		if got := strings.Join(f.log, " "); got != "c:opened@70" {
			f.Error(got)
		}
	})
}

func TestABurstIsFollowedByTheChannelsPace(t *testing.T) {
	withFixture(t, func(f *fixture) {
		channel := f.channel("c")
		channel.MinInterval = 10 * time.Second
		channel.Burst = 2
		for _, subject := range []string{"a", "b", "c", "d"} {
			f.queue("c", subject, incident.Opened)
		}
		f.deliverFor(time.Minute, "a:opened@0 b:opened@0 c:opened@10 d:opened@20")
	})
}

func TestMessagesThatAnEditedChannelCannotTake(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.channels["mail"] = &alert.Channel{}
		f.channel("pager").IsPager = true
		f.queue("mail", "a", incident.Opened)
		f.queueMessage("pager", alert.Message{Event: alert.Changed, At: time.Now()})
		f.deliverFor(time.Second, "")
		f.wantUndelivered(" failed the channel is now a pager, which takes only incidents\n" +
			"a pending the channel has no recipients; give it to: [an address]")
	})
}

func TestEachMessageOfAFailedDigestIsJudgedByItsOwnAge(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.channel("c").Digest = func(context.Context, []alert.Message) error { return errors.New("down") }
		for _, subject := range []string{"a", "b", "c", "d"} {
			f.queue("c", subject, incident.Opened)
		}
		old := openedMessage("old", contract.Error)
		old.At = old.At.AddDate(0, 0, -8)
		f.queueMessage("c", old)
		f.deliverFor(time.Second, "")
		f.wantUndelivered("old failed down\nd pending down\nc pending down\nb pending down\na pending down")
	})
}

func TestTheMessagesOfARefusedDigestGoOneByOne(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.channel("c").Digest = func(context.Context, []alert.Message) error {
			return &alert.Failure{Err: errors.New("too large"), Final: true}
		}
		for _, subject := range []string{"a", "b", "c", "d", "e"} {
			f.queue("c", subject, incident.Opened)
		}
		f.deliverFor(2*time.Second, "a:opened@1 b:opened@1 c:opened@1 d:opened@1 e:opened@1")
	})
}
