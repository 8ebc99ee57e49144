package alert

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"
)

// Delivery's pace.
const (
	sendTimeout     = 20 * time.Second
	firstRetry      = time.Second
	slowestRetry    = time.Minute
	longestRetryAsk = time.Hour
	giveUpAfter     = 7 * 24 * time.Hour
)

// Envelope is a message in the outbox.
type Envelope struct {
	Message
	Channel  string
	Attempts int
}

// Outbox holds messages until they are sent.
type Outbox interface {
	// Waiting lists the channels that have messages due at now.
	Waiting(ctx context.Context, now time.Time) ([]string, error)
	// Claim takes up to limit of a channel's due messages, and keeps other senders
	// off them until the given time. It never takes a message before the earlier ones of its incident are settled.
	Claim(ctx context.Context, channel string, limit int, now, until time.Time) ([]Envelope, error)
	// Settle records an attempt to send envelopes.
	Settle(ctx context.Context, envelopes []Envelope, attempt Attempt) error
}

// Attempt is how sending went.
type Attempt struct {
	At time.Time
	// Error is empty if the message was delivered.
	Error string
	// RetryAt is zero if there will be no other attempt.
	RetryAt time.Time
}

// Courier delivers the outbox at least once. Each channel has a goroutine of its own, so a dead one delays no other.
type Courier struct {
	Outbox Outbox
	// Channel finds a channel in the current config, or returns nil.
	Channel func(name string) Channel
	Redact  func(string) string
	Log     *zap.Logger

	wg    sync.WaitGroup
	mu    sync.Mutex
	lanes map[string]*lane
}

// lane is the state of one channel. Failures rest the whole channel, so a long queue doesn't hammer a sick receiver.
type lane struct {
	busy      bool
	failures  int
	restUntil time.Time
}

// Dispatch starts sending on each idle channel that has messages due, and returns at once.
func (c *Courier) Dispatch(ctx context.Context) error {
	names, err := c.Outbox.Waiting(ctx, time.Now())
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lanes == nil {
		c.lanes = map[string]*lane{}
	}
	for _, name := range names {
		if c.lanes[name] == nil {
			c.lanes[name] = &lane{}
		}
		l := c.lanes[name]
		if l.busy || time.Now().Before(l.restUntil) {
			continue
		}
		l.busy = true
		c.wg.Go(func() {
			for ctx.Err() == nil && c.sendNext(ctx, name, l) {
			}
			c.mu.Lock()
			defer c.mu.Unlock()
			l.busy = false
		})
	}
	return err
}

// Wait returns once nothing is being sent.
func (c *Courier) Wait() { c.wg.Wait() }

// sendNext makes one attempt, and reports whether to go straight on to another.
func (c *Courier) sendNext(ctx context.Context, name string, l *lane) bool {
	now := time.Now()
	envelopes, err := c.Outbox.Claim(ctx, name, 1, now, now.Add(sendTimeout+5*time.Second))
	if err != nil && ctx.Err() == nil {
		c.Log.Error("cannot read the outbox", zap.Error(err))
	}
	if len(envelopes) == 0 {
		return false
	}
	first := envelopes[0]
	attempt := c.judge(first, l, c.send(ctx, name, first.Message))
	fields := []zap.Field{zap.String("channel", name), zap.String("event", string(first.Event)), zap.String("message", first.ID)}
	switch {
	case attempt.Error == "":
		c.Log.Info("alert delivered", fields...)
	case attempt.RetryAt.IsZero():
		c.Log.Error("alert cannot be delivered", append(fields, zap.String("error", attempt.Error))...)
	default:
		c.Log.Warn("alert not delivered yet", append(fields, zap.String("error", attempt.Error), zap.Time("retry_at", attempt.RetryAt))...)
	}

	// Even at shutdown, note a delivery, or the next start would repeat it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if err := c.Outbox.Settle(ctx, envelopes, attempt); err != nil {
		c.Log.Error("cannot update the outbox", zap.Error(err))
		return false
	}
	return attempt.RetryAt.IsZero()
}

func (c *Courier) send(ctx context.Context, name string, message Message) error {
	channel := c.Channel(name)
	if channel == nil {
		return errors.New("the config has no such channel")
	}
	// A shutdown leaves a send a moment to finish, which saves a duplicate.
	sending, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(2*time.Second, cancel) })()
	return channel.Send(sending, message)
}

func (c *Courier) judge(envelope Envelope, l *lane, err error) Attempt {
	attempt := Attempt{At: time.Now()}
	if err == nil {
		l.failures = 0
		return attempt
	}
	attempt.Error = c.Redact(err.Error())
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
