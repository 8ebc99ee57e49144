package snowflake

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"github.com/snowflakedb/gosnowflake/v2"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/warehouse"
)

// account is how to log in. Its files are read at each connection, so a rotated key or token needs no restart.
type account struct {
	config        gosnowflake.Config
	key           string
	keyFile       string
	keyPassphrase string
	tokenFile     string
	// refresh is set if each session must first get an OAuth access token.
	refresh *oauthRefresh
}

func (a account) driverConfig() (gosnowflake.Config, error) {
	config := a.config
	config.Params = maps.Clone(config.Params)
	if a.tokenFile != "" {
		token, err := readSecretFile("token", a.tokenFile)
		if err != nil {
			return config, err
		}
		config.Token = token
	}
	if config.Authenticator != gosnowflake.AuthTypeJwt {
		return config, nil
	}

	text, err := a.keyText()
	if err != nil {
		return config, err
	}
	config.PrivateKey, err = parsePrivateKey(text, a.keyPassphrase)
	return config, err
}

func (a account) keyText() (string, error) {
	if a.keyFile == "" {
		return a.key, nil
	}
	return readSecretFile("private key", a.keyFile)
}

// readSecretFile leaves the path out of its errors, in case a secret was given where its file was meant.
func readSecretFile(what, path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("cannot read the %s file: %w", what, errors.Unwrap(err))
	}
	data, err = document.AsUTF8(data)
	return strings.TrimSpace(string(data)), err
}

// connector logs in each session of a pool.
type connector struct {
	config  gosnowflake.Config
	refresh *oauthRefresh
}

func (c connector) Driver() driver.Driver { return gosnowflake.SnowflakeDriver{} }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	config := c.config
	if c.refresh != nil {
		token, err := c.refresh.accessToken(ctx)
		if err != nil {
			return nil, err
		}
		config.Token = token
	}

	session, err := gosnowflake.NewConnector(gosnowflake.SnowflakeDriver{}, config).Connect(ctx)
	if err != nil && usesBrowser(config) && isClientFailure(err) {
		return nil, warehouse.Errorf(warehouse.Unreachable, "the login in the browser did not finish: %v; "+
			"where no one is there to log in, use a key pair", err)
	}
	return session, err
}

func usesBrowser(config gosnowflake.Config) bool {
	return config.Authenticator == gosnowflake.AuthTypeExternalBrowser
}
