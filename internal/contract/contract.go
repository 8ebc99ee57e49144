// Package contract is the neutral model of what a table promises, whatever
// format it was written in. It does no I/O.
package contract

import (
	"slices"
	"time"

	"github.com/contractd/contractd/internal/config/problem"
)

// Contract is the promises about one table.
type Contract struct {
	// Name is what users call it: orders, customers.v2 or raw.orders.
	Name  string
	Pos   problem.Pos
	Table Table
	// NoTable says why there is no table to test, as with an ephemeral model.
	NoTable string
	// Stated means that it is a contract in its own right, even if it promises only that the table exists.
	Stated bool
	// Closed means that a column which isn't declared breaks the contract.
	Closed bool
	// These are dbt's, where known.
	Materialization, OnSchemaChange, Access string
	Python                                  bool
	// Latest is the version that an unpinned ref() means. Fileless is a model that its project describes, but has no SQL for.
	Latest, Fileless bool
	// Deprecated is when it may be removed.
	Deprecated time.Time
	// Version and Status are an ODCS document's.
	Version, Status string
	Columns         []Column
	Clauses         []Clause

	Owners []string
	Group  string
	Tags   []string
	// Node is its place in the lineage, if the format has one.
	Node *Node

	// Schedule is cron text, empty for the default.
	Schedule string
	// Samples is how many failing rows to keep. Personal forbids any, whatever the column.
	Samples  int
	Personal bool
	// OpenAfter is how many failures in a row open an incident, zero for the default.
	OpenAfter int
	// Window is nil to check every row.
	Window *Window
	// Severity is that of the clauses which state none.
	Severity Severity
}

// Promises reports whether there is anything to verify. Described columns alone are documentation.
func (c *Contract) Promises() bool {
	return c.Stated || c.Closed || len(c.Clauses) > 0 || slices.ContainsFunc(c.Columns, func(column Column) bool { return column.Type+column.Logical != "" })
}

// IsRetired reports whether its deprecation date has passed.
func (c *Contract) IsRetired(now time.Time) bool {
	return !c.Deprecated.IsZero() && now.After(c.Deprecated)
}

// Column is a declared column.
type Column struct {
	Name Name
	// Type is as the contract spells it, empty if it names none.
	Type string
	// TypeUnknown means that it names one which only dbt can work out.
	TypeUnknown bool
	// Logical is a loose type such as "number", for formats that have one.
	Logical string
	// Items is the type of an array's items, where that is stated apart.
	Items string
	// Personal keeps its values out of samples.
	Personal bool
	Owners   []string
	Pos      problem.Pos
}

// SameAs reports whether two declarations promise the same.
func (c Column) SameAs(other Column) bool {
	return c.Name == other.Name && c.Type == other.Type && c.Logical == other.Logical && c.Personal == other.Personal
}

// Kind is what a clause measures.
type Kind string

// The kinds of clause.
const (
	Schema         Kind = "schema"
	NotNull        Kind = "not_null"
	Unique         Kind = "unique"
	ForeignKey     Kind = "foreign_key"
	Check          Kind = "check"
	AcceptedValues Kind = "accepted_values"
	RowCount       Kind = "row_count"
	SQL            Kind = "sql"
	Fresh          Kind = "freshness"
	Other          Kind = "other"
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
	// Query is a whole SELECT that gives the value to judge. It may hold the placeholders below.
	Query string
	// Measure is set if Query selects bad rows instead. It is the aggregate that counts them.
	Measure string
	// Identity, if set, stands for what it measures. It keeps a dbt test the same check whether or not its SQL is at hand.
	Identity string
	// SourceHash is a digest of a singular test's source.
	SourceHash string
	// Title names a query for people.
	Title string
	// Rule is a condition on the one column, in place of an Expression.
	Rule *Rule
	// IfParentPresent spares a nested field in the rows where its struct is NULL.
	IfParentPresent bool
	Thresholds      []Threshold
	// Schedule is cron text, if the clause has its own.
	Schedule string
	// Filter is an SQL condition that limits the rows.
	Filter    string
	Parent    *Parent
	Freshness *Freshness
	Severity  Severity
	// Untestable says why no test can exist for it.
	Untestable string
	// InDDL means that dbt writes it into CREATE TABLE where the platform allows.
	InDDL bool
	// Origin is the kind of declaration that the clause came from.
	Origin Origin
	// Label names that declaration for people, such as "primary_key constraint". No logic reads it.
	Label string
	Pos   problem.Pos
}

// The placeholders in a clause's SQL: the table, the clause's column, and the table's schema and database.
const (
	ThisTable    = "{{ this }}"
	ThisColumn   = "{{ this.column }}"
	ThisSchema   = "{{ this.schema }}"
	ThisDatabase = "{{ this.database }}"
)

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
	// Oldest turns it into retention: the limits apply to the oldest value.
	Oldest bool
}

// Window limits row checks to the rows whose Column is at most Last old.
type Window struct {
	Column Name
	Last   time.Duration
	// Zone is that of values which carry none, if the window names one.
	Zone *time.Location
	Pos  problem.Pos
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
