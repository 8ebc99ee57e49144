package bigquery

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strings"

	"cloud.google.com/go/bigquery"
	"golang.org/x/oauth2"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/warehouse"
)

// profileLoginKey holds the login of a dbt profile. It is kept apart so that any login of the entry's own replaces it.
const profileLoginKey = "profile_login"

// login is the config's keys about logging in. At most one of keyFile, key, token and federation is set.
type login struct {
	keyFile     string
	key         []byte
	token       *oauth2.Token
	oauthClient oauth2.Config
	federation  *federation

	impersonate  string
	scopes       []string
	quotaProject string
	iamEndpoint  string
	stsEndpoint  string
}

// federation is a login by workload identity federation.
type federation struct {
	audience         string
	impersonationURL string
	// requestData is the form that gets a token from the identity provider at requestURL.
	requestURL  string
	requestData url.Values
}

func readLogin(settings warehouse.Settings) login {
	l := login{
		impersonate:  settings.Get("impersonate").Word(),
		scopes:       settings.Get("scopes").Words(),
		quotaProject: settings.Get("quota_project").Word(),
		iamEndpoint:  settings.Get("iam_endpoint").Word(),
		stsEndpoint:  settings.Get("sts_endpoint").Word(),
	}
	if len(l.scopes) == 0 {
		l.scopes = []string{bigquery.Scope, driveScope}
	}

	fromProfile := settings.Get(profileLoginKey)
	switch methods := loginMethods(settings.Value); {
	case len(methods) > 1:
		settings.Get(methods[1]).Errorf("%s are different ways to log in; keep one", strings.Join(methods, " and "))
	case len(methods) == 0:
		settings.Value = fromProfile
	}
	l.keyFile = readKeyFile(settings)
	l.key = readKey(settings)
	l.token, l.oauthClient = readOAuth(settings)
	l.federation = readFederation(settings)
	return l
}

func loginMethods(entry *document.Value) (methods []string) {
	for _, key := range []string{"key_file", "key", "oauth", "workload_identity"} {
		if entry.Get(key).IsSet() {
			methods = append(methods, key)
		}
	}
	return methods
}

// readKeyFile returns the resolved path of the service account's key, or "" if there is none.
func readKeyFile(settings warehouse.Settings) string {
	file := settings.Get("key_file")
	path := file.Word()
	if path == "" {
		return ""
	}
	decoded, _ := base64.StdEncoding.DecodeString(path)
	if path[0] == '{' || json.Valid(decoded) {
		file.Errorf("key_file is the path of the key, not its JSON; put the JSON under key")
		return ""
	}
	return settings.Path(path)
}

// readKey returns the JSON of the service account's key, or nil if there is none. As in dbt, it may be in base64.
func readKey(settings warehouse.Settings) []byte {
	v := settings.Get("key")
	if !v.IsSet() || v.HasUnset() {
		return nil
	}
	settings.Secret(v.Word())
	text, err := base64.StdEncoding.DecodeString(v.Word())
	if err != nil {
		text = []byte(v.Word())
	}

	var key map[string]any
	text, _ = document.AsUTF8(text)
	err = json.Unmarshal(text, &key)
	privateKey, _ := key["private_key"].(string)
	if err != nil || privateKey == "" {
		v.Errorf("this is not a service account's key; give the whole JSON of its file, or that in base64")
		return nil
	}

	// A key that came through an environment variable often has its line breaks still escaped.
	privateKey = strings.ReplaceAll(privateKey, `\n`, "\n")
	settings.Secret(privateKey)
	key["private_key"] = privateKey
	if key["type"] == nil {
		key["type"] = "service_account"
	}
	text, _ = json.Marshal(key)
	return text
}

// readOAuth returns a nil token if there is no OAuth login.
func readOAuth(settings warehouse.Settings) (*oauth2.Token, oauth2.Config) {
	v := settings.Get("oauth")
	if !v.IsSet() {
		return nil, oauth2.Config{}
	}

	token := &oauth2.Token{AccessToken: v.Get("token").Word(), RefreshToken: v.Get("refresh_token").Word()}
	client := oauth2.Config{
		ClientID:     v.Get("client_id").Word(),
		ClientSecret: v.Get("client_secret").Word(),
		Endpoint: oauth2.Endpoint{
			TokenURL:  cmp.Or(v.Get("token_url").Word(), "https://oauth2.googleapis.com/token"),
			AuthStyle: oauth2.AuthStyleInParams,
		},
	}
	settings.Secret(token.AccessToken)
	settings.Secret(token.RefreshToken)
	settings.Secret(client.ClientSecret)

	if v.Get("refresh_token").IsSet() {
		v.Require("client_id", "a refresh token needs it")
		v.Require("client_secret", "a refresh token needs it")
		// Nothing says when the given token ends, so a new one is fetched.
		token.AccessToken = ""
	} else {
		v.Require("token", "give an access token, or a refresh_token with its client_id and client_secret")
	}
	v.RejectUnknown()
	return token, client
}

// readFederation returns nil if there is no federated login.
func readFederation(settings warehouse.Settings) *federation {
	v := settings.Get("workload_identity")
	if !v.IsSet() {
		return nil
	}

	data := v.Require("request_data", "give the form that the identity provider takes, as a=1&b=2")
	form, err := url.ParseQuery(data.Word())
	if err != nil {
		data.Errorf("request_data is not a form; write it as a=1&b=2, with special characters percent-encoded")
	}
	settings.Secret(data.Word())
	settings.Secret(form.Get("client_secret"))
	settings.Secret(form.Get("client_assertion"))

	f := &federation{
		audience:         v.Require("audience", "give the full name of the workload identity pool's provider").Word(),
		impersonationURL: v.Get("impersonation_url").Word(),
		requestURL:       v.Require("request_url", "give the identity provider's token endpoint").Word(),
		requestData:      form,
	}
	v.RejectUnknown()
	return f
}
