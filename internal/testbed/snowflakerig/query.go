package snowflakerig

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// pollTime is how long a request for a running statement's result is held.
const pollTime = time.Second

// Query is a statement that arrived through the driver.
type Query struct {
	ID, SQL, Tag  string
	Parameters    map[string]string // The session's and then the statement's own, with upper-case keys.
	UsedWarehouse bool              // False if the statement was stalled or failed on purpose.
	Running       bool
	Aborted       bool // By the client; a timeout doesn't count.
}

// statement is guarded by the rig's mutex, but its outcome is fixed once done is closed.
type statement struct {
	Query
	session   *session
	requestID string
	done      chan struct{}
	outcome   reply
}

// Queries returns the statements in their order of arrival. A request that FailHTTP or an expired token
// turned away never became one.
func (r *Rig) Queries() []Query {
	r.mu.Lock()
	defer r.mu.Unlock()
	queries := make([]Query, len(r.statements))
	for i, st := range r.statements {
		queries[i] = st.Query
		queries[i].Parameters = maps.Clone(st.Parameters)
	}
	return queries
}

type queryRequest struct {
	SQL          string `json:"sqlText"`
	Async        bool   `json:"asyncExec"`
	DescribeOnly bool
	Parameters   object
	Bindings     json.RawMessage
}

func (r *Rig) query(w http.ResponseWriter, req *http.Request, s *session) {
	var body queryRequest
	if !receive(w, req, &body) {
		return
	}
	st, work := r.admit(s, req.URL.Query().Get("requestId"), body)
	if work != nil {
		rep := r.engine.call(*work)
		if rep.Error == nil {
			// ALTER SESSION may have set any.
			rep.Error = checkParameters(rep.Session.Parameters)
		}
		r.mu.Lock()
		if rep.Error == nil {
			s.state = rep.Session
		}
		st.finish(rep)
		r.mu.Unlock()
	}
	if body.Async {
		st.pending(w, "333334")
		return
	}
	r.answer(w, st)
}

// admit records a statement and returns the request for the engine. The request is nil after a fault or on a retry.
func (r *Rig) admit(s *session, requestID string, body queryRequest) (*statement, *request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if st := r.find(func(st *statement) bool { return st.session == s && st.requestID == requestID }); st != nil {
		return st, nil
	}
	parameters := maps.Clone(s.state.Parameters)
	setParameters(parameters, body.Parameters)
	st := &statement{
		Query: Query{
			ID:         fmt.Sprintf("01b00000-0000-4000-8000-%012x", len(r.statements)+1),
			SQL:        body.SQL,
			Tag:        parameters["QUERY_TAG"],
			Parameters: parameters,
			Running:    true,
		},
		session:   s,
		requestID: requestID,
		done:      make(chan struct{}),
	}
	r.statements = append(r.statements, st)

	if failure := checkParameters(parameters); failure != nil {
		st.finish(reply{Error: failure})
		return st, nil
	}
	if failure := r.faults.failure(body.SQL); failure != nil {
		st.finish(reply{Error: failure})
		return st, nil
	}
	if r.faults.stalled(body.SQL) {
		r.timeOut(st)
		return st, nil
	}
	return st, &request{
		Op:             "sql",
		Session:        s.state,
		SQL:            body.SQL,
		Zone:           parameters["TIMEZONE"],
		Bindings:       body.Bindings,
		DescribeOnly:   body.DescribeOnly,
		SecondaryRoles: strings.Join(r.users[s.state.User].SecondaryRoles, ","),
	}
}

func (r *Rig) timeOut(st *statement) {
	seconds, _ := strconv.Atoi(st.Parameters["STATEMENT_TIMEOUT_IN_SECONDS"])
	if seconds <= 0 {
		return
	}
	time.AfterFunc(time.Duration(seconds)*time.Second, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		message := fmt.Sprintf("Statement reached its statement or warehouse timeout of %d second(s) and was canceled.",
			seconds)
		st.finish(reply{Error: &sqlError{630, "57014", message}})
	})
}

// find needs the rig's mutex.
func (r *Rig) find(matches func(*statement) bool) *statement {
	if i := slices.IndexFunc(r.statements, matches); i >= 0 {
		return r.statements[i]
	}
	return nil
}

func (r *Rig) result(w http.ResponseWriter, req *http.Request, _ *session) {
	r.mu.Lock()
	st := r.find(func(st *statement) bool { return st.ID == req.PathValue("id") })
	r.mu.Unlock()
	if st == nil {
		refuse(w, &sqlError{709, "02000", "Statement " + req.PathValue("id") + " not found"}, "")
		return
	}
	select {
	case <-st.done:
	case <-time.After(pollTime):
	case <-req.Context().Done():
	case <-r.closing:
	}
	r.answer(w, st)
}

func (r *Rig) abort(w http.ResponseWriter, req *http.Request, s *session) {
	var body struct{ RequestID string }
	if !receive(w, req, &body) {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	st := r.find(func(st *statement) bool { return st.session == s && st.requestID == body.RequestID })
	if st == nil || !st.Running {
		refuse(w, &sqlError{605, "57014", "Identified SQL statement is not currently executing."}, "")
		return
	}
	st.Aborted = true
	st.finish(reply{Error: &sqlError{604, "57014", "SQL execution canceled"}})
	succeed(w, nil)
}

// finish needs the rig's mutex. The first outcome stands.
func (st *statement) finish(outcome reply) {
	if st.Running {
		st.Running = false
		st.UsedWarehouse = outcome.UsedWarehouse
		st.outcome = outcome
		close(st.done)
	}
}

func (st *statement) pending(w http.ResponseWriter, code string) {
	data := object{"queryId": st.ID, "getResultUrl": "/queries/" + st.ID + "/result"}
	send(w, object{"success": true, "code": code, "data": data})
}

func (r *Rig) answer(w http.ResponseWriter, st *statement) {
	select {
	case <-st.done:
	default:
		st.pending(w, "333333")
		return
	}
	if st.outcome.Error != nil {
		refuse(w, st.outcome.Error, st.ID)
		return
	}

	data, err := r.resultData(st)
	if err != nil {
		refuse(w, &sqlError{603, "XX000", "Test rig bug: " + err.Error()}, st.ID)
		return
	}

	final := st.outcome.Session
	maps.Copy(data, object{
		"queryId":            st.ID,
		"parameters":         []object{{"name": "TIMEZONE", "value": final.Parameters["TIMEZONE"]}},
		"finalDatabaseName":  final.Database,
		"finalSchemaName":    final.Schema,
		"finalWarehouseName": final.Warehouse,
		"finalRoleName":      final.Role,
	})
	succeed(w, data)
}
