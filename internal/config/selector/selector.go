// Package selector picks contracts by name, tag, owner and warehouse.
package selector

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/config/problem"
)

// Subject is what a selector looks at.
type Subject struct {
	Contract, Warehouse, Group string
	Tags, Owners               []string
}

// Of returns a suite as a Subject.
func Of(s *checks.Suite) Subject {
	c := s.Contract
	return Subject{Contract: c.Name, Warehouse: s.Warehouse, Group: c.Group, Tags: c.Tags, Owners: c.Owners}
}

// Fields lists what a term can test.
func Fields() []string { return []string{"contract", "tag", "owner", "warehouse"} }

// Term tests one field against a glob, in any letter case.
type Term struct{ field, pattern string }

// NewTerm checks a field and pattern.
func NewTerm(field, pattern string) (Term, error) {
	t := Term{strings.ToLower(field), strings.ToLower(pattern)}
	if !slices.Contains(Fields(), t.field) {
		return t, fmt.Errorf("cannot select by %q %s", field, problem.Hint(field, Fields()))
	}
	if _, err := path.Match(t.pattern, ""); err != nil || pattern == "" {
		return t, fmt.Errorf("%q is not a name or a glob such as fct_*", pattern)
	}
	return t, nil
}

var versionSuffix = regexp.MustCompile(`\.v[\d.]+$`)

// Matches reports whether the subject's field fits. A model's name takes all its versions, and an owner its group's name.
func (t Term) Matches(s Subject) bool {
	values := map[string][]string{
		"contract":  {s.Contract, versionSuffix.ReplaceAllString(s.Contract, "")},
		"tag":       s.Tags,
		"owner":     append(slices.Clone(s.Owners), s.Group),
		"warehouse": {s.Warehouse},
	}[t.field]
	return slices.ContainsFunc(values, func(value string) bool {
		matched, _ := path.Match(t.pattern, strings.ToLower(value))
		return value != "" && (matched || strings.EqualFold(value, t.pattern))
	})
}

// Selector is a union of intersections, as in dbt. The empty one matches everything.
type Selector []intersection

type intersection struct {
	written string
	terms   []Term
}

// Parse reads alternatives such as "orders", "fct_*" and "tag:hourly,owner:finance".
// Spaces also part alternatives, except in an owner's name.
func Parse(texts ...string) (Selector, error) {
	var s Selector
	for _, text := range texts {
		alternatives := strings.Fields(text)
		if len(alternatives) == 0 {
			return nil, errors.New("a selection is empty; give a name, a glob, tag:…, owner:… or warehouse:…")
		}
		if strings.Contains(strings.ToLower(alternatives[0]), "owner:") && !strings.Contains(strings.Join(alternatives[1:], ""), ":") {
			alternatives = []string{strings.TrimSpace(text)}
		}
		for _, alternative := range alternatives {
			all := intersection{written: alternative}
			for part := range strings.SplitSeq(alternative, ",") {
				field, pattern, named := strings.Cut(part, ":")
				if !named {
					field, pattern = "contract", part
				}
				term, err := NewTerm(field, pattern)
				if err != nil {
					return nil, err
				}
				all.terms = append(all.terms, term)
			}
			s = append(s, all)
		}
	}
	return s, nil
}

func (all intersection) matches(s Subject) bool {
	return !slices.ContainsFunc(all.terms, func(t Term) bool { return !t.Matches(s) })
}

// Matches reports whether any alternative takes the subject.
func (s Selector) Matches(subject Subject) bool {
	return len(s) == 0 || slices.ContainsFunc(s, func(all intersection) bool { return all.matches(subject) })
}

// Filter returns the suites that match, and a complaint about each alternative that matches none.
func (s Selector) Filter(suites []*checks.Suite) (picked []*checks.Suite, unmatched []string) {
	var names []string
	for _, suite := range suites {
		if names = append(names, suite.Contract.Name); s.Matches(Of(suite)) {
			picked = append(picked, suite)
		}
	}
	for _, all := range s {
		if slices.ContainsFunc(picked, func(suite *checks.Suite) bool { return all.matches(Of(suite)) }) {
			continue
		}
		complaint := fmt.Sprintf("%q matches no contract", all.written)
		if len(all.terms) > 1 {
			complaint += " (a comma means both must hold; part alternatives with a space)"
		} else if closest := problem.Closest(all.written, names); closest != "" {
			complaint += fmt.Sprintf(" (did you mean %q?)", closest)
		}
		unmatched = append(unmatched, complaint)
	}
	return picked, unmatched
}
