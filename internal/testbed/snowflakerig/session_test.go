package snowflakerig_test

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	sf "github.com/snowflakedb/gosnowflake/v2"

	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/testbed/snowflakerig"
)

func TestLogins(t *testing.T) {
	r := snowflakerig.Start(t)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	testbed.Must(t, err)
	otherKey, err := rsa.GenerateKey(rand.Reader, 2048)
	testbed.Must(t, err)
	r.AddUser(snowflakerig.User{
		Name:        "ann",
		Password:    "pw",
		AccessToken: "pat",
		OAuthToken:  "oauth",
		PublicKey:   &key.PublicKey,
	})
	expired := sf.Config{Authenticator: sf.AuthTypeJwt, PrivateKey: key}
	expired.JWTExpireTimeout = -time.Minute //nolint:staticcheck // Nothing else sets the expiry.

	for name, test := range map[string]struct {
		login sf.Config
		code  int
	}{
		"password":           {sf.Config{Password: "pw"}, 0},
		"wrong password":     {sf.Config{Password: "pat"}, 390100},
		"key":                {sf.Config{Authenticator: sf.AuthTypeJwt, PrivateKey: key}, 0},
		"wrong key":          {sf.Config{Authenticator: sf.AuthTypeJwt, PrivateKey: otherKey}, 390144},
		"expired JWT":        {expired, 390144},
		"access token":       {sf.Config{Authenticator: sf.AuthTypePat, Token: "pat"}, 0},
		"wrong access token": {sf.Config{Authenticator: sf.AuthTypePat, Token: "oauth"}, 394400},
		"OAuth":              {sf.Config{Authenticator: sf.AuthTypeOAuth, Token: "oauth"}, 0},
		"wrong OAuth":        {sf.Config{Authenticator: sf.AuthTypeOAuth, Token: "pat"}, 390303},
		"unknown role":       {sf.Config{Password: "pw", Role: "nobody"}, 390189},
		"role not granted":   {sf.Config{Password: "pw", Role: "accountadmin"}, 390186},
	} {
		t.Run(name, func(t *testing.T) {
			c := connect(t, r, func(config *sf.Config) {
				login := test.login
				login.Protocol = config.Protocol
				login.Host = config.Host
				login.Port = config.Port
				login.Account = config.Account
				login.User = "ann"
				login.Params = config.Params
				*config = login
			})
			if test.code == 0 {
				c.gives(`SELECT CURRENT_USER(), CURRENT_ROLE()`, "ANN PUBLIC")
			} else {
				c.refuses(`SELECT 1`, test.code, "")
			}
		})
	}
}

func TestQueriesAreRecorded(t *testing.T) {
	r, c := start(t, `CREATE TABLE t (a INT)`)
	_, err := c.ExecContext(sf.WithQueryTag(t.Context(), "run-1"), `SELECT * FROM t`)
	testbed.Must(t, err)

	queries := r.Queries()
	if len(queries) != 2 {
		t.Fatalf("got %+v", queries)
	}
	create := queries[0]
	if create.UsedWarehouse || create.Tag != "" {
		t.Errorf("got %+v", create)
	}
	read := queries[1]
	inDefaultZone := read.Parameters["TIMEZONE"] == "America/Los_Angeles"
	if read.ID == create.ID || !read.UsedWarehouse || read.Tag != "run-1" || read.Running || !inDefaultZone {
		t.Errorf("got %+v", queries)
	}
}

func TestFaults(t *testing.T) {
	r, c := start(t, `SELECT 1`)
	r.ExpireTokens()
	c.gives(`SELECT 1`, "1")

	r.FailQuery("42", 603, "XX000", "internal error", 1)
	c.gives(`SELECT 1`, "1")
	c.refuses(`SELECT 42`, 603, "internal error")
	c.gives(`SELECT 42`, "42")

	r.FailHTTP(http.StatusServiceUnavailable, 1)
	c.gives(`SELECT 1`, "1") // The driver retries.
	r.FailHTTP(http.StatusForbidden, 1)
	c.refuses(`SELECT 1`, sf.ErrFailedToPostQuery, "403")

	r.ExpireSessions()
	c.refuses(`SELECT 1`, 390114, "expired")
	c.refuses(`SELECT 1`, 390114, "expired")
	connect(t, r, nil).gives(`SELECT 1`, "1")
}

func TestStall(t *testing.T) {
	r, c := start(t)
	r.Stall("slow")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := c.ExecContext(ctx, `SELECT 'slow'`)
		ended <- err
	}()
	testbed.Eventually(t, "the statement to run", func() bool {
		return slices.ContainsFunc(r.Queries(), func(q snowflakerig.Query) bool { return q.Running })
	})
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
	testbed.Eventually(t, "the abort", func() bool { return r.Queries()[0].Aborted })

	c.run(`ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = 1`)
	c.refuses(`SELECT 'slow'`, 630, "timeout of 1 second(s)")
}
