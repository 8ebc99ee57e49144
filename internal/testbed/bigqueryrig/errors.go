package bigqueryrig

import (
	"errors"
	"fmt"
	"net/http"

	bq "google.golang.org/api/bigquery/v2"
)

// statusCancelled is what Google's APIs answer about cancelled work.
const statusCancelled = 499

// apiError is a failure in BigQuery's terms.
type apiError struct {
	status  int
	reason  string
	message string
}

func (e *apiError) Error() string { return e.reason + ": " + e.message }

func (e *apiError) proto() *bq.ErrorProto {
	return &bq.ErrorProto{Reason: e.reason, Message: e.message}
}

func (e *apiError) body() map[string]any {
	return map[string]any{"error": map[string]any{
		"code":    e.status,
		"message": e.message,
		"errors":  []map[string]string{{"domain": "global", "reason": e.reason, "message": e.message}},
	}}
}

// asAPIError gives the rig's own failures a status that the client doesn't retry, so they show at once.
func asAPIError(err error) *apiError {
	if known, ok := errors.AsType[*apiError](err); ok {
		return known
	}
	return &apiError{http.StatusNotImplemented, "notImplemented", "The rig failed: " + err.Error()}
}

func invalid(format string, args ...any) error {
	return &apiError{http.StatusBadRequest, "invalid", fmt.Sprintf(format, args...)}
}

func invalidQuery(format string, args ...any) error {
	return &apiError{http.StatusBadRequest, "invalidQuery", fmt.Sprintf(format, args...)}
}

func notFound(format string, args ...any) error {
	return &apiError{http.StatusNotFound, "notFound", "Not found: " + fmt.Sprintf(format, args...)}
}

func duplicate(format string, args ...any) error {
	return &apiError{http.StatusConflict, "duplicate", "Already Exists: " + fmt.Sprintf(format, args...)}
}

func denied(format string, args ...any) error {
	return &apiError{http.StatusForbidden, "accessDenied", "Access Denied: " + fmt.Sprintf(format, args...)}
}

func unsupported(what string) error {
	return &apiError{http.StatusNotImplemented, "notImplemented", "The rig does not support " + what + "."}
}
