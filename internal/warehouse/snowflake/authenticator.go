package snowflake

import (
	"net/url"
	"strings"

	"github.com/snowflakedb/gosnowflake/v2"

	"github.com/contractd/contractd/internal/config/document"
)

// The authenticators that need a person, in Snowflake's words.
const (
	browserLogin = "externalbrowser"
	mfaLogin     = "username_password_mfa"
)

// readAuthenticator reads single sign-on and the second factor. It runs after the password has been read.
//
// Each session of a pool logs in, so the driver is told to keep the token that spares the person the next prompts.
func (r *loginReader) readAuthenticator() {
	authenticator := r.settings.Get("authenticator")
	passcode := r.settings.Get("passcode")
	r.config.Passcode = r.readSecret("passcode")
	if text := strings.ToLower(authenticator.Word()); isOktaURL(text) {
		r.settings.Require("password", "Okta needs the user's password")
		r.config.Authenticator = gosnowflake.AuthTypeOkta
		r.config.OktaURL, _ = url.Parse(text)
		return
	}

	method := authenticator.Choice("authenticator", browserLogin, mfaLogin)
	switch {
	case method == browserLogin:
		r.addMethod(browserLogin, gosnowflake.AuthTypeExternalBrowser)
		r.config.ClientStoreTemporaryCredential = gosnowflake.ConfigBoolTrue
		r.refuseIfUnattended(authenticator, "log in with a browser")
	case method == mfaLogin, r.config.Passcode != "":
		r.settings.Require("password", "a second factor goes with a password")
		r.config.Authenticator = gosnowflake.AuthTypeUsernamePasswordMFA
		r.config.ClientRequestMfaToken = gosnowflake.ConfigBoolTrue
		r.refuseIfUnattended(document.First(authenticator, passcode), "give a second factor")
	}
}

func (r *loginReader) refuseIfUnattended(key *document.Value, action string) {
	if r.settings.Unattended {
		key.Errorf("a daemon can't ask anyone to %s; give it a service user with a key pair, "+
			"as in docs/snowflake.md", action)
	}
}

// isOktaURL reports whether an authenticator is the address of an identity provider, which gets the password.
func isOktaURL(authenticator string) bool {
	address, err := url.Parse(authenticator)
	return err == nil && address.Scheme == "https" && address.Host != ""
}
