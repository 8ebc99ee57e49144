package snowflakerig

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

type object = map[string]any

// sqlError is a refusal that travels in the body of an HTTP 200.
type sqlError struct {
	Code    int
	State   string
	Message string
}

func (e *sqlError) Error() string {
	return fmt.Sprintf("%06d (%s): %s", e.Code, e.State, e.Message)
}

func send(w http.ResponseWriter, body object) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body) // The client may have gone.
}

func succeed(w http.ResponseWriter, data any) {
	send(w, object{"success": true, "data": data})
}

func refuse(w http.ResponseWriter, e *sqlError, queryID string) {
	send(w, object{
		"success": false, "code": fmt.Sprintf("%06d", e.Code), "message": e.Message,
		"data": object{"sqlState": e.State, "queryId": queryID},
	})
}

func acknowledge(w http.ResponseWriter, _ *http.Request, _ *session) {
	succeed(w, nil)
}

// receive reads a request's body, or answers that it can't.
func receive(w http.ResponseWriter, req *http.Request, body any) bool {
	decoder := json.NewDecoder(req.Body)
	decoder.UseNumber()
	if err := decoder.Decode(body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return false
	}
	return true
}

// setParameters copies parameters, which arrive in any case and as any JSON type.
func setParameters(into map[string]string, from object) {
	for name, value := range from {
		into[strings.ToUpper(name)] = fmt.Sprint(value)
	}
}
