package channel

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/wneessen/go-mail"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/config/document"
)

type mailer struct {
	host    string
	from    string
	options []mail.Option
}

// Email configures a channel that sends plain-text mail through an SMTP server.
func Email(settings alert.Settings) *alert.Channel {
	m := mailer{
		host:    settings.Require("host", "give the SMTP server's name").Word(),
		from:    readAddress(settings.Require("from", "give the sender's address")),
		options: readSMTPOptions(settings),
	}

	var to []string
	for _, address := range settings.Get("to").OneOrMany() {
		to = append(to, readAddress(address))
	}
	return m.channel(to...)
}

func readSMTPOptions(settings alert.Settings) []mail.Option {
	defaultPort := 587
	security := mail.WithTLSPolicy(mail.TLSMandatory)
	auth := mail.SMTPAuthAutoDiscover
	switch settings.Get("tls").Choice("tls mode", "starttls", "implicit", "none") {
	case "implicit":
		defaultPort = 465
		security = mail.WithSSL()
	case "none":
		defaultPort = 25
		security = mail.WithTLSPolicy(mail.NoTLS)
		// The library sends a plain password without TLS to this machine only.
		auth = mail.SMTPAuthPlain
	}
	port := settings.Get("port").Int(defaultPort, 1, 65535)
	options := []mail.Option{security, mail.WithPort(port), mail.WithTimeout(15 * time.Second)}

	username := settings.Get("username").Word()
	password := settings.Get("password").Text()
	settings.Secret(password)
	if username != "" {
		options = append(options, mail.WithSMTPAuth(auth), mail.WithUsername(username), mail.WithPassword(password))
	}
	return options
}

func readAddress(v *document.Value) string {
	if v.IsScalar() && mail.NewMsg().To(v.Word()) != nil {
		v.Errorf("%q is not an e-mail address", v.Written())
	}
	return v.Word()
}

// channel returns a channel that mails the recipients. With no recipients the channel has no Send, and only carries
// mail to owners and to the addresses that routes list.
func (m mailer) channel(to ...string) *alert.Channel {
	c := &alert.Channel{
		Fingerprint: alert.NewFingerprint("email", append([]string{m.host}, to...)...),
		Mail:        func(address string) *alert.Channel { return m.channel(address) },
	}
	if len(to) == 0 {
		return c
	}

	c.Send = func(ctx context.Context, message alert.Message) error {
		thread := ""
		if message.Incident != nil {
			thread = message.Incident.ID
		}
		return m.sendToAll(ctx, to, newCard(message.Shortened(5*maxChecks)), message.ID, thread)
	}
	c.Digest = func(ctx context.Context, messages []alert.Message) error {
		id := fmt.Sprintf("%s.%d", messages[0].ID, len(messages))
		return m.sendToAll(ctx, to, digestCard(messages, len(messages)), id, "")
	}
	return c
}

// sendToAll sends one mail to all recipients. A single address that no longer exists gets that mail refused, so after
// a refusal each recipient gets a separate mail.
func (m mailer) sendToAll(ctx context.Context, to []string, c card, id, thread string) error {
	refusal := m.send(ctx, to, c, id, thread)
	if len(to) == 1 || !isRefusal(refusal) {
		return refusal
	}

	reached := false
	for _, address := range to {
		err := m.send(ctx, []string{address}, c, id, thread)
		if err != nil && !isRefusal(err) {
			return err
		}
		if err != nil && !isFinal(err) {
			refusal = err
		}
		reached = reached || err == nil
	}
	if reached {
		return nil
	}
	return refusal
}

// isRefusal reports whether the server refused a mail or its recipients with a permanent code.
func isRefusal(err error) bool {
	refusal, ok := errors.AsType[*mail.SendError](err)
	return ok && refusal.ErrorCode() >= 550 && refusal.Reason != mail.ErrSMTPMailFrom
}

// aboutPolicy matches the status codes for security and policy, and the wording of servers that send no such code.
var aboutPolicy = regexp.MustCompile(`(?i)\b5\.7\.\d+\b|\b55\d [^@<]*\b(relay|authenticat)`)

func isFinal(err error) bool {
	failure, ok := errors.AsType[*alert.Failure](err)
	return ok && failure.Final
}

func (m mailer) send(ctx context.Context, to []string, c card, id, thread string) error {
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := errors.Join(message.From(m.from), message.To(to...)); err != nil {
		return &alert.Failure{Err: err, Final: true}
	}
	message.Subject("[contractd] " + alert.Truncate(oneLine(c.title), 200))
	// The same id on a retry lets a mail client drop the duplicate.
	message.SetMessageIDWithValue(id + "@contractd")
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	if thread != "" {
		message.SetGenHeader(mail.HeaderReferences, "<"+thread+"@contractd>")
	}
	message.SetBodyString(mail.TypeTextPlain, c.title+"\n\n"+c.text()+"\n")

	client, err := mail.NewClient(m.host, m.options...)
	if err != nil {
		return err
	}
	err = client.DialAndSendWithContext(ctx, message)
	if message.IsDelivered() {
		return nil
	}

	// A refused sender, login or relay is retried, since the settings can still be corrected in time.
	if isRefusal(err) && !aboutPolicy.MatchString(err.Error()) {
		return &alert.Failure{Err: err, Final: true}
	}
	return err
}
