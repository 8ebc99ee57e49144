package snowflakerig

import (
	"crypto/rand"
	"net/http"
	"strings"
)

// session is guarded by the rig's mutex.
type session struct {
	id            int
	token, master string
	tokenExpired  bool
	ended         *sqlError
	state         state
}

// open starts a session and returns a copy of it.
func (r *Rig) open(initial state) session {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := &session{id: len(r.sessions) + 1, token: rand.Text(), master: rand.Text(), state: initial}
	r.sessions = append(r.sessions, s)
	return *s
}

func bearer(req *http.Request) string {
	return strings.Trim(strings.TrimPrefix(req.Header.Get("Authorization"), "Snowflake Token="), `"`)
}

func mustLogIn() *sqlError {
	return &sqlError{390104, "08001", "User must login again to access the service."}
}

func (r *Rig) authorized(next func(http.ResponseWriter, *http.Request, *session)) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		s, failure := r.sessionOf(bearer(req))
		if failure != nil {
			refuse(w, failure, "")
			return
		}
		next(w, req, s)
	}
}

func (r *Rig) sessionOf(token string) (*session, *sqlError) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.sessions {
		if s.token != token {
			continue
		}
		if s.ended == nil && s.tokenExpired {
			return nil, &sqlError{390112, "08001", "Your session has expired. Please login again."}
		}
		return s, s.ended
	}
	return nil, mustLogIn()
}

func (r *Rig) renew(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.sessions {
		if s.master != bearer(req) {
			continue
		}
		if s.ended != nil {
			refuse(w, s.ended, "")
			return
		}
		s.token = rand.Text()
		s.tokenExpired = false
		succeed(w, object{"sessionToken": s.token, "masterToken": s.master, "sessionId": s.id})
		return
	}
	refuse(w, mustLogIn(), "")
}

func (r *Rig) logOut(w http.ResponseWriter, _ *http.Request, s *session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.ended = &sqlError{390111, "08001", "Session no longer exists. New login required to access the service."}
	succeed(w, nil)
}
