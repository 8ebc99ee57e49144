package bigquery

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/oauth2/google/externalaccount"
	rest "google.golang.org/api/bigquery/v2"
	"google.golang.org/api/impersonate"
	"google.golang.org/api/option"
	transport "google.golang.org/api/transport/http"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

const (
	cloudScope = "https://www.googleapis.com/auth/cloud-platform"
	// driveScope is needed to read a table that is kept in Google Drive, such as a sheet.
	driveScope = "https://www.googleapis.com/auth/drive.readonly"
)

// clients are what a login gives. The REST API has the statistics and policies that Google's Client leaves out.
type clients struct {
	rest *rest.Service
}

func (o options) connect(ctx context.Context) (*clients, error) {
	// The credentials keep this context to renew their token, long after the call that opened them.
	ctx = context.WithoutCancel(ctx)
	login, err := o.login.clientOptions(ctx, &http.Client{Timeout: o.retryFor})
	if err != nil {
		return nil, credentialsError(err)
	}

	login = append(login, option.WithUserAgent("contractd"), option.WithTelemetryDisabled())
	authorized, _, err := transport.NewClient(ctx, login...)
	if err != nil {
		return nil, credentialsError(err)
	}

	service, err := rest.NewService(ctx, append(endpoint(o.endpoint), option.WithHTTPClient(authorized))...)
	return &clients{rest: service}, err
}

// clientOptions are the options that log in. tokenClient makes the requests for OAuth and federated tokens.
func (l login) clientOptions(ctx context.Context, tokenClient *http.Client) ([]option.ClientOption, error) {
	quota := option.WithQuotaProject(l.quotaProject)
	caller, err := l.caller(ctx, tokenClient)
	if err != nil || l.impersonate == "" {
		return append(caller, option.WithScopes(l.scopes...), quota), err
	}

	target := impersonate.CredentialsConfig{TargetPrincipal: l.impersonate, Scopes: l.scopes}
	tokens, err := impersonate.CredentialsTokenSource(ctx, target, append(caller, endpoint(l.iamEndpoint)...)...)
	return []option.ClientOption{option.WithTokenSource(tokens), quota}, err
}

// caller returns the options that pick the credentials. With none, the library finds the default credentials.
func (l login) caller(ctx context.Context, tokenClient *http.Client) ([]option.ClientOption, error) {
	ctx = context.WithValue(ctx, oauth2.HTTPClient, tokenClient)
	switch {
	case l.keyFile != "":
		return []option.ClientOption{option.WithAuthCredentialsFile(option.ServiceAccount, l.keyFile)}, nil
	case l.key != nil:
		return []option.ClientOption{option.WithAuthCredentialsJSON(option.ServiceAccount, l.key)}, nil
	case l.token != nil:
		return []option.ClientOption{option.WithTokenSource(l.oauthClient.TokenSource(ctx, l.token))}, nil
	case l.federation != nil:
		tokens, err := externalaccount.NewTokenSource(ctx, externalaccount.Config{
			Audience:                       l.federation.audience,
			SubjectTokenType:               "urn:ietf:params:oauth:token-type:jwt",
			SubjectTokenSupplier:           l.federation,
			TokenURL:                       l.stsEndpoint,
			ServiceAccountImpersonationURL: l.federation.impersonationURL,
			Scopes:                         contract.Union(l.scopes, []string{cloudScope}),
		})
		return []option.ClientOption{option.WithTokenSource(tokens)}, err
	}
	return nil, nil
}

// SubjectToken gets the identity provider's token, which Google's token service exchanges for one of its own.
func (f *federation) SubjectToken(ctx context.Context, _ externalaccount.SupplierOptions) (string, error) {
	request := clientcredentials.Config{
		TokenURL:       f.requestURL,
		EndpointParams: f.requestData,
		AuthStyle:      oauth2.AuthStyleInParams,
	}
	token, err := request.Token(ctx)
	if err != nil {
		return "", err
	}
	return token.AccessToken, nil
}

func endpoint(address string) []option.ClientOption {
	if address == "" {
		return nil
	}
	return []option.ClientOption{option.WithEndpoint(address)}
}

func credentialsError(err error) error {
	return warehouse.Errorf(warehouse.Unreachable,
		"no usable Google credentials: %v; set key_file, or run gcloud auth application-default login", err)
}

// account returns the service account in use, or "" if only Google knows who the login is.
func (l login) account() string {
	switch {
	case l.impersonate != "":
		return l.impersonate
	case l.token != nil:
		return ""
	case l.federation != nil:
		_, call := path.Split(l.federation.impersonationURL)
		return strings.TrimSuffix(call, ":generateAccessToken")
	}

	text := l.key
	if text == nil {
		text, _ = os.ReadFile(cmp.Or(l.keyFile, os.Getenv("GOOGLE_APPLICATION_CREDENTIALS")))
	}
	var key struct {
		Email string `json:"client_email"`
	}
	_ = json.Unmarshal(text, &key)
	return key.Email
}
