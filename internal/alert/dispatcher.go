package alert

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/contractd/contractd/internal/incident"
)

const (
	sendTimeout = 20 * time.Second
	// recordTimeout bounds the write that follows a send.
	recordTimeout = 5 * time.Second
	// shutdownGrace is how long a shutdown lets a send go on, since finishing it saves a duplicate.
	shutdownGrace = 2 * time.Second
	// minDigestSize is how many waiting messages make a digest.
	minDigestSize = 5
	// repeatResolvedFor is how long a refresh still mentions a resolved incident.
	repeatResolvedFor = 5 * time.Minute
)

// Dispatcher delivers each message in the outbox at least once.
// Each channel has a goroutine of its own, so a dead channel delays no other.
type Dispatcher struct {
	Outbox Outbox
	Log    *zap.Logger
	// Site, if set, returns the address of the web pages, or "" if they have none.
	Site func() string
	// Attempted, if set, is called after each attempt.
	Attempted func(channel string, attempt Attempt)

	wg     sync.WaitGroup
	mu     sync.Mutex
	states map[string]*channelState
}

// Dispatch starts work on each idle channel that has some, and returns at once.
func (d *Dispatcher) Dispatch(ctx context.Context, directory Directory) error {
	waiting, err := d.Outbox.Waiting(ctx, time.Now())
	for _, name := range waiting {
		d.startIfIdle(name, (*channelState).maySend, func(state *channelState) { d.sendAll(ctx, directory, state) })
	}

	// A refresh occupies the channel as a send does, so that it can't overtake a resolution.
	refresh := func(state *channelState) { d.refresh(ctx, directory, state) }
	for name, channel := range directory.Channels {
		if channel.Refresh != nil {
			d.startIfIdle(name, (*channelState).refreshIsDue, refresh)
		}
	}
	return err
}

// Wait returns once nothing is being sent.
func (d *Dispatcher) Wait() { d.wg.Wait() }

// startIfIdle runs work in a goroutine, unless the named channel is busy or not ready.
func (d *Dispatcher) startIfIdle(name string, ready func(*channelState) bool, work func(*channelState)) {
	d.mu.Lock()
	defer d.mu.Unlock()

	if d.states == nil {
		d.states = map[string]*channelState{}
	}
	if d.states[name] == nil {
		d.states[name] = &channelState{name: name}
	}
	state := d.states[name]
	if state.busy || !ready(state) {
		return
	}

	state.busy = true
	d.wg.Go(func() {
		work(state)

		d.mu.Lock()
		defer d.mu.Unlock()
		state.busy = false
	})
}

// refresh repeats the current incidents that the channel has been told of.
func (d *Dispatcher) refresh(ctx context.Context, directory Directory, state *channelState) {
	channel := directory.Channels[state.name]
	state.refreshAt = time.Now().Add(channel.RefreshEvery)
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()

	incidents, err := d.Outbox.RecentIncidents(ctx, time.Now().Add(-repeatResolvedFor))
	incidents = slices.DeleteFunc(incidents, func(inc *incident.Incident) bool {
		return !slices.Contains(inc.Notified, state.name)
	})
	if len(incidents) > 0 {
		for _, inc := range incidents {
			d.setURL(inc)
		}
		err = channel.Refresh(ctx, incidents)
	}

	if err != nil && !errors.Is(err, context.Canceled) {
		reason := directory.Redact(err.Error())
		d.Log.Warn("cannot refresh alerts", zap.String("channel", state.name), zap.String("error", reason))
	}
}

// sendAll sends until the channel has nothing due or must pause.
func (d *Dispatcher) sendAll(ctx context.Context, directory Directory, state *channelState) {
	for ctx.Err() == nil {
		more := d.sendNext(ctx, directory, state)
		if !more {
			return
		}
	}
}

// sendNext makes one attempt, and reports whether to go straight on to another.
func (d *Dispatcher) sendNext(ctx context.Context, directory Directory, state *channelState) bool {
	channel := directory.Find(state.name)
	minDigest := 0
	if channel != nil && channel.Digest != nil {
		minDigest = minDigestSize
	}

	now := time.Now()
	messages, err := d.Outbox.Claim(ctx, state.name, minDigest, now, now.Add(sendTimeout+recordTimeout))
	if err != nil && ctx.Err() == nil {
		d.Log.Error("cannot read the outbox", zap.Error(err))
	}
	if len(messages) == 0 {
		return false
	}
	for _, message := range messages {
		d.setURL(message.Incident)
	}

	sendErr := send(ctx, channel, messages)
	attempt := state.afterSend(messages[len(messages)-1], sendErr, directory.Redact)
	d.report(state.name, messages, attempt)
	if attempt.Error == "" && channel.MinInterval > 0 {
		state.pausedUntil = attempt.At.Add(channel.MinInterval)
	}

	// Record a delivery even at shutdown, or the next start would repeat it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	if err := d.Outbox.RecordAttempt(ctx, messages, attempt); err != nil {
		d.Log.Error("cannot update the outbox", zap.Error(err))
		return false
	}
	return state.maySend()
}

// setURL links an incident, which may be nil, to its web page.
func (d *Dispatcher) setURL(inc *incident.Incident) {
	if inc != nil && d.Site != nil && d.Site() != "" {
		inc.URL = d.Site() + "/incidents/" + inc.ID
	}
}

// send sends one message as it is, or several as a digest.
func send(ctx context.Context, channel *Channel, queued []QueuedMessage) error {
	if channel == nil {
		return errors.New("the config has no such channel")
	}

	sendCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendTimeout)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(shutdownGrace, cancel) })
	defer stop()

	if len(queued) == 1 {
		return channel.Send(sendCtx, queued[0].Message)
	}
	messages := make([]Message, len(queued))
	for i := range queued {
		messages[i] = queued[i].Message
	}
	return channel.Digest(sendCtx, messages)
}

func (d *Dispatcher) report(channel string, messages []QueuedMessage, attempt Attempt) {
	if d.Attempted != nil {
		d.Attempted(channel, attempt)
	}

	log := d.Log.With(
		zap.String("channel", channel),
		zap.String("event", string(messages[0].Event)),
		zap.String("message", messages[0].ID),
	)
	if len(messages) > 1 {
		log = log.With(zap.Int("digest_of", len(messages)))
	}

	switch {
	case attempt.Error == "":
		log.Info("alert delivered")
	case attempt.RetryAt.IsZero():
		log.Error("alert cannot be delivered", zap.String("error", attempt.Error))
	default:
		log.Warn("alert not delivered yet", zap.String("error", attempt.Error), zap.Time("retry_at", attempt.RetryAt))
	}
}
