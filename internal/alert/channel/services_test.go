package channel

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"
)

// acceptFunc checks one request to a stand-in, and adds to shown what a reader would see.
type acceptFunc[T any] func(body T, raw []byte, r *http.Request, shown *inbox) error

// startHTTP serves a stand-in that decodes each body into a T. What accept refuses is a 400, and fails the test.
func startHTTP[T any](t *testing.T, maxBytes int, extraSettings string, accept acceptFunc[T]) service {
	shown := &inbox{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body T
		raw, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(maxBytes)))
		err = errors.Join(err, json.Unmarshal(raw, &body))
		if err == nil {
			err = accept(body, raw, r, shown)
		}
		if err != nil || r.Header.Get("Content-Type") != "application/json" {
			t.Errorf("the service refuses this: %v", err)
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	t.Cleanup(server.Close)

	return service{
		address: server.Listener.Addr().String(),
		shown:   shown.String,
		entry: func(address string) string {
			return fmt.Sprintf("{url: 'http://%s/%s', %s}", address, secret, extraSettings)
		},
	}
}

type slackTextObject struct {
	Type, Text string
	Verbatim   bool
}

type slackPost struct {
	Text   string
	Blocks []struct {
		Type             string
		Text             *slackTextObject
		Fields, Elements []slackTextObject
	}
}

var (
	slackEntity  = regexp.MustCompile(`&(amp|lt|gt);`)
	slackOwnLink = regexp.MustCompile(`^<http://127.0.0.1:8080/incidents(/inc1)?\|Open in contractd>$`)
	// slackBlockLimits has the longest text that each type of block takes.
	slackBlockLimits = map[string]int{"header": 150, "section": 3000}
)

func checkSlackText(text slackTextObject, limit int) error {
	length := utf8.RuneCountInString(text.Text)
	isMarkup := text.Type == "mrkdwn"
	isCodeBlock := text.Verbatim && strings.Count(text.Text, "```") == 2 && strings.HasPrefix(text.Text, "```")
	switch {
	case length == 0 || length > limit:
		return fmt.Errorf("a text of %d characters, where the limit is %d", length, limit)
	case isMarkup && slackOwnLink.MatchString(text.Text):
		return nil
	case strings.ContainsAny(slackEntity.ReplaceAllString(text.Text, ""), "<>&"):
		return fmt.Errorf("unescaped: %s", text.Text)
	case isMarkup && !isCodeBlock:
		return fmt.Errorf("data outside a code block: %s", text.Text)
	}
	return nil
}

func startSlack(t *testing.T) service {
	// Slack has been reported to refuse a message of about this size.
	const maxBytes = 13_000
	return startHTTP(t, maxBytes, "", func(post slackPost, _ []byte, _ *http.Request, shown *inbox) error {
		var errs []error
		take := func(text slackTextObject, limit int) {
			errs = append(errs, checkSlackText(text, limit))
			shown.add(html.UnescapeString(text.Text))
		}

		take(slackTextObject{Text: post.Text}, 40_000)
		for _, block := range post.Blocks {
			if block.Text != nil {
				take(*block.Text, slackBlockLimits[block.Type])
			}
			for _, text := range append(block.Fields, block.Elements...) {
				take(text, 2000)
			}
			if len(block.Fields) > 10 || len(post.Blocks) > 50 {
				return errors.New("too many fields or blocks")
			}
		}
		return errors.Join(errs...)
	})
}

type teamsPost struct {
	Type        string
	Attachments []struct {
		ContentType string
		Content     struct {
			Type    string
			Actions []struct{ Type, URL string }
			Body    []struct {
				Type    string
				Inlines []struct{ Type, Text string }
			}
		}
	}
}

func startTeams(t *testing.T) service {
	return startHTTP(t, 28_000, "", func(post teamsPost, _ []byte, _ *http.Request, shown *inbox) error {
		if post.Type != "message" || len(post.Attachments) != 1 {
			return errors.New("not a message with one attachment")
		}
		attached := post.Attachments[0]
		isAdaptive := attached.ContentType == "application/vnd.microsoft.card.adaptive"
		if !isAdaptive || attached.Content.Type != "AdaptiveCard" {
			return errors.New("not an Adaptive Card")
		}

		shown.add(fmt.Sprint(attached.Content.Actions))
		for _, block := range attached.Content.Body {
			for _, run := range block.Inlines {
				shown.add(run.Text)
			}
			if block.Type != "RichTextBlock" {
				return fmt.Errorf("a %s would read Markdown in the data", block.Type)
			}
		}
		return nil
	})
}

type pagerDutyPost struct {
	RoutingKey string `json:"routing_key"`
	DedupKey   string `json:"dedup_key"`
	Action     string `json:"event_action"`
	Payload    struct {
		Summary, Source, Severity string
		Details                   map[string]any `json:"custom_details"`
	}
}

func startPagerDuty(t *testing.T) service {
	var firing atomic.Value
	firing.Store("")
	accept := func(post pagerDutyPost, _ []byte, _ *http.Request, shown *inbox) error {
		p := post.Payload
		knownSeverity := slices.Contains([]string{"critical", "error", "warning", "info"}, p.Severity)
		validPayload := p.Summary != "" && len(p.Summary) <= 1024 && p.Source != "" && knownSeverity
		switch {
		case post.RoutingKey != secret || post.DedupKey == "" || len(post.DedupKey) > 255:
			return errors.New("a bad routing or dedup key")
		case post.Action == "resolve":
			firing.CompareAndSwap(post.DedupKey, "")
		case post.Action != "trigger" || !validPayload:
			return fmt.Errorf("a bad event: %.200v", post)
		default:
			firing.Store(post.DedupKey)
			shown.add(fmt.Sprint(p.Summary, p.Details))
		}
		return nil
	}

	s := startHTTP(t, 512<<10, "routing_key: "+secret, accept)
	s.open = func() bool { return firing.Load() != "" }
	return s
}

func startWebhook(t *testing.T) service {
	encode := base64.StdEncoding.EncodeToString
	key := []byte(secret)
	retiredKey := []byte("the secret that is being retired")
	settings := fmt.Sprintf("secret: [whsec_%s, whsec_%s]", encode(retiredKey), encode(key))

	return startHTTP(t, 20<<10, settings, func(body map[string]any, raw []byte, r *http.Request, shown *inbox) error {
		id := r.Header.Get("webhook-id")
		timestamp := r.Header.Get("webhook-timestamp")
		mac := hmac.New(sha256.New, key)
		_, _ = fmt.Fprintf(mac, "%s.%s.%s", id, timestamp, raw)
		signed := slices.Contains(strings.Fields(r.Header.Get("webhook-signature")), "v1,"+encode(mac.Sum(nil)))

		sent, _ := strconv.ParseInt(timestamp, 10, 64)
		recent := time.Since(time.Unix(sent, 0)).Abs() <= 5*time.Minute
		if !signed || !recent || id != "msg_1" {
			return errors.New("a bad signature")
		}

		shown.add(fmt.Sprint(body))
		if body["omitted_checks"] != nil {
			shown.add(fmt.Sprint(body["omitted_checks"], " more checks left out"))
		}
		return nil
	})
}
