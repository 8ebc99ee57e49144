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

	"github.com/contractd/contractd/internal/alert"
)

// startHTTP serves a stand-in that decodes each body into a T. What accept refuses is a 400, and fails the test.
func startHTTP[T any](t *testing.T, limit int, entry string, accept func(body T, raw []byte, r *http.Request, shown *inbox) error) service {
	shown := &inbox{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body T
		raw, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(limit)))
		if err = errors.Join(err, json.Unmarshal(raw, &body)); err == nil {
			err = accept(body, raw, r, shown)
		}
		if err != nil || r.Header.Get("Content-Type") != "application/json" {
			t.Errorf("the service refuses this: %v", err)
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	t.Cleanup(server.Close)
	return service{
		address: server.Listener.Addr().String(), shown: shown.String,
		entry: func(address string) string { return fmt.Sprintf("{url: 'http://%s/%s', %s}", address, secret, entry) },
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

func startSlack(t *testing.T) service {
	entity, ownLink := regexp.MustCompile(`&(amp|lt|gt);`), regexp.MustCompile(`^<http://127.0.0.1:8080/incidents(/inc1)?\|Open in contractd>$`)
	return startHTTP(t, 40_000, "", func(post slackPost, _ []byte, _ *http.Request, shown *inbox) (err error) {
		take := func(text slackTextObject, limit int) {
			switch n := utf8.RuneCountInString(text.Text); {
			case n == 0 || n > limit:
				err = fmt.Errorf("a text of %d characters, where the limit is %d", n, limit)
			case text.Type == "mrkdwn" && ownLink.MatchString(text.Text):
			case strings.ContainsAny(entity.ReplaceAllString(text.Text, ""), "<>&"):
				err = fmt.Errorf("unescaped: %s", text.Text)
			case text.Type == "mrkdwn" && (!text.Verbatim || strings.Count(text.Text, "```") != 2 || !strings.HasPrefix(text.Text, "```")):
				err = fmt.Errorf("data outside a code block: %s", text.Text)
			}
			shown.add(html.UnescapeString(text.Text))
		}
		take(slackTextObject{Text: post.Text}, 40_000)
		for _, block := range post.Blocks {
			if block.Text != nil {
				take(*block.Text, map[string]int{"header": 150, "section": 3000}[block.Type])
			}
			for _, text := range append(block.Fields, block.Elements...) {
				take(text, 2000)
			}
			if len(block.Fields) > 10 || len(post.Blocks) > 50 {
				return errors.New("too many fields or blocks")
			}
		}
		return err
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
		if post.Type != "message" || len(post.Attachments) != 1 || post.Attachments[0].ContentType != "application/vnd.microsoft.card.adaptive" || post.Attachments[0].Content.Type != "AdaptiveCard" {
			return errors.New("not a message with one Adaptive Card")
		}
		shown.add(fmt.Sprint(post.Attachments[0].Content.Actions))
		for _, block := range post.Attachments[0].Content.Body {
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
	s := startHTTP(t, 512<<10, "routing_key: "+secret, func(post pagerDutyPost, _ []byte, _ *http.Request, shown *inbox) error {
		switch p := post.Payload; {
		case post.RoutingKey != secret || post.DedupKey == "" || len(post.DedupKey) > 255:
			return errors.New("a bad routing or dedup key")
		case post.Action == "resolve":
			firing.CompareAndSwap(post.DedupKey, "")
		case post.Action != "trigger" || p.Summary == "" || len(p.Summary) > 1024 || p.Source == "" || !slices.Contains([]string{"critical", "error", "warning", "info"}, p.Severity):
			return fmt.Errorf("a bad event: %.200v", post)
		default:
			firing.Store(post.DedupKey)
			shown.add(fmt.Sprint(p.Summary, p.Details))
		}
		return nil
	})
	s.open = func() bool { return firing.Load() != "" }
	return s
}

func startWebhook(t *testing.T) service {
	key := []byte(secret)
	entry := fmt.Sprintf("secret: [whsec_%s, whsec_%s]", base64.StdEncoding.EncodeToString([]byte("the secret that is being retired")), base64.StdEncoding.EncodeToString(key))
	return startHTTP(t, 20<<10, entry, func(body map[string]any, raw []byte, r *http.Request, shown *inbox) error {
		mac := hmac.New(sha256.New, key)
		_, _ = fmt.Fprintf(mac, "%s.%s.%s", r.Header.Get("webhook-id"), r.Header.Get("webhook-timestamp"), raw)
		sent, _ := strconv.ParseInt(r.Header.Get("webhook-timestamp"), 10, 64)
		if !slices.Contains(strings.Fields(r.Header.Get("webhook-signature")), "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil))) ||
			r.Header.Get("webhook-id") != "msg_1" || time.Since(time.Unix(sent, 0)).Abs() > 5*time.Minute {
			return errors.New("a bad signature")
		}
		if shown.add(fmt.Sprint(body)); body["omitted_checks"] != nil {
			shown.add(fmt.Sprint(body["omitted_checks"], " more checks left out"))
		}
		return nil
	})
}

func TestHTTPAnswers(t *testing.T) {
	for status, want := range map[int]alert.Failure{
		302: {}, 401: {}, 404: {}, 500: {}, 429: {RetryAfter: 7 * time.Second}, 400: {Final: true}, 410: {Final: true},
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
		if got, known := errors.AsType[*alert.Failure](err); !known || got.Final != want.Final || got.RetryAfter != want.RetryAfter || strings.Contains(err.Error(), secret) {
			t.Errorf("%d: got %#v", status, err)
		}
	}
}
