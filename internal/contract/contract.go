// Package contract is the neutral model of what a table promises, whatever
// format it was written in. It does no I/O.
package contract

import (
	"slices"
	"time"

	"github.com/contractd/contractd/internal/problem"
)

// Contract is the promises about one table.
type Contract struct {
	// Name is what users call it: orders, customers.v2 or raw.orders.
	Name  string
	Pos   problem.Pos
	Table Table
	// NoTable says why there is no table to test, as with an ephemeral model.
	NoTable string
	// Closed means that a column which isn't declared breaks the contract.
	Closed bool
	// Materialization is dbt's, where known.
	Materialization string
	Columns         []Column
	Clauses         []Clause

	Owners []string
	Group  string
	Tags   []string
	// Node is its place in the lineage, if the format has one.
	Node *Node

	// Schedule is cron text, empty for the default.
	Schedule string
	// OpenAfter is how many failures in a row open an incident, zero for the default.
	OpenAfter int
	// Severity is that of the clauses which state none.
	Severity Severity
}

// Promises reports whether there is anything to verify. Described columns alone are documentation.
func (c *Contract) Promises() bool {
	return c.Closed || len(c.Clauses) > 0 || slices.ContainsFunc(c.Columns, func(column Column) bool { return column.Type != "" })
}

// Column is a declared column.
type Column struct {
	Name Name
	// Type is as the contract spells it, empty if it names none.
	Type   string
	Owners []string
	Pos    problem.Pos
}

// SameAs reports whether two declarations promise the same.
func (c Column) SameAs(other Column) bool { return c.Name == other.Name && c.Type == other.Type }

// Kind is what a clause measures.
type Kind string

// The kinds of clause.
const (
	Schema     Kind = "schema"
	NotNull    Kind = "not_null"
	Unique     Kind = "unique"
	ForeignKey Kind = "foreign_key"
	Check      Kind = "check"
	Fresh      Kind = "freshness"
	Other      Kind = "other"
)

// Severity says what breaking a clause amounts to.
type Severity string

// The severities. The zero value defers to the contract's.
const (
	Warn  Severity = "warn"
	Error Severity = "error"
)

// Clause is one promise.
type Clause struct {
	Kind    Kind
	Columns []Name
	// Expression is SQL: a check's condition, or the time that freshness looks at.
	// For Other it is the rule's own words.
	Expression string
	// Query is a whole SELECT that gives the value to judge. It may hold ThisTable.
	Query string
	// Filter is an SQL condition that limits the rows.
	Filter    string
	Parent    *Parent
	Freshness *Freshness
	Severity  Severity
	// Untestable says why no test can exist for it.
	Untestable string
	// InDDL means that dbt writes it into CREATE TABLE where the platform allows.
	InDDL bool
	// Origin names the kind of declaration, such as "primary_key constraint".
	Origin string
	Pos    problem.Pos
}

// ThisTable stands for the contract's table in a Query.
const ThisTable = "{{ this }}"

// Parent is the target of a foreign key. With no columns, it is the table's primary key.
type Parent struct {
	Table   Table
	Columns []Name
}

// Freshness is how old the newest value may be. A zero limit is not applied.
type Freshness struct {
	WarnAfter, ErrorAfter time.Duration
	// Zone is that of values which carry none. Nil means UTC.
	Zone       *time.Location
	AllowEmpty bool
}

// PrimaryKey returns the clauses that a primary key stands for. They are kept
// apart because warehouses enforce the two halves differently.
func PrimaryKey(key Clause) []Clause {
	key.Kind = Unique
	return append([]Clause{key}, NotNulls(key)...)
}

// NotNulls returns one not_null clause for each of a clause's columns.
func NotNulls(clause Clause) []Clause {
	clauses := make([]Clause, len(clause.Columns))
	for i, column := range clause.Columns {
		clauses[i] = clause
		clauses[i].Kind, clauses[i].Columns = NotNull, []Name{column}
	}
	return clauses
}

// Union returns the distinct strings of all lists, in first-seen order. It is never nil.
func Union(lists ...[]string) []string {
	all := []string{}
	for _, list := range lists {
		for _, item := range list {
			if !slices.Contains(all, item) {
				all = append(all, item)
			}
		}
	}
	return all
}
