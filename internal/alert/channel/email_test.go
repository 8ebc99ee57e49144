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

// smtpSession is a session on a real SMTP server.
type smtpSession struct {
	shown    *inbox
	loggedIn bool
}

func (*smtpSession) AuthMechanisms() []string { return []string{sasl.Plain} }
func (*smtpSession) Reset()                   {}
func (*smtpSession) Logout() error            { return nil }

func (m *smtpSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, _, password string) error {
		m.loggedIn = password == secret
		if !m.loggedIn {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (m *smtpSession) Mail(string, *smtp.MailOptions) error {
	if !m.loggedIn {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (m *smtpSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	switch to {
	case "gone@example.com", "spy@example.com":
		return &smtp.SMTPError{Code: 550, Message: "no"}
	case "policy@example.org":
		return &smtp.SMTPError{Code: 554, EnhancedCode: smtp.EnhancedCode{5, 7, 1}, Message: "Access denied"}
	case "outside@example.org":
		return &smtp.SMTPError{Code: 550, Message: "relay not permitted"}
	case "full@example.com":
		return &smtp.SMTPError{Code: 452, Message: "no"}
	}
	m.shown.add("delivered to " + to)
	return nil
}

func (m *smtpSession) Data(r io.Reader) error {
	message, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	subject, subjectErr := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	body, err := io.ReadAll(quotedprintable.NewReader(message.Body))

	isPlainText := strings.HasPrefix(message.Header.Get("Content-Type"), "text/plain")
	if message.Header.Get("Bcc") != "" || strings.ContainsAny(subject, "\r\n") || !isPlainText {
		return errors.New("data has leaked into the headers")
	}
	m.shown.add(subject + "\n" + message.Header.Get("Message-Id") + "\n" + string(body))
	return errors.Join(err, subjectErr)
}

func startSMTP(t *testing.T) service {
	shown := &inbox{}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) {
		return &smtpSession{shown: shown}, nil
	}))
	server.AllowInsecureAuth = true
	server.MaxLineLength = 1000
	server.MaxMessageBytes = 1 << 20

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(t, err)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = listener.Close() })

	entry := func(address string) string {
		host, port, _ := net.SplitHostPort(address)
		return fmt.Sprintf("{host: %s, port: %s, tls: none, username: me, password: %s, "+
			"from: contractd@example.com, to: team@example.com}", host, port, secret)
	}
	return service{address: listener.Addr().String(), shown: shown.String, entry: entry}
}

func TestMailToOwnersAndRefusals(t *testing.T) {
	s := startSMTP(t)
	directory := alert.Directory{Mailer: configured(t, Email, s.entry(s.address))}
	testbed.Must(t, directory.Find("ann@example.com").Send(t.Context(), opened()))
	shown := s.shown()
	onlyToAnn := strings.Contains(shown, "delivered to ann@") && !strings.Contains(shown, "team@")
	if !onlyToAnn || !strings.Contains(shown, "<msg_1@contractd>") {
		t.Error(shown)
	}

	refusalIsFinal := func(channel *alert.Channel) bool {
		err := channel.Send(t.Context(), opened())
		if err == nil {
			t.Fatal("it should have been refused")
		}
		return isFinal(err)
	}
	withSetting := func(old, replacement string) *alert.Channel {
		return configured(t, Email, strings.Replace(s.entry(s.address), old, replacement, 1))
	}
	if !refusalIsFinal(directory.Find("gone@example.com")) {
		t.Error("mail to an address that doesn't exist should not be retried")
	}
	if refusalIsFinal(directory.Find("full@example.com")) {
		t.Error("mail to a full mailbox should be retried")
	}
	if refusalIsFinal(withSetting(secret, "wrong")) {
		t.Error("mail with a wrong password should be retried")
	}

	// By default the channel must not fall back to sending in the clear.
	refusalIsFinal(withSetting("tls: none, ", ""))

	// One colleague who has left must not keep the alert from the rest of a list.
	toList := withSetting("team@example.com", "[gone@example.com, bo@example.com]")
	testbed.Must(t, toList.Send(t.Context(), opened()))
	if strings.Count(s.shown(), "<msg_1@contractd>") != 2 {
		t.Error(s.shown())
	}
}
