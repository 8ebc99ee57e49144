package snowflakerig

import "net/http"

// The OAuth client that refresh tokens belong to. Snowflake's are base64, and must arrive unescaped.
const (
	OAuthClientID     = "rig+client/id="
	OAuthClientSecret = "rig+client/secret="
)

// refreshOAuthToken trades a user's refresh token for the access token.
func (r *Rig) refreshOAuthToken(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	id, secret, _ := req.BasicAuth()
	isClient := id == OAuthClientID && secret == OAuthClientSecret
	isRefresh := req.PostFormValue("grant_type") == "refresh_token"
	token := req.PostFormValue("refresh_token")
	for _, user := range r.users {
		if isClient && isRefresh && token != "" && token == user.RefreshToken {
			send(w, object{"access_token": user.OAuthToken, "token_type": "Bearer", "expires_in": 600})
			return
		}
	}

	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusBadRequest)
	send(w, object{"error": "invalid_grant", "success": false})
}
