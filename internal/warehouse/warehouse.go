// Package warehouse is the seam between contractd and the systems that hold
// data: a Dialect renders SQL, and a Conn describes tables and runs queries.
package warehouse

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/contract"
)

// Platform is one kind of warehouse.
type Platform struct {
	Name    string
	Dialect *Dialect
	// Enforces lists the constraints that hold once dbt's DDL has declared them. It
	// serves plans without a connection; with one, only the catalog decides.
	Enforces []contract.Kind
	// Versions says whether the platform can prove a table unchanged.
	Versions VersionSupport
	// BillsBytes means that its connections are Estimators, and its budget is in bytes, not seconds.
	BillsBytes bool
	// MinBilledTime is the least that is billed for waking it.
	MinBilledTime time.Duration
	// Configure reads the platform's own keys of a config entry. It is nil for one that can only be planned for.
	Configure func(settings Settings) Opener
	// FromProfile turns a target of dbt's profiles.yml into those keys. get returns the first of its names that is set.
	FromProfile func(get func(names ...string) string) (map[string]any, error)
	// StarterKeys returns those keys for a new config. known returns what an ODCS server says, or otherwise.
	StarterKeys func(known func(key, otherwise string) string) []string
}

// VersionSupport is how far a platform's table versions can be relied on.
type VersionSupport int

// The degrees of proof. Reuse is on by default only where it is Documented.
const (
	NoVersions VersionSupport = iota
	UnverifiedVersions
	DocumentedVersions
)

// Settings is a warehouse's entry in the config.
type Settings struct {
	*document.Value
	Limits
	// Path resolves a path relative to the config file.
	Path func(string) string
	// Secret marks text that must never be shown.
	Secret func(string)
}

// Limits bound the load on a warehouse.
type Limits struct {
	// Timeout is the longest that one statement may take.
	Timeout time.Duration
	// LockTimeout is the longest that a statement may wait for a lock.
	LockTimeout time.Duration
	// Concurrency is the most statements that run at once.
	Concurrency int
}

// Opener connects for one run. Nothing is held between runs, so no handle goes stale or keeps a lock.
type Opener func(ctx context.Context, purpose Purpose) (Conn, error)

// Purpose says what a connection is for.
type Purpose struct {
	// RunID goes in query tags and job labels, never in the SQL, which would defeat caches.
	RunID string
	// Writes is set for the self-test alone.
	Writes bool
	// Versions asks Describe for each table's version.
	Versions bool
}

// Conn is a connection that is safe for concurrent use. When a context ends,
// the statement is cancelled on the server too.
type Conn interface {
	// Describe returns one Table for each request, in order.
	Describe(ctx context.Context, requests []Request) ([]*Table, error)
	// List returns the stored names of the tables and views in a schema, which a Table with no Name gives.
	List(ctx context.Context, schema contract.Table) ([]string, error)
	// Query runs a statement that only reads, and gives MaxRows at most. The Answer's ID may be set even with an error.
	Query(ctx context.Context, sql string) (Answer, error)
	// Login says who is connected, and what that login lacks.
	Login(ctx context.Context) (Login, error)
	// Write runs a statement of the self-test.
	Write(ctx context.Context, sql string) error
	Close() error
}

// Login is a connection's identity.
type Login struct {
	Who string
	// Lacks is why it cannot run any query, and Remedy the grants that would mend that.
	Lacks  string
	Remedy []string
	// Grants returns the least that lets it read a table.
	Grants func(table Path) []string
}

// Estimator is a Conn that can price a statement without running it.
type Estimator interface {
	Estimate(ctx context.Context, sql string) (Estimate, error)
}

// Estimate is what a statement would cost.
type Estimate struct {
	// Bytes is nil where the warehouse won't say, which is not the same as free.
	Bytes   *int64   `json:"bytes"`
	Dollars *float64 `json:"price_usd"`
	Note    string   `json:"note,omitempty"`
	// Billed is the bytes with the minimum bill applied, or that minimum where they are unknown.
	Billed int64 `json:"-"`
}

// Request asks about one table.
type Request struct {
	Table contract.Table
	// Conditions are check expressions. Those that the warehouse's parser finds
	// equal to a constraint's come back as the Condition of a Constraint.
	Conditions []string
}

// MaxRows is the most rows that are read of any answer.
const MaxRows = 20

// Answer is what a statement gave.
type Answer struct {
	// Rows hold nil, int64, float64, bool, string or Time.
	Rows [][]any
	// ID is the warehouse's name for the query or job, if it has one.
	ID string
	// BytesBilled is zero where the warehouse bills otherwise.
	BytesBilled int64
	// Caveats are what the warehouse did that could hide bad rows.
	Caveats []string
}

// Time is a date or timestamp. Unless its Family is Zoned, it is a wall-clock reading labelled as UTC.
type Time struct {
	time.Time
	Family Family
}

func (t Time) String() string {
	return t.Format(map[Family]string{Date: time.DateOnly, Zoneless: "2006-01-02 15:04:05.999999999", Zoned: time.RFC3339Nano}[t.Family])
}

// Count reads a whole number from an Answer.
func Count(value any) (int64, bool) {
	if number, isFloat := value.(float64); isFloat {
		return int64(number), number == math.Trunc(number)
	}
	whole, ok := value.(int64)
	return whole, ok
}

// Plain converts a driver's value to one of the types that an Answer holds.
func Plain(value any) any {
	switch v := reflect.ValueOf(value); {
	case value == nil, v.Kind() == reflect.Bool:
		return value
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return float64(v.Uint())
	case v.CanFloat():
		return v.Float()
	}
	return fmt.Sprint(value)
}

// Values returns the one row of an aggregate, or nil if there isn't exactly one.
func (r Answer) Values() []any {
	if len(r.Rows) != 1 {
		return nil
	}
	return r.Rows[0]
}
