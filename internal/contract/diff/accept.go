package diff

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/contractd/contractd/internal/checks"
)

const (
	maxIDSubjectLength = 60
	idDigestLength     = 12
)

var (
	idPattern = regexp.MustCompile(`^[\w.]+:[a-z_]+:[0-9a-f]{12}$`)
	// notInID matches what a shell, a YAML file or Markdown might read as syntax.
	notInID = regexp.MustCompile(`[^\w.]`)
)

// IsID reports whether text has the form of a breaking change's id.
func IsID(text string) bool { return idPattern.MatchString(text) }

// identify gives a change of the contract was an id such as orders.amount:column_removed:1a2b3c4d5e6f.
// The digest covers the state before and after, and nothing that differs between two machines or dbt targets.
func (c *Change) identify(was Shape) {
	subject := notInID.ReplaceAllString(c.Subject(), "_")
	subject = subject[:min(len(subject), maxIDSubjectLength)]
	digest := checks.Digest(was.Project, c.Contract, was.Table, c.Column, c.Kind, c.states)
	c.ID = fmt.Sprintf("%s:%s:%s", subject, c.Kind, digest[:idDigestLength])
}

// covering adds to what the change's id stands for.
func (c *Change) covering(states ...string) { c.states = append(c.states, states...) }

// state is all that the promise says. A description won't do: it is cut short, and may be only a title.
func (p Promise) state() string {
	return fmt.Sprintf("%s %s %q %t %d %d %t",
		p.Key, p.SourceHash, p.Limits, p.WarnOnly, p.WarnAfter, p.ErrorAfter, p.AllowEmpty)
}

func (c Column) state() string {
	return fmt.Sprintf("%q", []string{c.Stored, c.Type, c.Logical, c.Items})
}

// states lists a shape's columns and promises, for a change under which they are not compared one by one.
func (s Shape) states() []string {
	var states []string
	for _, column := range s.Columns {
		states = append(states, column.state())
	}
	for _, promise := range s.Promises {
		states = append(states, promise.state())
	}
	slices.Sort(states)
	return states
}

// about returns the part of a shape that concerns one column.
func (s Shape) about(column Column) Shape {
	isOther := func(p Promise) bool { return !p.concernsAny([]string{column.Name}) }
	return Shape{Columns: []Column{column}, Promises: slices.DeleteFunc(slices.Clone(s.Promises), isOther)}
}

// Accept marks the breaking changes that ids name, and moves them after the other breaking changes.
// It returns the ids that name none.
func Accept(changes []Change, ids []string) (unused []string) {
	for i := range changes {
		changes[i].Accepted = changes[i].Breaking && slices.Contains(ids, changes[i].ID)
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return a.rank() - b.rank() })

	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		return slices.ContainsFunc(changes, func(c Change) bool { return c.ID == id })
	})
}
