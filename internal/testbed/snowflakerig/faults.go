package snowflakerig

import (
	"net/http"
	"slices"
	"strings"
)

// faults is guarded by the rig's mutex.
type faults struct {
	statuses []int
	queries  []queryFault
	stalls   []string
}

type queryFault struct {
	contains string
	failure  *sqlError
	times    int
}

// ExpireTokens answers each session's next request with 390112. Renewing the token works.
func (r *Rig) ExpireTokens() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.sessions {
		s.tokenExpired = true
	}
}

// ExpireSessions answers the existing sessions with 390114 from now on. A new login works.
func (r *Rig) ExpireSessions() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.sessions {
		s.ended = &sqlError{390114, "08001", "Authentication token has expired.  The user must authenticate again."}
	}
}

// FailHTTP answers the next query requests with an HTTP status. It replaces an earlier call.
func (r *Rig) FailHTTP(status, times int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.faults.statuses = slices.Repeat([]int{status}, times)
}

// FailQuery fails the next statements that hold a text.
func (r *Rig) FailQuery(contains string, code int, sqlState, message string, times int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.faults.queries = append(r.faults.queries, queryFault{contains, &sqlError{code, sqlState, message}, times})
}

// Stall keeps every statement that holds a text running, until it is aborted or STATEMENT_TIMEOUT_IN_SECONDS passes.
func (r *Rig) Stall(contains string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.faults.stalls = append(r.faults.stalls, contains)
}

func (r *Rig) failingHTTP(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		r.mu.Lock()
		status := 0
		if len(r.faults.statuses) > 0 {
			status = r.faults.statuses[0]
			r.faults.statuses = r.faults.statuses[1:]
		}
		r.mu.Unlock()
		if status != 0 {
			http.Error(w, http.StatusText(status), status)
			return
		}
		next(w, req)
	}
}

// failure uses up one failure that was planned for the statement, if there is any.
func (f *faults) failure(sql string) *sqlError {
	for i, fault := range f.queries {
		if fault.times > 0 && strings.Contains(sql, fault.contains) {
			f.queries[i].times--
			return fault.failure
		}
	}
	return nil
}

func (f *faults) stalled(sql string) bool {
	return slices.ContainsFunc(f.stalls, func(text string) bool { return strings.Contains(sql, text) })
}
