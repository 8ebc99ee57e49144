package warehouse

import (
	"time"

	"github.com/contractd/contractd/internal/contract"
)

// SelfTestRunID is the RunID of the self-test's connections.
const SelfTestRunID = "selftest"

// Experiment shows in a scratch schema whether a warehouse does what contractd assumes. The self-test runs them.
type Experiment struct {
	// Steps make the table or view {t}, which is checked, and may make {u} and {v}. Each stands for a full name.
	Steps []Step
	// Needs, if set, is an edition or a right that not every account has. A failed step is then only a skip.
	Needs       string
	Assumptions []Assumption
	// Prices are for a platform that bills by the byte.
	Prices []PriceAssumption
}

// Step is a statement, and the one that undoes it if dropping a table won't. Steps are undone last first.
type Step struct{ Do, Undo string }

// CreateTable returns the step that makes a table, with the words that follow its name.
func CreateTable(name, definition string) Step {
	return Step{Do: "CREATE TABLE " + name + " " + definition, Undo: "DROP TABLE IF EXISTS " + name}
}

// CreateView returns the step that makes a view.
func CreateView(name, query string) Step {
	return Step{Do: "CREATE VIEW " + name + " AS " + query, Undo: "DROP VIEW IF EXISTS " + name}
}

// PriceAssumption says that one statement reads no more bytes than another, or with IsCheaper, fewer.
type PriceAssumption struct {
	Name       string
	SQL, Other string
	IsCheaper  bool
}

// Assumption is one check of an experiment's table, with the result that contractd relies on.
type Assumption struct {
	// Name says what is assumed, in words that give nothing away about the account.
	Name string
	// Columns are for the kind Schema.
	Columns []contract.Column
	// Clause is on {t}. A foreign key's parent is {u}.
	Clause contract.Clause
	Window *contract.Window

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
