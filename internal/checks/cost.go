package checks

import (
	"time"

	"github.com/dustin/go-humanize"
)

// Cost is what some statements took.
type Cost struct {
	Seconds float64 `json:"query_seconds"`
	// Bytes is zero where the warehouse doesn't bill by the byte.
	Bytes int64 `json:"bytes_billed"`
}

// Plus adds two costs.
func (c Cost) Plus(other Cost) Cost {
	return Cost{Seconds: c.Seconds + other.Seconds, Bytes: c.Bytes + other.Bytes}
}

// Times scales a cost.
func (c Cost) Times(n float64) Cost {
	return Cost{Seconds: c.Seconds * n, Bytes: int64(float64(c.Bytes) * n)}
}

// String gives the bytes where any were billed, and otherwise the time.
func (c Cost) String() string {
	length := time.Duration(c.Seconds * float64(time.Second))
	switch {
	case c.Bytes > 0:
		return humanize.IBytes(uint64(c.Bytes))
	case length >= time.Minute:
		return Age(length)
	}
	return length.Round(time.Millisecond).String()
}

// Usage is what a run asked of the warehouse, and what reuse saved.
type Usage struct {
	Statements int  `json:"statements"`
	Cost       Cost `json:"cost"`
	// Reused counts results. Saved is what they cost when they were measured.
	Reused int  `json:"reused"`
	Saved  Cost `json:"saved"`
}

// Add adds other to u.
func (u *Usage) Add(other Usage) {
	u.Statements += other.Statements
	u.Cost = u.Cost.Plus(other.Cost)
	u.Reused += other.Reused
	u.Saved = u.Saved.Plus(other.Saved)
}
