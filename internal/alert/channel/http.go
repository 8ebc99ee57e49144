package channel

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/config/document"
)

// ReadURL reads an http or https address. The whole address is a secret, since services put tokens in the path.
func ReadURL(v *document.Value, secret func(string)) string {
	if !v.IsSet() {
		return ""
	}
	address, err := url.Parse(v.Word())
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		v.Errorf("this is not an http:// or https:// address")
		return ""
	}

	secret(v.Word())
	if password, has := address.User.Password(); has {
		secret(password)
	}
	return v.Word()
}

// withoutLogin returns an address without its user and password, which don't say where messages go.
func withoutLogin(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	parsed.User = nil
	return parsed.String()
}

// Ping fetches an address, as a heartbeat monitor expects.
func Ping(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return call(ctx, http.MethodGet, address, nil, nil)
}

// post sends JSON.
func post(ctx context.Context, address string, body []byte, header http.Header) error {
	return call(ctx, http.MethodPost, address, body, header)
}

// call makes one request. Its errors never hold the address, even if the receiver echoes it.
func call(ctx context.Context, method, address string, body []byte, header http.Header) error {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("the address is not valid")
	}
	for name, values := range header {
		request.Header[name] = values
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "contractd")

	// A redirect would turn the POST into a GET that "succeeds" without the message.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		return withAddress.Err
	}
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()

	answer, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	if response.StatusCode/100 == 2 {
		return nil
	}

	status := response.StatusCode
	reason := fmt.Sprintf("the receiver answered %d %s", status, http.StatusText(status))
	if said := explanation(request, response, answer); said != "" {
		reason += ": " + said
	}
	return &alert.Failure{
		Err:        &statusError{status: status, reason: reason},
		Final:      isFinalStatus(status),
		RetryAfter: retryAfter(response.Header.Get("Retry-After")),
	}
}

// statusError is an answer other than 2xx.
type statusError struct {
	status int
	reason string
}

func (e *statusError) Error() string { return e.reason }

// isFinalStatus reports whether the receiver refused the message itself. A 401, 403 or 404 is not final:
// it is about the channel's settings, which can still be corrected in time.
func isFinalStatus(status int) bool {
	switch status {
	case http.StatusBadRequest, http.StatusGone, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return true
	}
	return false
}

// retryAfter reads a Retry-After header, in seconds or as a date. It returns zero for anything else.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseInt(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	return 0
}
