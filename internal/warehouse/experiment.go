package warehouse

import (
	"time"

	"github.com/contractd/contractd/internal/contract"
)

// Experiment shows in a scratch schema whether a warehouse does what contractd assumes. The self-test runs them.
type Experiment struct {
	// Setup makes the table or view {t}, and may make {u} and {v} too. Each stands for a full name.
	Setup []string
	// Cleanup drops what Setup may have made. With none, the table {t} is dropped.
	Cleanup []string
	// Needs, if set, is an edition or a right that not every account has. A failed Setup is then only a skip.
	Needs       string
	Assumptions []Assumption
}

// Assumption is one check of an experiment's table, with the result that contractd relies on.
type Assumption struct {
	// Name says what is assumed, in words that give nothing away about the account.
	Name string
	// Columns are for the kind Schema.
	Columns []contract.Column
	Clause  contract.Clause
	Window  *contract.Window

	// Want is a status, and the number of failures if that matters: "pass" or "fail 1".
	Want string
	// Says must be in the result's message, and Hides must not.
	Says, Hides string
	// Newest, if set, is the time that a freshness check must find.
	Newest time.Time
}

// ClauseOn returns a clause of a kind on one column, for an Assumption.
func ClauseOn(kind contract.Kind, column string) contract.Clause {
	return contract.Clause{Kind: kind, Columns: []contract.Name{contract.ParseName(column)}}
}
