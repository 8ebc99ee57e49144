package bigqueryrig

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const (
	owner     = "owner@data-project.iam.gserviceaccount.com"
	tokenPath = "/token"

	cloudScope    = "https://www.googleapis.com/auth/cloud-platform"
	bigQueryScope = "https://www.googleapis.com/auth/bigquery"
	iamScope      = "https://www.googleapis.com/auth/iam"
	driveScope    = "https://www.googleapis.com/auth/drive"
)

// permissionsOf lists those of a role's documented permissions that the rig checks.
func permissionsOf(role string) []string {
	switch role {
	case "roles/bigquery.jobUser":
		return []string{"bigquery.jobs.create"}
	case "roles/bigquery.metadataViewer":
		return []string{"bigquery.datasets.get", "bigquery.tables.get"}
	case "roles/bigquery.dataViewer":
		return []string{"bigquery.datasets.get", "bigquery.tables.get", "bigquery.tables.getData"}
	case "roles/iam.serviceAccountTokenCreator":
		return []string{"iam.serviceAccounts.getAccessToken"}
	case "roles/datacatalog.categoryFineGrainedReader":
		return []string{fineGrainedGet}
	case "roles/bigquerydatapolicy.maskedReader":
		return []string{maskedGet}
	case "drive.reader":
		return []string{driveGet}
	}
	return nil
}

// rights says whether one account holds a permission on a resource.
type rights func(permission, resource string) bool

// onDataset also counts a role granted on the whole project.
func (may rights) onDataset(permission string, name tableName) bool {
	return may(permission, name.project) || may(permission, name.project+"."+name.dataset)
}

func (may rights) needOnDataset(permission string, name tableName) error {
	if may.onDataset(permission, name) {
		return nil
	}
	return denied("Dataset %[1]s: Permission %[2]s denied on dataset %[1]s (or it may not exist).",
		name.datasetID(), permission)
}

func (may rights) needOnTable(permission string, name tableName) error {
	if may.onDataset(permission, name) {
		return nil
	}
	return denied("Table %[1]s: Permission %[2]s denied on table %[1]s (or it may not exist).", name, permission)
}

type grant struct{ email, permission, resource string }

type token struct {
	email   string
	scopes  []string
	expires time.Time
}

// accounts plays Google's token service and IAM.
type accounts struct {
	tokenURL string

	mu     sync.Mutex
	keys   map[string]*rsa.PublicKey
	grants map[grant]bool
	tokens map[string]*token
	// refreshTokens holds whom each one stands for.
	refreshTokens map[string]string
	// reachesDrive holds whether each account's latest request had a Drive scope.
	reachesDrive map[string]bool
}

func newAccounts(tokenURL string) *accounts {
	return &accounts{
		tokenURL:      tokenURL,
		keys:          map[string]*rsa.PublicKey{},
		grants:        map[grant]bool{},
		tokens:        map[string]*token{},
		refreshTokens: map[string]string{},
		reachesDrive:  map[string]bool{},
	}
}

// add returns the content of the new account's key file.
func (a *accounts) add(email, project string) ([]byte, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.keys[email] = &key.PublicKey
	return json.Marshal(map[string]string{
		"type":           "service_account",
		"project_id":     project,
		"client_email":   email,
		"private_key_id": rand.Text(),
		"private_key":    string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})),
		"token_uri":      a.tokenURL,
	})
}

func (a *accounts) grant(email, role, resource string) error {
	permissions := permissionsOf(role)
	if permissions == nil {
		return fmt.Errorf("the rig has no role %q", role)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, permission := range permissions {
		a.grants[grant{email, permission, resource}] = true
	}
	return nil
}

func (a *accounts) rights(email string) rights {
	return func(permission, resource string) bool {
		a.mu.Lock()
		defer a.mu.Unlock()
		if permission == driveGet && !a.reachesDrive[email] {
			return false
		}
		return email == owner || a.grants[grant{email, permission, resource}]
	}
}

func (a *accounts) expireTokens() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, t := range a.tokens {
		t.expires = time.Time{}
	}
}

func (a *accounts) issue(t *token) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	secret := "rig-token-" + rand.Text()
	a.tokens[secret] = t
	return secret
}

// verify checks a JWT against the key of the account that it names. The caller holds the lock.
func (a *accounts) verify(signed string, options ...jwt.ParserOption) (*token, error) {
	var claims struct {
		jwt.RegisteredClaims
		Scope string `json:"scope"`
	}
	options = append(options, jwt.WithValidMethods([]string{"RS256"}), jwt.WithExpirationRequired())
	_, err := jwt.ParseWithClaims(signed, &claims, func(*jwt.Token) (any, error) {
		if key, ok := a.keys[claims.Issuer]; ok {
			return key, nil
		}
		return nil, fmt.Errorf("account %q not found", claims.Issuer)
	}, options...)
	if err != nil {
		return nil, err
	}
	scopes := strings.Fields(claims.Scope)
	if slices.Contains(claims.Audience, "https://bigquery.googleapis.com/") {
		scopes = append(scopes, bigQueryScope)
	}
	return &token{claims.Issuer, scopes, claims.ExpiresAt.Time}, nil
}

// authenticate returns the account behind a request's bearer token.
func (a *accounts) authenticate(req *http.Request, scope string) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	secret, isBearer := strings.CutPrefix(req.Header.Get("Authorization"), "Bearer ")
	if a.tokens[secret] == nil {
		if selfSigned, err := a.verify(secret); err == nil {
			a.tokens[secret] = selfSigned
		}
	}
	t := a.tokens[secret]
	if !isBearer || t == nil || time.Now().After(t.expires) {
		return "", &apiError{http.StatusUnauthorized, "authError", "Request had invalid authentication credentials."}
	}
	if !slices.Contains(t.scopes, scope) && !slices.Contains(t.scopes, cloudScope) {
		const message = "Request had insufficient authentication scopes."
		return "", &apiError{http.StatusForbidden, "insufficientPermissions", message}
	}
	a.reachesDrive[t.email] = slices.Contains(t.scopes, driveScope) || slices.Contains(t.scopes, driveScope+".readonly")
	return t.email, nil
}

// impersonate serves generateAccessToken of the IAM Credentials API.
func (a *accounts) impersonate(req *http.Request) (any, error) {
	caller, err := a.authenticate(req, iamScope)
	if err != nil {
		return nil, err
	}
	target, ok := strings.CutSuffix(req.PathValue("call"), ":generateAccessToken")
	if !ok {
		return nil, unsupported(req.URL.Path)
	}
	var body struct{ Scope, Delegates []string }
	if err := readJSON(req, &body); err != nil {
		return nil, err
	}
	if len(body.Scope) == 0 {
		return nil, invalid("Request contains an invalid argument.")
	}
	const permission = "iam.serviceAccounts.getAccessToken"
	for _, next := range append(body.Delegates, target) {
		next = strings.TrimPrefix(next, "projects/-/serviceAccounts/")
		if !a.rights(caller)(permission, next) {
			const message = "Permission '" + permission + "' denied on resource (or it may not exist)."
			return nil, &apiError{http.StatusForbidden, "forbidden", message}
		}
		caller = next
	}
	expires := time.Now().Add(time.Hour)
	return map[string]string{
		"accessToken": a.issue(&token{target, body.Scope, expires}),
		"expireTime":  expires.UTC().Format(time.RFC3339),
	}, nil
}
