package snowflake

import (
	"fmt"
	"strings"
	"testing"

	"github.com/snowflakedb/gosnowflake/v2"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/warehouse"
)

func readEntry(entry string) (account, []string, error) {
	problems := &problem.List{}
	v, _ := document.ParseYAML("c.yaml", []byte("{account: org-acct, "+entry+"}"), problems)
	var secrets []string
	a := readAccount(warehouse.Settings{
		Value:  v,
		Path:   func(path string) string { return path },
		Secret: func(s string) { secrets = append(secrets, s) },
	})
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
		"user: u":                                      "no login is given",
		"user: u, password: p, token: t":               "several logins here (token, password)",
		"private_key_file: key.p8":                     `"user" is missing`,
		"user: u, private_key_file: BEGIN PRIVATE KEY": "takes a path",
		"oauth: {client_id: id}":                       `"token_url" is missing`,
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
