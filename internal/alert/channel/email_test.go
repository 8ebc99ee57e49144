package channel

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"strings"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/testbed"
)

// mailbox is a session on a real SMTP server.
type mailbox struct {
	shown    *inbox
	loggedIn bool
}

func (*mailbox) AuthMechanisms() []string { return []string{sasl.Plain} }
func (*mailbox) Reset()                   {}
func (*mailbox) Logout() error            { return nil }

func (m *mailbox) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, _, password string) error {
		if m.loggedIn = password == secret; !m.loggedIn {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (m *mailbox) Mail(string, *smtp.MailOptions) error {
	if !m.loggedIn {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (m *mailbox) Rcpt(to string, _ *smtp.RcptOptions) error {
	if code := map[string]int{"gone@example.com": 550, "full@example.com": 452, "spy@example.com": 550}[to]; code != 0 {
		return &smtp.SMTPError{Code: code, Message: "no"}
	}
	m.shown.add("delivered to " + to)
	return nil
}

func (m *mailbox) Data(r io.Reader) error {
	message, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	subject, subjectErr := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	body, err := io.ReadAll(quotedprintable.NewReader(message.Body))
	if message.Header.Get("Bcc") != "" || strings.ContainsAny(subject, "\r\n") || !strings.HasPrefix(message.Header.Get("Content-Type"), "text/plain") {
		return errors.New("data has leaked into the headers")
	}
	m.shown.add(subject + "\n" + message.Header.Get("Message-Id") + "\n" + string(body))
	return errors.Join(err, subjectErr)
}

func startSMTP(t *testing.T) service {
	shown := &inbox{}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &mailbox{shown: shown}, nil }))
	server.AllowInsecureAuth, server.MaxLineLength, server.MaxMessageBytes = true, 1000, 1<<20
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(t, err)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = listener.Close() })
	return service{address: listener.Addr().String(), shown: shown.String, entry: func(address string) string {
		host, port, _ := net.SplitHostPort(address)
		return fmt.Sprintf("{host: %s, port: %s, tls: none, username: me, password: %s, from: contractd@example.com, to: team@example.com}", host, port, secret)
	}}
}

func TestMailToOwnersAndRefusals(t *testing.T) {
	s := startSMTP(t)
	directory := alert.Directory{Mailer: configured(t, Email, s.entry(s.address))}
	testbed.Must(t, directory.Find("ann@example.com").Send(t.Context(), opened()))
	if shown := s.shown(); !strings.Contains(shown, "delivered to ann@") || strings.Contains(shown, "team@") || !strings.Contains(shown, "<msg_1@contractd>") {
		t.Error(shown)
	}
	refusedForGood := func(channel *alert.Channel) bool {
		err := channel.Send(t.Context(), opened())
		if err == nil {
			t.Fatal("it should have been refused")
		}
		return isFinal(err)
	}
	changed := func(old, replacement string) *alert.Channel {
		return configured(t, Email, strings.Replace(s.entry(s.address), old, replacement, 1))
	}
	if !refusedForGood(directory.Find("gone@example.com")) || refusedForGood(directory.Find("full@example.com")) || refusedForGood(changed(secret, "wrong")) {
		t.Error("only an address that doesn't exist is final")
	}
	// By default it must not fall back to sending in the clear.
	refusedForGood(changed("tls: none, ", ""))

	// One colleague who has left must not keep the alert from the rest of a list.
	testbed.Must(t, changed("team@example.com", "[gone@example.com, bo@example.com]").Send(t.Context(), opened()))
	if strings.Count(s.shown(), "<msg_1@contractd>") != 2 {
		t.Error(s.shown())
	}
}
