package bigqueryrig

import (
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// What the rig's token services expect of a caller.
const (
	ClientID     = "rig-client"
	ClientSecret = "rig-client-secret"
	PoolProvider = "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/rig/providers/entra"
	// FederatedAccount is who the identity provider's tokens stand for.
	FederatedAccount = "principal://iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/rig/subject/ci"

	providerToken = "rig-provider-token"
)

// TokenURL is where the rig plays Google's OAuth endpoint, its token exchange, and an outside identity provider.
func (r *Rig) TokenURL() string { return r.accounts.tokenURL }

// AddUser returns an access token and a refresh token of a person, who has no rights yet.
func (r *Rig) AddUser(email string) (accessToken, refreshToken string) {
	a := r.accounts
	refreshToken = "rig-refresh-" + rand.Text()
	a.mu.Lock()
	a.refreshTokens[refreshToken] = email
	a.mu.Unlock()
	return a.issue(&token{email, []string{cloudScope}, time.Now().Add(time.Hour)}), refreshToken
}

// exchange serves each kind of request for an access token.
func (a *accounts) exchange(w http.ResponseWriter, req *http.Request) {
	secret := providerToken
	if req.PostFormValue("grant_type") != "client_credentials" || !isKnownClient(req) {
		t, err := a.redeem(req)
		if err != nil {
			refusal := map[string]string{"error": "invalid_grant", "error_description": err.Error()}
			writeJSON(w, http.StatusBadRequest, refusal)
			return
		}
		t.expires = time.Now().Add(time.Hour)
		secret = a.issue(t)
	}
	writeJSON(w, http.StatusOK, map[string]any{"access_token": secret, "token_type": "Bearer", "expires_in": 3600})
}

func isKnownClient(req *http.Request) bool {
	return req.PostFormValue("client_id") == ClientID && req.PostFormValue("client_secret") == ClientSecret
}

// redeem returns the Google token that a request has earned.
func (a *accounts) redeem(req *http.Request) (*token, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch req.PostFormValue("grant_type") {
	case "urn:ietf:params:oauth:grant-type:jwt-bearer":
		return a.verify(req.PostFormValue("assertion"), jwt.WithAudience(a.tokenURL))
	case "refresh_token":
		if email, ok := a.refreshTokens[req.PostFormValue("refresh_token")]; ok && isKnownClient(req) {
			return &token{email: email, scopes: []string{cloudScope}}, nil
		}
	case "urn:ietf:params:oauth:grant-type:token-exchange":
		if req.PostFormValue("subject_token") == providerToken && req.PostFormValue("audience") == PoolProvider {
			return &token{email: FederatedAccount, scopes: strings.Fields(req.PostFormValue("scope"))}, nil
		}
	}
	return nil, errors.New("the grant is not valid")
}
