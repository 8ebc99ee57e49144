package web

import (
	"fmt"
	"html/template"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/cli/report"
)

func functions() template.FuncMap {
	return template.FuncMap{
		"count":   report.Count,
		"percent": report.Percent,
		"lasting": report.Lasting,
		"number":  func(n int) string { return humanize.Comma(int64(n)) },
		"join":    func(items []string) string { return strings.Join(items, ", ") },
		"link":    webLink,
		"mark":    mark,
		"shares":  shares,
		"with2":   func(first, second any) map[string]any { return map[string]any{"V": first, "It": second} },
	}
}

// webLink is a contract's address if it is http(s), and otherwise "".
func webLink(address string) string {
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return ""
	}
	return address
}

// mark is a state's sign, so that none is told by colour alone.
func mark(state any) string {
	switch fmt.Sprint(state) {
	case "pass", "resolved", "delivered", "tested":
		return "✓"
	case "fail", "failed", "opened":
		return "✕"
	case "warn", "updated", "stale":
		return "!"
	case "error":
		return "?"
	case "enforced":
		return "■"
	}
	return "–"
}

// moment is a time as the pages show it.
type moment struct{ Machine, Clock, Relative string }

// At prepares a time, which may be a nil pointer or zero.
func (v *visit) At(at any) *moment {
	t, _ := at.(time.Time)
	if pointer, _ := at.(*time.Time); pointer != nil {
		t = *pointer
	}
	if t.IsZero() {
		return nil
	}
	m := &moment{Machine: t.UTC().Format(time.RFC3339), Clock: t.In(v.Now.Location()).Format("2 Jan 15:04 MST"), Relative: "just now"}
	// Whole minutes, so that a refresh seldom has anything to redraw.
	switch gap := v.Now.Sub(t); {
	case gap >= time.Minute:
		m.Relative = checks.Age(gap.Truncate(time.Minute)) + " ago"
	case gap <= -time.Minute:
		m.Relative = "in " + checks.Age((-gap).Truncate(time.Minute))
	case gap < 0:
		m.Relative = "in under 1m"
	}
	return m
}

// pager is the links between the pages of a list.
type pager struct {
	Previous, Next  string
	From, To, Total int
}

// offset reads the page number under a key of the query.
func (v *visit) offset(key string, size int) int {
	const lastPage = 1_000_000
	page, _ := strconv.Atoi(v.r.Form.Get(key))
	return (min(max(page, 1), lastPage) - 1) * size
}

func (v *visit) pager(key string, offset, size, shown int, more bool) pager {
	link := func(page int) string {
		query := v.r.URL.Query()
		query.Del("run")
		query.Set(key, strconv.Itoa(page))
		return "?" + query.Encode()
	}
	p := pager{From: offset + 1, To: offset + shown}
	if offset > 0 {
		p.Previous = link(offset / size)
	}
	if more {
		p.Next = link(offset/size + 2)
	}
	return p
}

// paged returns the page of items that the query asks for, or the last.
func paged[T any](v *visit, key string, size int, items []T) ([]T, pager) {
	offset := min(v.offset(key, size), max(0, len(items)-1)/size*size)
	shown := items[offset:min(offset+size, len(items))]
	p := v.pager(key, offset, size, len(shown), offset+size < len(items))
	p.Total = len(items)
	return shown, p
}
