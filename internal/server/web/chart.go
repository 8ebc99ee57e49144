package web

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/store"
)

const stripLength = 24

// strip is recent runs as bars, oldest first. Each status has a height of its own, and a path that draws all its bars.
type strip struct {
	Label string
	Paths map[checks.Status]string
}

func newStrip(newestFirst []store.Outcome) strip {
	s, tally := strip{Paths: map[checks.Status]string{}}, checks.Tally{}
	for i, outcome := range newestFirst {
		height := 6
		if tall, isBad := map[checks.Status]int{checks.StatusFail: 20, checks.StatusError: 16, checks.StatusWarn: 12}[outcome.Status]; isBad {
			height = tall
		}
		s.Paths[outcome.Status] += fmt.Sprintf("M%d 21v-%dh4v%[2]dz", 1+6*(stripLength-1-i), height)
		tally[outcome.Status]++
	}
	s.Label = fmt.Sprintf("The last %d runs: %s", len(newestFirst), tally)
	return s
}

// A chart's drawing area. It is stretched to fit, so all text stands outside it.
const chartWidth, chartHeight = 600.0, 120.0

type point struct {
	at    time.Time
	value float64
}

// chart is a line or bars over time, from zero.
type chart struct {
	Title, Latest, Top, From, To string
	Path                         string
	Bars                         bool
	// Limit is a path across the chart, and LimitLabel its value.
	Limit, LimitLabel string
	Hovers            []hover
	// Empty says why there is nothing to draw.
	Empty string
}

// hover is the slice of a chart that names one point.
type hover struct {
	X, Width float64
	Label    string
}

// draw takes points oldest first. limit is zero for none, and lastRun has the zone to show.
func (c chart) draw(points []point, limit float64, lastRun time.Time, format func(float64) string) chart {
	if len(points) == 0 {
		return c
	}
	first, last := points[0], points[len(points)-1]
	top := max(limit, slices.MaxFunc(points, func(a, b point) int { return cmp.Compare(a.value, b.value) }).value)
	clock := func(t time.Time) string { return t.In(lastRun.Location()).Format("2 Jan 15:04") }
	c.Empty, c.Latest, c.Top, c.From, c.To = "", format(last.value), format(top), clock(first.at), clock(last.at)
	if last.at.Before(lastRun) {
		c.Latest = "not measured"
	}
	const margin = 5
	x := func(p point) float64 {
		return chartWidth - margin - (chartWidth-2*margin)*last.at.Sub(p.at).Seconds()/max(1, last.at.Sub(first.at).Seconds())
	}
	y := func(value float64) float64 { return chartHeight - 1 - (chartHeight-margin)*value/max(top, 1e-9) }
	var path strings.Builder
	left := 0.0
	for i, p := range points {
		switch {
		case c.Bars && p.value == 0:
		case c.Bars:
			fmt.Fprintf(&path, "M%.1f %.0fV%.1f", x(p), chartHeight, y(p.value))
		case i == 0:
			fmt.Fprintf(&path, "M%.1f %.1fh0", x(p), y(p.value))
		default:
			fmt.Fprintf(&path, "L%.1f %.1f", x(p), y(p.value))
		}
		right := chartWidth
		if i+1 < len(points) {
			right = math.Round((x(p) + x(points[i+1])) / 2)
		}
		c.Hovers, left = append(c.Hovers, hover{left, max(0, right-left), clock(p.at) + ": " + format(p.value)}), right
	}
	if c.Path = path.String(); limit > 0 {
		c.Limit, c.LimitLabel = fmt.Sprintf("M0 %.1fH%.0f", y(limit), chartWidth), format(limit)
	}
	return c
}
