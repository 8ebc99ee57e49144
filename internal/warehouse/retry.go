package warehouse

import (
	"context"
	"time"
)

// Retry calls try until it succeeds or says that its error is not transient, four times at most.
func Retry(ctx context.Context, try func() (transient bool, err error)) error {
	const maxAttempts = 4
	wait := 250 * time.Millisecond
	for attempt := 1; ; attempt++ {
		transient, err := try()
		if err == nil || !transient || attempt == maxAttempts {
			return err
		}

		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return err
		}
		wait *= 3
	}
}
