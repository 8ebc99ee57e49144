package warehouse

import (
	"context"
	"fmt"
	"time"
)

// StopGrace is how long a driver gets to stop once its context has ended. It is
// just over the five seconds that drivers take at most to cancel a statement on the server.
const StopGrace = 6 * time.Second

// Await calls a driver, and turns its panic into an error. A call that outlasts ctx by StopGrace is
// left behind, so it must give its results only by returning them.
func Await[T any](ctx context.Context, call func(ctx context.Context) (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		var r result
		r.err = recoverPanic(func() (err error) {
			r.value, err = call(ctx)
			return err
		})
		done <- r
	}()

	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
	}
	select {
	case r := <-done:
		return r.value, r.err
	case <-time.After(StopGrace):
		var none T
		return none, ctx.Err()
	}
}

func recoverPanic(call func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("the driver failed: %v", r)
		}
	}()
	return call()
}
