package api

import (
	"context"
	"errors"
	"net/http"
	"time"
)

func (*handler) alive(*http.Request) (any, error) {
	return map[string]bool{"alive": true}, nil
}

// ready reports a standby as ready too, because a standby serves the whole API.
func (h *handler) ready(r *http.Request) (any, error) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()

	status := h.service.Status()
	if status.Stall != "" {
		// The reason is for those who have the token.
		return nil, statusError{http.StatusServiceUnavailable, errors.New("results are not being recorded")}
	}
	answer := map[string]bool{"ready": true, "leader": status.Leading, "config_ok": status.LoadError == ""}
	return answer, h.service.Ping(ctx)
}
