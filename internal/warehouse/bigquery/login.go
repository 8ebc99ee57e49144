package bigquery

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"cloud.google.com/go/bigquery"
	rest "google.golang.org/api/bigquery/v2"
	"google.golang.org/api/impersonate"
	"google.golang.org/api/option"
	transport "google.golang.org/api/transport/http"

	"github.com/contractd/contractd/internal/warehouse"
)

// clients share one login. rest reaches the job statistics that the Client leaves out.
type clients struct {
	*bigquery.Client
	rest *rest.Service
}

// credentials are the options that pick the caller. With none, the library finds the default credentials.
func (o options) credentials() []option.ClientOption {
	if o.keyFile == "" {
		return nil
	}
	return []option.ClientOption{option.WithAuthCredentialsFile(option.ServiceAccount, o.keyFile)}
}

func endpoint(address string) []option.ClientOption {
	if address == "" {
		return nil
	}
	return []option.ClientOption{option.WithEndpoint(address)}
}

func (o options) connect(ctx context.Context) (*clients, error) {
	// The credentials keep this context to renew their token, long after the call that opened them.
	ctx = context.WithoutCancel(ctx)
	login := append(o.credentials(), option.WithScopes(bigquery.Scope))
	if o.impersonate != "" {
		target := impersonate.CredentialsConfig{TargetPrincipal: o.impersonate, Scopes: []string{bigquery.Scope}}
		caller := append(o.credentials(), endpoint(o.iamEndpoint)...)
		tokens, err := impersonate.CredentialsTokenSource(ctx, target, caller...)
		if err != nil {
			return nil, credentialsError(err)
		}
		login = []option.ClientOption{option.WithTokenSource(tokens)}
	}

	login = append(login, option.WithUserAgent("contractd"), option.WithTelemetryDisabled())
	authorized, _, err := transport.NewClient(ctx, login...)
	if err != nil {
		return nil, credentialsError(err)
	}

	shared := append(endpoint(o.endpoint), option.WithHTTPClient(authorized))
	client, err := bigquery.NewClient(ctx, o.billingProject, shared...)
	if err != nil {
		return nil, credentialsError(err)
	}
	client.Location = o.location

	service, err := rest.NewService(ctx, shared...)
	return &clients{Client: client, rest: service}, err
}

func credentialsError(err error) error {
	return warehouse.Errorf(warehouse.Unreachable,
		"no usable Google credentials: %v; set key_file, or run gcloud auth application-default login", err)
}

// account returns the service account in use, or "" if only the default credentials know.
func (o options) account() string {
	var key struct {
		Email string `json:"client_email"`
	}
	if text, err := os.ReadFile(cmp.Or(o.keyFile, os.Getenv("GOOGLE_APPLICATION_CREDENTIALS"))); err == nil {
		_ = json.Unmarshal(text, &key)
	}
	return cmp.Or(o.impersonate, key.Email)
}

func (c *conn) Login(ctx context.Context) (warehouse.Login, error) {
	account := c.account()
	member := "serviceAccount:" + cmp.Or(account, "EMAIL")
	login := warehouse.Login{Identity: cmp.Or(account, "the default credentials") + ", billing " + c.billingProject}
	login.Grants = func(table warehouse.Path) []string {
		// The grant is on the dataset, since a grant on a table is lost when dbt replaces the table.
		dataset := c.dialect.Quote(strings.Join(table[:2], "."))
		grantee := c.dialect.Literal(member)
		return []string{fmt.Sprintf("GRANT `roles/bigquery.dataViewer` ON SCHEMA %s TO %s;", dataset, grantee)}
	}

	_, err := c.Estimate(ctx, "SELECT 1")
	if isJobDenied(err) {
		login.Problem = "it may not run jobs in " + c.billingProject
		const command = "gcloud projects add-iam-policy-binding %s --member=%s --role=roles/bigquery.jobUser"
		login.Remedy = []string{fmt.Sprintf(command, c.billingProject, member)}
		return login, nil
	}
	return login, err
}
