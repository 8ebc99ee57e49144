package web

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"html/template"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/contractd/contractd/internal/cli/report"
	"github.com/contractd/contractd/internal/coverage"
	"github.com/contractd/contractd/internal/project"
)

const (
	coveragePeriod = 30 * 24 * time.Hour
	rowsPerPage    = 12
)

// coverageCache counts in the background, since an audit reads every contract's record and a page should not wait for that.
type coverageCache struct {
	mu sync.Mutex
	// counted is the last count to finish, and counting one that hasn't.
	counted, counting *count
}

type count struct {
	project *project.Project
	report  coverage.Report
	err     error
	done    chan struct{}
	// lasts is how long it stands. A store that is slow to count is counted seldom.
	lasts time.Duration
}

// get returns a count that is at most oldest old, waiting for one up to patience. Failing that it returns the last, which may be nil.
func (c *coverageCache) get(s *Site, v *visit, oldest func(last *count) time.Duration, patience time.Duration) (_ *count, current bool) {
	for giveUp := time.After(patience); ; {
		c.mu.Lock()
		last := c.counted
		if last != nil && last.project == v.Project && v.Now.Sub(last.report.To) <= oldest(last) {
			c.mu.Unlock()
			return last, true
		}
		if c.counting == nil {
			c.counting = &count{project: v.Project, done: make(chan struct{})}
			go c.count(context.WithoutCancel(v.r.Context()), s, c.counting)
		}
		running := c.counting
		c.mu.Unlock()
		select {
		case <-running.done:
		case <-giveUp:
			return last, false
		case <-v.r.Context().Done():
			return nil, false
		}
	}
}

func (c *coverageCache) count(ctx context.Context, s *Site, next *count) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	now := time.Now()
	in := coverage.Input{Project: next.project, Suites: next.project.Suites, From: now.Add(-coveragePeriod), To: now}
	if in.Coverage, next.err = s.store.Coverage(ctx); next.err == nil {
		in.Records, next.err = s.store.Records(ctx, in.From)
	}
	next.report, next.lasts = coverage.New(in), max(5*time.Second, 50*time.Since(now))
	if next.err != nil {
		next.lasts = 0
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counted, c.counting = next, nil
	close(next.done)
}

// coveragePage is an audit, with a page of each long list.
type coveragePage struct {
	coverage.Report
	Summary                             string
	Matrix                              []matrixRow
	OwnerPager, ContractPager, GapPager pager
	// Linked means that it is served, and so has pages to link to.
	Linked bool
}

// matrixRow is a kind of check, with a cell for each warehouse.
type matrixRow struct {
	Kind  string
	Cells []coverage.Row
}

func newCoveragePage(r coverage.Report) coveragePage {
	page := coveragePage{Report: r, Summary: report.AuditSummary(r)}
	for _, cell := range r.Kinds {
		if len(page.Matrix) == 0 || page.Matrix[len(page.Matrix)-1].Kind != cell.Name {
			page.Matrix = append(page.Matrix, matrixRow{cell.Name, make([]coverage.Row, len(r.Warehouses))})
		}
		page.Matrix[len(page.Matrix)-1].Cells[slices.IndexFunc(r.Warehouses, func(w coverage.Row) bool { return w.Name == cell.Warehouse })] = cell
	}
	return page
}

// shares are where the enforced and the tested part of a bar end, out of 100.
func shares(r coverage.Row) [2]int {
	return [2]int{100 * r.Enforced / max(1, r.Promises()), 100 * (r.Enforced + r.Tested) / max(1, r.Promises())}
}

func (s *Site) showCoverage(v *visit) error {
	v.Title, v.Section = "Coverage", "coverage"
	counted, current := s.coverage.get(s, v, func(last *count) time.Duration { return last.lasts }, 50*time.Millisecond)
	if v.Busy = !current; counted == nil {
		return s.render(v, http.StatusOK, "problem", "Counting every contract's promises and runs. This page will update in a moment.")
	}
	if counted.err != nil {
		return counted.err
	}
	page := newCoveragePage(counted.report)
	page.Linked = true
	page.Owners, page.OwnerPager = paged(v, "owners", rowsPerPage, page.Owners)
	page.Contracts, page.ContractPager = paged(v, "contracts", rowsPerPage, page.Contracts)
	page.Gaps, page.GapPager = paged(v, "gaps", rowsPerPage, page.Gaps)
	return s.render(v, http.StatusOK, "coverage", page)
}

func (s *Site) downloadCoverage(v *visit) error {
	if v.LoadError != "" {
		return refusal{errors.New("while a file is broken, the report could leave out its contracts; mend it first")}
	}
	counted, current := s.coverage.get(s, v, func(*count) time.Duration { return 0 }, time.Hour)
	if !current {
		return cmp.Or(v.r.Context().Err(), context.DeadlineExceeded)
	}
	if counted.err != nil {
		return counted.err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.Header().Set("Content-Disposition", `attachment; filename="coverage.html"`)
	_ = WriteAudit(v.w, counted.report)
	return nil
}

// WriteAudit writes the coverage page, whole, as one file that loads nothing and runs nothing.
func WriteAudit(w io.Writer, r coverage.Report) error {
	style, err := files.ReadFile("static/style.css")
	if err != nil {
		return err
	}
	sum := sha256.Sum256(style)
	return parse("file", "coverage").Execute(w, struct {
		*visit
		Style  template.CSS
		Policy string
	}{
		&visit{Now: r.To.UTC(), Page: newCoveragePage(r)},
		template.CSS(style), //nolint:gosec // it is our own file
		"default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'",
	})
}
