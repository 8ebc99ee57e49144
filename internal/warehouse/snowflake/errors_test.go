package snowflake

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"testing"
)

func TestNoErrorShowsASignedAddress(t *testing.T) {
	for _, cause := range []error{context.DeadlineExceeded, context.Canceled} {
		request := &url.Error{Op: "Get", URL: "https://storage.example/chunk?Signature=abc", Err: cause}
		for _, err := range []error{request, fmt.Errorf("checking for error: %w", request)} {
			if text := classify(err).Error(); strings.Contains(text, "Signature") {
				t.Errorf("the error is %q", text)
			}
		}
	}
}
