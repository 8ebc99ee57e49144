package contract

// Template marks a Query as an ODCS rule's. Its placeholders stand for bare names, and may be in strings too.
type Template struct {
	// Tables are the names that mean a table in the contract's schema when the query gives them no schema.
	Tables []string
	// Key stands for the query in the check's id. It is never run.
	Key string
}
