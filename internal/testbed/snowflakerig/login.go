package snowflakerig

import (
	"cmp"
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"strings"
	"time"
)

// User is someone who can log in, with each credential that is set.
type User struct {
	Name         string
	Password     string
	AccessToken  string // A programmatic access token.
	OAuthToken   string
	RefreshToken string // Gets the OAuthToken.
	Passcode     string // If set, the password needs it too, and it works once.
	Role         string // The default role, and the only one granted besides PUBLIC.
	PublicKey    *rsa.PublicKey
	// SecondaryRoles are reported to the session, but give it no access.
	SecondaryRoles []string
	// Parameters are the user's defaults for a session.
	Parameters map[string]string
}

// AddUser adds a user, or replaces the one with that name.
func (r *Rig) AddUser(u User) {
	r.mu.Lock()
	defer r.mu.Unlock()
	u.Name = strings.ToUpper(u.Name)
	r.users[u.Name] = u
}

type credentials struct {
	Account       string `json:"ACCOUNT_NAME"`
	Login         string `json:"LOGIN_NAME"`
	Password      string `json:"PASSWORD"`
	Passcode      string `json:"PASSCODE"`
	Authenticator string `json:"AUTHENTICATOR"`
	Token         string `json:"TOKEN"`
	Parameters    object `json:"SESSION_PARAMETERS"`
}

func (r *Rig) logIn(w http.ResponseWriter, req *http.Request) {
	var body struct{ Data credentials }
	if !receive(w, req, &body) {
		return
	}
	user, failure := r.authenticate(body.Data)
	if failure != nil {
		refuse(w, failure, "")
		return
	}
	asked := req.URL.Query()
	wanted := state{
		Account:    strings.ToUpper(r.Account),
		User:       user.Name,
		Role:       cmp.Or(user.Role, "PUBLIC"),
		Database:   asked.Get("databaseName"),
		Schema:     asked.Get("schemaName"),
		Warehouse:  asked.Get("warehouse"),
		Parameters: map[string]string{"TIMEZONE": defaultZone},
	}
	maps.Copy(wanted.Parameters, user.Parameters)
	setParameters(wanted.Parameters, body.Data.Parameters)
	if failure := checkParameters(wanted.Parameters); failure != nil {
		refuse(w, failure, "")
		return
	}
	rep := r.engine.call(request{Op: "login", Session: wanted, Role: asked.Get("roleName")})
	if rep.Error != nil {
		refuse(w, rep.Error, "")
		return
	}
	s := r.open(rep.Session)
	succeed(w, object{
		"token": s.token, "masterToken": s.master, "sessionId": s.id,
		"mfaToken":   r.cachedToken(user, wanted.Parameters),
		"parameters": []object{{"name": "TIMEZONE", "value": s.state.Parameters["TIMEZONE"]}},
		"sessionInfo": object{
			"databaseName": s.state.Database, "schemaName": s.state.Schema,
			"warehouseName": s.state.Warehouse, "roleName": s.state.Role,
		},
	})
}

func (r *Rig) authenticate(c credentials) (User, *sqlError) {
	r.mu.Lock()
	defer r.mu.Unlock()
	wrongPassword := &sqlError{390100, "08004", "Incorrect username or password was specified."}
	if !strings.EqualFold(c.Account, r.Account) {
		return User{}, wrongPassword
	}
	user := r.users[strings.ToUpper(c.Login)]
	switch c.Authenticator {
	case "", "SNOWFLAKE":
		if c.Password == "" || c.Password != user.Password {
			return User{}, wrongPassword
		}
		return user, r.checkSecondFactor(user, c)
	case "PROGRAMMATIC_ACCESS_TOKEN":
		if c.Token == "" || c.Token != user.AccessToken {
			return User{}, &sqlError{394400, "08004", "Programmatic access token is invalid."}
		}
		return user, nil
	case "OAUTH":
		return r.oauthUser(c)
	case "SNOWFLAKE_JWT":
		for _, user := range r.users {
			if signedBy(c.Token, r.Account, user) {
				return user, nil
			}
		}
		return User{}, &sqlError{390144, "08004", "JWT token is invalid."}
	}
	return User{}, &sqlError{390400, "08004", "The test rig has no authenticator " + c.Authenticator + "."}
}

// oauthUser finds the token's owner, whom the login need not name.
func (r *Rig) oauthUser(c credentials) (User, *sqlError) {
	failure := &sqlError{390303, "08004", "Invalid OAuth access token."}
	for _, user := range r.users {
		if c.Token == "" || c.Token != user.OAuthToken {
			continue
		}
		if c.Login == "" || strings.EqualFold(c.Login, user.Name) {
			return user, nil
		}
		const message = "The user you were trying to authenticate as differs from the user tied to the access token."
		failure = &sqlError{390309, "08004", message}
	}
	return User{}, failure
}

// signedBy says whether token is an unexpired key-pair JWT of that user.
func signedBy(token, account string, user User) bool {
	parts := strings.Split(token, ".")
	if len(parts) != 3 || user.PublicKey == nil {
		return false
	}
	var header struct{ Alg string }
	var claims struct {
		Iss, Sub string
		Exp      int64
	}
	if !decodeSegment(parts[0], &header) || !decodeSegment(parts[1], &claims) {
		return false
	}
	signature, err := base64.RawURLEncoding.DecodeString(parts[2])
	if err != nil {
		return false
	}
	key, err := x509.MarshalPKIXPublicKey(user.PublicKey)
	if err != nil {
		return false
	}

	fingerprint := sha256.Sum256(key)
	digest := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	subject := strings.ToUpper(account) + "." + user.Name
	return header.Alg == "RS256" &&
		claims.Sub == subject &&
		claims.Iss == subject+".SHA256:"+base64.StdEncoding.EncodeToString(fingerprint[:]) &&
		time.Now().Unix() < claims.Exp &&
		rsa.VerifyPKCS1v15(user.PublicKey, crypto.SHA256, digest[:], signature) == nil
}

func decodeSegment(segment string, into any) bool {
	text, err := base64.RawURLEncoding.DecodeString(segment)
	return err == nil && json.Unmarshal(text, into) == nil
}
