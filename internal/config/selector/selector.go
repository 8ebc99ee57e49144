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
	Contract  string
	Warehouse string
	Group     string
	Tags      []string
	Owners    []string
}

// Of returns a suite as a Subject.
func Of(s *checks.Suite) Subject {
	c := s.Contract
	return Subject{Contract: c.Name, Warehouse: s.Warehouse, Group: c.Group, Tags: c.Tags, Owners: c.Owners}
}

// withCheck returns the subject as one of its checks has it, with the check's own tags and owners.
func (s Subject) withCheck(c checks.Check) Subject {
	s.Tags = slices.Concat(s.Tags, c.Tags)
	s.Owners = c.Owners
	return s
}

// Fields lists what a term can test.
func Fields() []string { return []string{"contract", "tag", "owner", "warehouse"} }

// Term tests one field against a glob, in any letter case.
type Term struct{ field, pattern string }

// NewTerm returns a term, or an error if the field is unknown or the pattern is not a valid glob.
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

// Matches reports whether the subject's field fits the pattern.
func (t Term) Matches(s Subject) bool {
	return slices.ContainsFunc(s.values(t.field), func(value string) bool {
		matched, _ := path.Match(t.pattern, strings.ToLower(value))
		// The plain comparison finds a name that holds a glob's special characters.
		return value != "" && (matched || strings.EqualFold(value, t.pattern))
	})
}

// values returns the texts that a term on field is tested against.
func (s Subject) values(field string) []string {
	switch field {
	case "contract":
		// A model's name selects all its versions.
		return []string{s.Contract, versionSuffix.ReplaceAllString(s.Contract, "")}
	case "tag":
		return s.Tags
	case "owner":
		// The dbt group counts as an owner.
		return append(slices.Clone(s.Owners), s.Group)
	case "warehouse":
		return []string{s.Warehouse}
	}
	return nil
}

// Selector is a union of intersections, as in dbt. An empty Selector matches everything.
type Selector []intersection

// intersection is one alternative of a Selector. All its terms must match.
type intersection struct {
	written string
	terms   []Term
}

// Parse reads alternatives such as "orders", "fct_*" and "tag:hourly,owner:finance".
// Spaces also separate alternatives, except in an owner's name.
func Parse(texts ...string) (Selector, error) {
	var s Selector
	for _, text := range texts {
		alternatives := splitAlternatives(text)
		if len(alternatives) == 0 {
			return nil, errors.New("a selection is empty; give a name, a glob, tag:…, owner:… or warehouse:…")
		}
		for _, written := range alternatives {
			alternative, err := parseIntersection(written)
			if err != nil {
				return nil, err
			}
			s = append(s, alternative)
		}
	}
	return s, nil
}

// splitAlternatives splits text at spaces. A text such as "owner:Data Team" stays whole: its first word names an owner,
// and no later word names a field.
func splitAlternatives(text string) []string {
	words := strings.Fields(text)
	if len(words) == 0 {
		return nil
	}

	startsWithOwner := strings.Contains(strings.ToLower(words[0]), "owner:")
	hasLaterField := strings.Contains(strings.Join(words[1:], ""), ":")
	if startsWithOwner && !hasLaterField {
		return []string{strings.TrimSpace(text)}
	}
	return words
}

func parseIntersection(written string) (intersection, error) {
	var terms []Term
	for part := range strings.SplitSeq(written, ",") {
		field, pattern, hasField := strings.Cut(part, ":")
		if !hasField {
			field = "contract"
			pattern = part
		}
		term, err := NewTerm(field, pattern)
		if err != nil {
			return intersection{}, err
		}
		terms = append(terms, term)
	}
	return intersection{written: written, terms: terms}, nil
}

func (i intersection) matches(s Subject) bool {
	for _, term := range i.terms {
		if !term.Matches(s) {
			return false
		}
	}
	return true
}

// complaint says that the alternative matches none of the contracts with these names, and guesses why.
func (i intersection) complaint(names []string) string {
	text := fmt.Sprintf("%q matches no contract", i.written)
	if len(i.terms) > 1 {
		return text + " (a comma means both must hold; part alternatives with a space)"
	}
	if closest := problem.Closest(i.written, names); closest != "" {
		return text + fmt.Sprintf(" (did you mean %q?)", closest)
	}
	return text
}

// Matches reports whether any alternative matches the subject.
func (s Selector) Matches(subject Subject) bool {
	return len(s) == 0 || slices.ContainsFunc(s, func(i intersection) bool { return i.matches(subject) })
}

// partOf returns the whole suite if its contract matches, or else the checks that match by their own tags and owners.
// It returns nil if there are none.
func (s Selector) partOf(suite *checks.Suite) *checks.Suite {
	subject := Of(suite)
	if s.Matches(subject) {
		return suite
	}
	matches := func(c checks.Check) bool {
		addsToSubject := len(c.Tags) > 0 || !slices.Equal(c.Owners, subject.Owners)
		return addsToSubject && s.Matches(subject.withCheck(c))
	}
	if !slices.ContainsFunc(suite.Checks, matches) {
		return nil
	}
	return suite.Only(matches)
}

// Filter returns what matches of the suites, and a complaint about each alternative that matches nothing.
func (s Selector) Filter(suites []*checks.Suite) (picked []*checks.Suite, unmatched []string) {
	var names []string
	for _, suite := range suites {
		names = append(names, suite.Contract.Name)
		if part := s.partOf(suite); part != nil {
			picked = append(picked, part)
		}
	}

	for _, alternative := range s {
		matches := func(suite *checks.Suite) bool { return Selector{alternative}.partOf(suite) != nil }
		if !slices.ContainsFunc(picked, matches) {
			unmatched = append(unmatched, alternative.complaint(names))
		}
	}
	return picked, unmatched
}
