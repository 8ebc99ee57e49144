package channel

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/contractd/contractd/internal/alert"
)

func TestHTTPAnswers(t *testing.T) {
	for status, want := range map[int]alert.Failure{
		302: {},
		401: {},
		404: {},
		500: {},
		429: {RetryAfter: 7 * time.Second},
		400: {Final: true},
		410: {Final: true},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				w.Header().Set("Location", "/elsewhere")
				w.Header().Set("Retry-After", fmt.Sprint(want.RetryAfter.Seconds()))
				http.Error(w, "no such hook "+r.URL.Path, status)
			}
		}))
		err := post(t.Context(), server.URL+"/"+secret, nil, nil)
		server.Close()

		got, ok := errors.AsType[*alert.Failure](err)
		asWanted := ok && got.Final == want.Final && got.RetryAfter == want.RetryAfter
		if !asWanted || strings.Contains(err.Error(), secret) {
			t.Errorf("%d: got %#v", status, err)
		}
	}
}
