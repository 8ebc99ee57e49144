package snowflake

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/contractd/contractd/internal/warehouse"
)

// maxTokenReply bounds what is read of a token endpoint's answer.
const maxTokenReply = 1 << 20

// oauthRefresh is a refresh token, with the client that it was issued to.
type oauthRefresh struct {
	url          string
	clientID     string
	clientSecret string
	token        string
}

// accessToken gets a token that lasts some ten minutes, so each session gets its own. x/oauth2 is no use here: it
// escapes the client's id and secret, and Snowflake wants their base64 as it is.
func (o *oauthRefresh) accessToken(ctx context.Context) (string, error) {
	form := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {o.token}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, o.url, strings.NewReader(form.Encode()))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.SetBasicAuth(o.clientID, o.clientSecret)

	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()

	var reply struct {
		AccessToken string `json:"access_token"`
		Error       string `json:"error"`
	}
	err = json.NewDecoder(io.LimitReader(response.Body, maxTokenReply)).Decode(&reply)
	if err != nil || reply.AccessToken == "" {
		return "", warehouse.Errorf(warehouse.Unreachable,
			"the OAuth refresh token got no access token (%s); if it has expired, get a new one",
			cmp.Or(reply.Error, response.Status))
	}
	return reply.AccessToken, nil
}
