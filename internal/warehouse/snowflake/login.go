package snowflake

import (
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"github.com/snowflakedb/gosnowflake/v2"
	"github.com/youmark/pkcs8"

	"github.com/contractd/contractd/internal/warehouse"
)

// account is how to log in. Its files are read at each connection, so a rotated key or token needs no restart.
type account struct {
	config                      gosnowflake.Config
	key, keyFile, keyPassphrase string
	tokenFile                   string
}

func readLogin(settings warehouse.Settings, config gosnowflake.Config) account {
	a := account{config: config}
	var methods []string
	secret := func(key string) string {
		text := settings.Get(key).Text()
		settings.Secret(text)
		return text
	}
	file := func(key string) string {
		if path := settings.Get(key).Word(); strings.Contains(path, "PRIVATE KEY") {
			settings.Get(key).Errorf("%s takes a path; the key itself goes in private_key", key)
		} else if path != "" {
			return settings.Path(path)
		}
		return ""
	}
	use := func(given bool, method string, authenticator gosnowflake.AuthType) {
		if given {
			methods, a.config.Authenticator = append(methods, method), authenticator
		}
	}
	a.key, a.keyFile, a.keyPassphrase = secret("private_key"), file("private_key_file"), secret("private_key_passphrase")
	use(a.key+a.keyFile != "", "private_key", gosnowflake.AuthTypeJwt)

	token, tokenFile := secret("token"), file("token_file")
	use(token+tokenFile != "", "token", gosnowflake.AuthTypePat)

	oauth := settings.Get("oauth")
	oauthToken, oauthFile := oauth.Get("token").Word(), oauth.Get("token_file").Word()
	a.config.OauthClientID, a.config.OauthClientSecret = oauth.Get("client_id").Word(), oauth.Get("client_secret").Word()
	a.config.OauthTokenRequestURL, a.config.OauthScope = oauth.Get("token_url").Word(), oauth.Get("scope").Word()
	use(oauthToken+oauthFile != "", "oauth.token", gosnowflake.AuthTypeOAuth)
	use(a.config.OauthClientID != "", "oauth.client_id", gosnowflake.AuthTypeOAuthClientCredentials)
	if a.config.OauthClientID != "" {
		oauth.Require("client_secret", "client credentials need it")
		oauth.Require("token_url", "give the identity provider's token endpoint")
	}
	oauth.RejectUnknown()
	settings.Secret(oauthToken)
	settings.Secret(a.config.OauthClientSecret)

	identity := settings.Get("workload_identity")
	a.config.WorkloadIdentityProvider = strings.ToUpper(identity.Get("provider").Choice("provider", "aws", "gcp", "azure", "oidc"))
	identityFile := identity.Get("token_file").Word()
	use(a.config.WorkloadIdentityProvider != "", "workload_identity", gosnowflake.AuthTypeWorkloadIdentityFederation)
	identity.RejectUnknown()

	a.config.Password = secret("password")
	use(a.config.Password != "", "password", gosnowflake.AuthTypeSnowflake)

	a.config.Token, a.tokenFile = strings.TrimSpace(token+oauthToken), tokenFile
	if path := oauthFile + identityFile; path != "" {
		a.tokenFile = settings.Path(path)
	}
	switch {
	case len(methods) > 1:
		settings.Errorf("there are several logins here (%s); keep one", strings.Join(methods, ", "))
	case len(methods) == 0 && !settings.HasUnset():
		settings.Errorf("no login is given; add private_key_file, token, oauth, workload_identity or password")
	case a.key+a.keyFile+a.config.Password != "":
		settings.Require("user", "give the login's user name")
	}
	return a
}

// driverConfig leaves paths out of its errors, in case a secret was given where its file was meant.
func (a account) driverConfig() (gosnowflake.Config, error) {
	config := a.config
	config.Params = maps.Clone(config.Params)
	if a.tokenFile != "" {
		token, err := os.ReadFile(a.tokenFile)
		if err != nil {
			return config, fmt.Errorf("cannot read the token file: %w", errors.Unwrap(err))
		}
		config.Token = strings.TrimSpace(string(token))
	}
	if config.Authenticator != gosnowflake.AuthTypeJwt {
		return config, nil
	}
	text, err := []byte(a.key), error(nil)
	if a.keyFile != "" {
		if text, err = os.ReadFile(a.keyFile); err != nil {
			return config, fmt.Errorf("cannot read the private key file: %w", errors.Unwrap(err))
		}
	}
	block, _ := pem.Decode(text)
	switch {
	case block == nil || !strings.HasSuffix(block.Type, "PRIVATE KEY") || block.Type == "RSA PRIVATE KEY":
		return config, errors.New("the private key is not PKCS#8 in PEM; convert it with: openssl pkcs8 -topk8 -v2 aes256")
	case block.Type == "PRIVATE KEY":
		config.PrivateKey, err = pkcs8.ParsePKCS8PrivateKeyRSA(block.Bytes)
	case a.keyPassphrase == "":
		return config, errors.New("the private key is encrypted; add private_key_passphrase")
	default:
		config.PrivateKey, err = pkcs8.ParsePKCS8PrivateKeyRSA(block.Bytes, []byte(a.keyPassphrase))
	}
	if err != nil {
		return config, fmt.Errorf("cannot use the private key (%w); it must be RSA, and the passphrase right", err)
	}
	return config, nil
}
