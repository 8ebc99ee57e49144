package warehouse

// SessionKind says under which settings a statement runs.
type SessionKind int

// The kinds of session. Both have the same login, limits and protections.
const (
	// UTCSession is in UTC whatever the warehouse's default is, so that a rule means the same everywhere.
	UTCSession SessionKind = iota
	// DBTSession is what dbt gets with the same login: it keeps the time zone that the warehouse gives it.
	DBTSession
)
