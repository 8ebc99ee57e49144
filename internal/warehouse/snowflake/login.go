package snowflake

import (
	"cmp"
	"strings"

	"github.com/snowflakedb/gosnowflake/v2"

	"github.com/contractd/contractd/internal/warehouse"
)

// loginReader reads the keys of every login method into an account.
type loginReader struct {
	account
	settings warehouse.Settings
	// methods names each method that is configured. There must be exactly one.
	methods []string
}

func readLogin(settings warehouse.Settings, config gosnowflake.Config) account {
	r := &loginReader{account: account{config: config}, settings: settings}
	r.readKeyPair()
	token := r.readAccessToken()
	oauthToken, oauthFile := r.readOAuth()
	identityToken, identityFile := r.readWorkloadIdentity()
	r.readPassword()
	r.readAuthenticator()

	// A valid config has only one method, so concatenating picks that method's value.
	r.config.Token = strings.TrimSpace(token + oauthToken + identityToken)
	if path := oauthFile + identityFile; path != "" {
		r.tokenFile = settings.Path(path)
	}

	switch {
	case len(r.methods) > 1:
		settings.Errorf("there are several logins here (%s); keep one", strings.Join(r.methods, ", "))
	case len(r.methods) == 0 && !settings.HasUnset():
		settings.Errorf("no login is given; add private_key_file, token, oauth, workload_identity, password, " +
			"authenticator or connection")
	case r.key != "", r.keyFile != "", r.config.Password != "", usesBrowser(r.config):
		settings.Require("user", "give the login's user name")
	}
	return r.account
}

func (r *loginReader) readKeyPair() {
	r.key = r.readSecret("private_key")
	r.keyFile = r.readPath("private_key_file")
	r.keyPassphrase = r.readSecret("private_key_passphrase")
	if r.key != "" || r.keyFile != "" {
		r.addMethod("private_key", gosnowflake.AuthTypeJwt)
	}
}

func (r *loginReader) readAccessToken() string {
	token := r.readSecret("token")
	r.tokenFile = r.readPath("token_file")
	if token != "" || r.tokenFile != "" {
		r.addMethod("token", gosnowflake.AuthTypePat)
	}
	return token
}

func (r *loginReader) readOAuth() (token, tokenFile string) {
	oauth := r.settings.Get("oauth")
	token = oauth.Get("token").Word()
	tokenFile = oauth.Get("token_file").Word()
	refreshToken := oauth.Get("refresh_token").Word()
	r.config.OauthClientID = oauth.Get("client_id").Word()
	r.config.OauthClientSecret = oauth.Get("client_secret").Word()
	r.config.OauthTokenRequestURL = oauth.Get("token_url").Word()
	r.config.OauthScope = oauth.Get("scope").Word()

	if token != "" || tokenFile != "" {
		r.addMethod("oauth.token", gosnowflake.AuthTypeOAuth)
	}
	if refreshToken != "" {
		r.addMethod("oauth.refresh_token", gosnowflake.AuthTypeOAuth)
		const hint = "a refresh token needs the client that it was issued to"
		oauth.Require("client_id", hint)
		oauth.Require("client_secret", hint)
		r.refresh = &oauthRefresh{
			url:          cmp.Or(r.config.OauthTokenRequestURL, accountURL(r.config, "/oauth/token-request")),
			clientID:     r.config.OauthClientID,
			clientSecret: r.config.OauthClientSecret,
			token:        refreshToken,
		}
	} else if r.config.OauthClientID != "" {
		r.addMethod("oauth.client_id", gosnowflake.AuthTypeOAuthClientCredentials)
		oauth.Require("client_secret", "client credentials need it")
		oauth.Require("token_url", "give the identity provider's token endpoint")
	}
	oauth.RejectUnknown()

	r.settings.Secret(token)
	r.settings.Secret(refreshToken)
	r.settings.Secret(r.config.OauthClientSecret)
	return token, tokenFile
}

func (r *loginReader) readWorkloadIdentity() (token, tokenFile string) {
	identity := r.settings.Get("workload_identity")
	provider := identity.Get("provider").Choice("provider", "aws", "gcp", "azure", "oidc")
	r.config.WorkloadIdentityProvider = strings.ToUpper(provider)
	r.config.WorkloadIdentityEntraResource = identity.Get("entra_resource").Word()
	token = identity.Get("token").Word()
	tokenFile = identity.Get("token_file").Word()
	if provider != "" {
		r.addMethod("workload_identity", gosnowflake.AuthTypeWorkloadIdentityFederation)
	}
	identity.RejectUnknown()

	r.settings.Secret(token)
	return token, tokenFile
}

func (r *loginReader) readPassword() {
	r.config.Password = r.readSecret("password")
	if r.config.Password != "" {
		r.addMethod("password", gosnowflake.AuthTypeSnowflake)
	}
}

func (r *loginReader) addMethod(name string, authenticator gosnowflake.AuthType) {
	r.methods = append(r.methods, name)
	r.config.Authenticator = authenticator
}

func (r *loginReader) readSecret(key string) string {
	text := r.settings.Get(key).Text()
	r.settings.Secret(text)
	return text
}

// readPath returns the resolved path under key, or "" if there is none.
func (r *loginReader) readPath(key string) string {
	value := r.settings.Get(key)
	path := value.Word()
	if path == "" {
		return ""
	}
	if strings.Contains(path, "PRIVATE KEY") {
		value.Errorf("%s takes a path; the key itself goes in private_key", key)
		return ""
	}
	return r.settings.Path(path)
}
