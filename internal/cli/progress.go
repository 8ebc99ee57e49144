package cli

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/contractd/contractd/internal/checks"
)

const (
	clearLine        = "\r\x1b[K"
	progressInterval = 200 * time.Millisecond
)

// progress keeps one line on the terminal up to date during a run.
type progress struct {
	out     io.Writer
	total   int
	started time.Time

	mu            sync.Mutex
	checked       int
	needAttention int
}

// startProgress shows the progress of a run if stderr is a terminal. Call stop before printing anything else.
func (a *app) startProgress(total int) (finished func(checks.Outcome), stop func()) {
	if terminalWidth(a.stderr) == 0 {
		return nil, func() {}
	}

	p := &progress{out: a.stderr, total: total, started: time.Now()}
	stopped := make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() { p.drawUntil(stopped) })

	return p.count, func() {
		close(stopped)
		wg.Wait()
	}
}

func (p *progress) count(outcome checks.Outcome) {
	p.mu.Lock()
	defer p.mu.Unlock()

	p.checked++
	if outcome.Status().NeedsAttention() {
		p.needAttention++
	}
}

func (p *progress) drawUntil(stopped <-chan struct{}) {
	for {
		select {
		case <-stopped:
			_, _ = fmt.Fprint(p.out, clearLine)
			return
		case <-time.After(progressInterval):
			p.draw()
		}
	}
}

func (p *progress) draw() {
	p.mu.Lock()
	defer p.mu.Unlock()

	_, _ = fmt.Fprintf(p.out, "%sChecked %d of %d contracts, %d in trouble (%s)",
		clearLine, p.checked, p.total, p.needAttention, checks.Age(time.Since(p.started)))
}
