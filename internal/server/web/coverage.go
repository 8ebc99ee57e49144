package web

import (
	"crypto/sha256"
	"encoding/base64"
	"html/template"
	"io"
	"net/http"
	"slices"

	"github.com/contractd/contractd/internal/cli/report"
	"github.com/contractd/contractd/internal/coverage"
)

const rowsPerPage = 12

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
	counted, current, err := s.service.RecentCoverage(v.r.Context())
	if v.Busy = !current; counted == nil {
		return s.render(v, http.StatusOK, "problem", "Counting every contract's promises and runs. This page will update in a moment.")
	}
	if err != nil {
		return err
	}
	page := newCoveragePage(*counted)
	page.Linked = true
	page.Owners, page.OwnerPager = paged(v, "owners", rowsPerPage, page.Owners)
	page.Contracts, page.ContractPager = paged(v, "contracts", rowsPerPage, page.Contracts)
	page.Gaps, page.GapPager = paged(v, "gaps", rowsPerPage, page.Gaps)
	return s.render(v, http.StatusOK, "coverage", page)
}

func (s *Site) downloadCoverage(v *visit) error {
	counted, err := s.service.FreshCoverage(v.r.Context())
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.Header().Set("Content-Disposition", `attachment; filename="coverage.html"`)
	_ = WriteAudit(v.w, counted)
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
