package alert

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/contractd/contractd/internal/incident"

	"go.uber.org/zap"
)

// Delivery's pace.
const (
	sendTimeout     = 20 * time.Second
	firstRetry      = time.Second
	slowestRetry    = time.Minute
	longestRetryAsk = time.Hour
	giveUpAfter     = 7 * 24 * time.Hour
	// stormSize is how many waiting messages make a digest.
	stormSize = 5
	// repeatResolved is how long a refresh still mentions a resolved incident.
	repeatResolved = 5 * time.Minute
)

// QueuedMessage is a message in the outbox.
type QueuedMessage struct {
	Message
	Attempts int
}

// Outbox holds messages until they are sent.
type Outbox interface {
	// Waiting lists the channels that have messages due at now.
	Waiting(ctx context.Context, now time.Time) ([]string, error)
	// Claim takes a channel's next due message, or all those about incidents if
	// there are storm or more, and keeps other senders off them until the given
	// time. It never takes one before the earlier ones about its subject are settled.
	Claim(ctx context.Context, channel string, storm int, now, until time.Time) ([]QueuedMessage, error)
	// RecordAttempt records an attempt to send envelopes.
	RecordAttempt(ctx context.Context, envelopes []QueuedMessage, attempt Attempt) error
	// Current returns the incidents that are open, or were resolved after since.
	Current(ctx context.Context, since time.Time) ([]*incident.Incident, error)
}

// Attempt is how sending went.
type Attempt struct {
	At time.Time
	// Error is empty if the message was delivered.
	Error string
	// RetryAt is zero if there will be no other attempt.
	RetryAt time.Time
}

// Directory is the channels of one config.
type Directory struct {
	Channels map[string]*Channel
	// Mailer sends to the destinations that are e-mail addresses.
	Mailer *Channel
	// Redact removes secrets from errors.
	Redact func(string) string
}

// Find returns the channel for a destination, or nil.
func (d Directory) Find(destination string) *Channel {
	if channel := d.Channels[destination]; channel != nil || d.Mailer == nil || !incident.IsAddress(destination) {
		return channel
	}
	return d.Mailer.Mail(destination)
}

// Dispatcher delivers the outbox at least once. Each channel has a goroutine of its own, so a dead one delays no other.
type Dispatcher struct {
	Outbox Outbox
	Log    *zap.Logger
	// Site, if set, returns the address of the pages, or "".
	Site func() string
	// Attempted, if set, is told of each attempt.
	Attempted func(channel string, attempt Attempt)

	wg    sync.WaitGroup
	mu    sync.Mutex
	lanes map[string]*lane
}

// lane is the state of one channel. Failures rest the whole channel, so a long queue doesn't hammer a sick receiver.
type lane struct {
	name      string
	busy      bool
	failures  int
	restUntil time.Time
	refreshAt time.Time
}

// Dispatch starts work on each idle channel that has some, and returns at once.
func (c *Dispatcher) Dispatch(ctx context.Context, directory Directory) error {
	waiting, err := c.Outbox.Waiting(ctx, time.Now())
	for _, name := range waiting {
		c.start(name, func(l *lane) bool { return !time.Now().Before(l.restUntil) }, func(l *lane) {
			for ctx.Err() == nil && c.sendNext(ctx, directory, l) {
			}
		})
	}
	for name, channel := range directory.Channels {
		if channel.Refresh != nil {
			// In the channel's lane, so that a refresh can't overtake a resolution.
			c.start(name, func(l *lane) bool { return !time.Now().Before(l.refreshAt) }, func(l *lane) { c.refresh(ctx, directory, l) })
		}
	}
	return err
}

func (c *Dispatcher) start(name string, ready func(*lane) bool, work func(*lane)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lanes == nil {
		c.lanes = map[string]*lane{}
	}
	if c.lanes[name] == nil {
		c.lanes[name] = &lane{name: name}
	}
	l := c.lanes[name]
	if l.busy || !ready(l) {
		return
	}
	l.busy = true
	c.wg.Go(func() {
		work(l)
		c.mu.Lock()
		defer c.mu.Unlock()
		l.busy = false
	})
}

// Wait returns once nothing is being sent.
func (c *Dispatcher) Wait() { c.wg.Wait() }

func (c *Dispatcher) refresh(ctx context.Context, directory Directory, l *lane) {
	channel := directory.Channels[l.name]
	l.refreshAt = time.Now().Add(channel.RefreshEvery)
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	incidents, err := c.Outbox.Current(ctx, time.Now().Add(-repeatResolved))
	incidents = slices.DeleteFunc(incidents, func(i *incident.Incident) bool { return !slices.Contains(i.Notified, l.name) })
	if len(incidents) > 0 {
		for _, inc := range incidents {
			c.link(inc)
		}
		err = channel.Refresh(ctx, incidents)
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		c.Log.Warn("cannot refresh alerts", zap.String("channel", l.name), zap.String("error", directory.Redact(err.Error())))
	}
}

// sendNext makes one attempt, and reports whether to go straight on to another.
func (c *Dispatcher) sendNext(ctx context.Context, directory Directory, l *lane) bool {
	channel, storm, now := directory.Find(l.name), 0, time.Now()
	if channel != nil && channel.Digest != nil {
		storm = stormSize
	}
	envelopes, err := c.Outbox.Claim(ctx, l.name, storm, now, now.Add(sendTimeout+5*time.Second))
	if err != nil && ctx.Err() == nil {
		c.Log.Error("cannot read the outbox", zap.Error(err))
	}
	if len(envelopes) == 0 {
		return false
	}
	for _, envelope := range envelopes {
		c.link(envelope.Incident)
	}
	attempt := l.judge(envelopes[len(envelopes)-1], send(ctx, channel, envelopes), directory.Redact)
	c.report(l.name, envelopes, attempt)
	if attempt.Error == "" && channel.Pace > 0 {
		l.restUntil = attempt.At.Add(channel.Pace)
	}

	// Even at shutdown, note a delivery, or the next start would repeat it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if err := c.Outbox.RecordAttempt(ctx, envelopes, attempt); err != nil {
		c.Log.Error("cannot update the outbox", zap.Error(err))
		return false
	}
	return !time.Now().Before(l.restUntil)
}

func (c *Dispatcher) link(inc *incident.Incident) {
	if inc != nil && c.Site != nil && c.Site() != "" {
		inc.URL = c.Site() + "/incidents/" + inc.ID
	}
}

func send(ctx context.Context, channel *Channel, envelopes []QueuedMessage) error {
	if channel == nil {
		return errors.New("the config has no such channel")
	}
	// A shutdown leaves a send a moment to finish, which saves a duplicate.
	sending, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(2*time.Second, cancel) })()
	if len(envelopes) == 1 {
		return channel.Send(sending, envelopes[0].Message)
	}
	messages := make([]Message, len(envelopes))
	for i, envelope := range envelopes {
		messages[i] = envelope.Message
	}
	return channel.Digest(sending, messages)
}

func (l *lane) judge(envelope QueuedMessage, err error, redact func(string) string) Attempt {
	attempt := Attempt{At: time.Now()}
	if err == nil {
		l.failures = 0
		return attempt
	}
	attempt.Error = Cut(redact(err.Error()), 500)
	failure, known := errors.AsType[*Failure](err)
	if known && failure.Final || attempt.At.Sub(envelope.At) > giveUpAfter {
		return attempt
	}
	asked := time.Duration(0)
	if known {
		asked = min(failure.RetryAfter, longestRetryAsk)
	}
	attempt.RetryAt = attempt.At.Add(max(asked, backoff(envelope.Attempts)))
	l.restUntil = attempt.At.Add(max(asked, backoff(l.failures)))
	l.failures++
	return attempt
}

// backoff is the wait after a number of earlier failures: 1s, 2s, 4s and so on, up to a minute.
func backoff(failures int) time.Duration { return min(firstRetry<<min(failures, 10), slowestRetry) }

func (c *Dispatcher) report(channel string, envelopes []QueuedMessage, attempt Attempt) {
	if c.Attempted != nil {
		c.Attempted(channel, attempt)
	}
	log := c.Log.With(zap.String("channel", channel), zap.String("event", string(envelopes[0].Event)), zap.String("message", envelopes[0].ID))
	if len(envelopes) > 1 {
		log = log.With(zap.Int("digest_of", len(envelopes)))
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
