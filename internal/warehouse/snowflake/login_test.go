package snowflake

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/snowflakedb/gosnowflake/v2"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/warehouse"
)

func readEntry(entry string) (account, []string, error) {
	return readMapping("{account: org-acct, " + entry + "}")
}

func readMapping(mapping string) (account, []string, error) {
	problems := &problem.List{}
	v, _ := document.ParseYAML("c.yaml", []byte(mapping), problems)
	var secrets []string
	a := readAccount(warehouse.Settings{
		Value:  v,
		Path:   func(path string) string { return path },
		Secret: func(s string) { secrets = append(secrets, s) },
	}, accountParameters{})
	return a, secrets, problems.Err()
}

// These logins would reach a cloud's metadata service or an identity provider, so only their configs are checked.
func TestLoginsThatNeedAnotherService(t *testing.T) {
	a, _, err := readEntry("workload_identity: {provider: aws}")
	config, _ := a.driverConfig()
	usesIdentity := config.Authenticator == gosnowflake.AuthTypeWorkloadIdentityFederation
	if err != nil || !usesIdentity || config.WorkloadIdentityProvider != "AWS" {
		t.Errorf("got %v, %v, %v", config.Authenticator, config.WorkloadIdentityProvider, err)
	}

	const oauth = "oauth: {client_id: id, client_secret: hush, token_url: 'https://idp.example.com/token'}"
	a, secrets, err := readEntry("user: u, " + oauth)
	config, _ = a.driverConfig()
	usesClientCredentials := config.Authenticator == gosnowflake.AuthTypeOAuthClientCredentials
	if err != nil || !usesClientCredentials || !strings.Contains(fmt.Sprint(secrets), "hush") {
		t.Errorf("got %v, %v, %v", config.Authenticator, secrets, err)
	}
}

func TestLoginMistakes(t *testing.T) {
	for entry, want := range map[string]string{
		"user: u":                                                  "no login is given",
		"user: u, password: p, token: t":                           "several logins here (token, password)",
		"private_key_file: key.p8":                                 `"user" is missing`,
		"user: u, private_key_file: BEGIN PRIVATE KEY":             "takes a path",
		"oauth: {refresh_token: r}":                                `"client_id" is missing`,
		"authenticator: externalbrowser":                           `"user" is missing`,
		"user: u, authenticator: externalbrowsr":                   `did you mean "externalbrowser"`,
		"user: u, authenticator: externalbrowser, password: p":     "several logins",
		"user: u, authenticator: username_password_mfa":            `"password" is missing`,
		"user: u, password: p, authenticator: 'http://a.okta.com'": "unknown authenticator",
		"user: u, password: p, connections_file: c.toml":           "say which connection",
		"oauth: {client_id: id}":                                   `"token_url" is missing`,
	} {
		if _, _, err := readEntry(entry); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", entry, err, want)
		}
	}
}

func TestASecretGivenAsAPathIsNotEchoed(t *testing.T) {
	a, _, _ := readEntry("token_file: hush-hush")
	if _, err := a.driverConfig(); err == nil || strings.Contains(err.Error(), "hush") {
		t.Errorf("got %v", err)
	}
}

// No test may open a browser or reach Okta, so these too are checked only as far as the driver's config.
func TestSingleSignOn(t *testing.T) {
	a, _, err := readEntry("user: ann, authenticator: ExternalBrowser")
	keepsToken := a.config.ClientStoreTemporaryCredential == gosnowflake.ConfigBoolTrue
	if err != nil || !usesBrowser(a.config) || !keepsToken {
		t.Errorf("got %v, %v, %v", a.config.Authenticator, keepsToken, err)
	}

	a, _, err = readEntry("user: ann, password: p, authenticator: 'https://corp.okta.com'")
	if err != nil || a.config.Authenticator != gosnowflake.AuthTypeOkta || a.config.OktaURL.Host != "corp.okta.com" {
		t.Errorf("got %v, %v, %v", a.config.Authenticator, a.config.OktaURL, err)
	}
}

func TestTheRegionGoesInTheHostAlone(t *testing.T) {
	for identifier, want := range map[string]string{
		"myorg-myaccount":               "myorg-myaccount myorg-myaccount.snowflakecomputing.com",
		"myorg-my_account":              "myorg-my_account myorg-my_account.snowflakecomputing.com",
		"xy123.us-east-1":               "xy123 xy123.us-east-1.snowflakecomputing.com",
		"xy123.us-west-2":               "xy123 xy123.snowflakecomputing.com",
		"xy123.east-us-2.azure":         "xy123 xy123.east-us-2.azure.snowflakecomputing.com",
		"xy123.cn-northwest-1.aws":      "xy123 xy123.cn-northwest-1.aws.snowflakecomputing.cn",
		"myorg-myaccount.privatelink":   "myorg-myaccount myorg-myaccount.privatelink.snowflakecomputing.com",
		"xy123.eu-west-1, host: a.corp": "xy123 a.corp",
	} {
		a, _, err := readMapping("{token: t, account: " + identifier + "}")
		if got := a.config.Account + " " + a.config.Host; err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", identifier, got, err, want)
		}
	}

	for _, identifier := range []string{"a.snowflakecomputing.com", "https://a.com/org", "my account", "a."} {
		_, _, err := readMapping("{token: t, account: '" + identifier + "'}")
		if !strings.Contains(fmt.Sprint(err), "the identifier alone") {
			t.Errorf("%s: got %v", identifier, err)
		}
	}
}

func TestProfileLogins(t *testing.T) {
	type profile = map[string]string
	const secret = "hush-hush"
	for _, test := range []struct {
		profile profile
		want    gosnowflake.AuthType
	}{
		{profile{"authenticator": "externalbrowser", "password": "unused"}, gosnowflake.AuthTypeExternalBrowser},
		{
			profile{"authenticator": "username_password_mfa", "password": secret},
			gosnowflake.AuthTypeUsernamePasswordMFA,
		},
		{profile{"authenticator": "https://corp.okta.com", "password": secret}, gosnowflake.AuthTypeOkta},
		{profile{"authenticator": "jwt", "token": secret}, gosnowflake.AuthTypeOAuth},
		{
			profile{"authenticator": "workload_identity", "workload_identity_provider": "OIDC", "token": secret},
			gosnowflake.AuthTypeWorkloadIdentityFederation,
		},
	} {
		test.profile["account"] = "org-my_account"
		test.profile["user"] = "ann"
		keys, err := fromProfile(func(names ...string) string { return test.profile[names[0]] })
		testbed.Must(t, err)
		maps.DeleteFunc(keys, func(_ string, value any) bool { return value == "" })
		entry, err := json.Marshal(keys)
		testbed.Must(t, err)

		a, secrets, err := readMapping(string(entry))
		if err != nil || a.config.Authenticator != test.want || a.config.Account != "org-my-account" {
			t.Errorf("%v: got %v on %s, %v", test.profile, a.config.Authenticator, a.config.Account, err)
		}
		hasSecret := a.config.Password+a.config.Token == secret && slices.Contains(secrets, secret)
		if hasSecret == usesBrowser(a.config) {
			t.Errorf("%v: got the secrets %q", test.profile, secrets)
		}
	}
}
