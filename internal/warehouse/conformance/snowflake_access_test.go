package conformance

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"net"
	"strings"

	"github.com/youmark/pkcs8"

	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/testbed/snowflakerig"
)

func testSnowflakeLogins(s *site, rig *snowflakerig.Rig) {
	s.table("keyed", "k INT", 1, 1)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	testbed.Must(s.t, err)
	rig.AddUser(snowflakerig.User{
		Name:        "ROBOT",
		Role:        "ACCOUNTADMIN",
		PublicKey:   &key.PublicKey,
		AccessToken: "pat-secret",
		OAuthToken:  "oauth-secret",
	})

	keyFile := func(label string, passphrase []byte) string {
		der, err := pkcs8.MarshalPrivateKey(key, passphrase, nil)
		testbed.Must(s.t, err)
		text := pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der})
		return testbed.WriteFile(s.t, s.t.TempDir(), "key.p8", string(text))
	}
	plain := keyFile("PRIVATE KEY", nil)
	encrypted := keyFile("ENCRYPTED PRIVATE KEY", []byte("key-secret"))
	tokenFile := testbed.WriteFile(s.t, s.t.TempDir(), "token", "pat-secret\n")

	for _, login := range []string{
		"private_key_file: " + plain,
		"private_key_passphrase: key-secret, private_key_file: " + encrypted,
		"token: pat-secret",
		"oauth: {token: oauth-secret}",
		"token_file: " + tokenFile,
	} {
		s.entry = snowflakeEntry(rig, "user: robot, "+login)
		s.run(oneKey).want("keyed unique", "fail 1")
	}

	for login, refusal := range map[string]string{
		"private_key_file: " + encrypted:                                       "add private_key_passphrase",
		"private_key_passphrase: wrong-secret, private_key_file: " + encrypted: "passphrase right",
		"token: expired-secret":                                                "refused the login",
		"password: wrong-secret":                                               "refused the login",
	} {
		s.entry = snowflakeEntry(rig, "user: robot, "+login)
		r := s.run(oneKey)
		message := r.want("keyed unique", "error", refusal).Message
		if strings.Contains(message, "-secret") || r.outcomes[0].Unreachable == "" {
			s.t.Errorf("%s: got %q; want the warehouse marked unreachable, and no secret", login, message)
		}
	}

	_, port, _ := net.SplitHostPort(testbed.FreeAddress(s.t))
	s.entry = "account: a, host: 127.0.0.1, protocol: http, user: u, password: p, retry_for: 1s, port: " + port
	s.run(oneKey).want("keyed unique", "error", "cannot reach Snowflake")
}

func testSnowflakePermissions(s *site, rig *snowflakerig.Rig) {
	s.table("keyed", "k INT", 1, 1)
	s.sql("CREATE ROLE reader")
	rig.AddUser(snowflakerig.User{Name: "READER", Password: "reader-pass", Role: "READER"})
	s.entry = snowflakeEntry(rig, "user: reader, password: reader-pass")
	r := s.run(oneKey)
	r.want("keyed schema", "fail", "role READER can see")
	r.want("keyed unique", "error")

	s.sql(s.grantsNeeded(oneKey)...)
	s.run(oneKey).want("keyed unique", "fail 1")
	if left := s.grantsNeeded(oneKey); len(left) > 0 {
		s.t.Errorf("doctor still wants %v", left)
	}
}
