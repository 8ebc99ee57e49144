package alert

import (
	"errors"
	"time"
)

const (
	minBackoff = time.Second
	maxBackoff = time.Minute
	// maxRetryAfter caps the wait that a receiver can ask for.
	maxRetryAfter = time.Hour
	giveUpAfter   = 7 * 24 * time.Hour
)

// channelState is what the dispatcher knows of one channel. A failure pauses the whole channel, so that a long queue
// doesn't flood a receiver that is in trouble.
type channelState struct {
	name string
	// busy is guarded by the dispatcher's mutex. While it is true, the channel's goroutine owns the fields below.
	busy bool
	// failures counts the attempts that have been put off for a retry since the last delivery.
	failures    int
	pausedUntil time.Time
	refreshAt   time.Time
}

func (s *channelState) maySend() bool { return !time.Now().Before(s.pausedUntil) }

func (s *channelState) refreshIsDue() bool { return !time.Now().Before(s.refreshAt) }

// afterSend turns the result of a send into an Attempt, and pauses the channel if the message is to be retried.
func (s *channelState) afterSend(message QueuedMessage, err error, redact func(string) string) Attempt {
	attempt := Attempt{At: time.Now()}
	if err == nil {
		s.failures = 0
		return attempt
	}
	attempt.Error = Truncate(redact(err.Error()), 500)

	failure, isFailure := errors.AsType[*Failure](err)
	refused := isFailure && failure.Final
	expired := attempt.At.Sub(message.At) > giveUpAfter
	if refused || expired {
		return attempt
	}

	var retryAfter time.Duration
	if isFailure {
		retryAfter = min(failure.RetryAfter, maxRetryAfter)
	}
	attempt.RetryAt = attempt.At.Add(max(retryAfter, backoff(message.Attempts)))
	s.pausedUntil = attempt.At.Add(max(retryAfter, backoff(s.failures)))
	s.failures++
	return attempt
}

// backoff is the wait after a number of earlier failures: 1s, 2s, 4s and so on, up to a minute.
func backoff(failures int) time.Duration { return min(minBackoff<<min(failures, 10), maxBackoff) }
