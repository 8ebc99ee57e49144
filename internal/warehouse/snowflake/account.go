package snowflake

import (
	"crypto/rsa"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"github.com/snowflakedb/gosnowflake/v2"
	"github.com/youmark/pkcs8"
)

// account is how to log in. Its files are read at each connection, so a rotated key or token needs no restart.
type account struct {
	config        gosnowflake.Config
	key           string
	keyFile       string
	keyPassphrase string
	tokenFile     string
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

	text, err := a.keyText()
	if err != nil {
		return config, err
	}
	config.PrivateKey, err = parsePrivateKey(text, a.keyPassphrase)
	return config, err
}

func (a account) keyText() ([]byte, error) {
	if a.keyFile == "" {
		return []byte(a.key), nil
	}
	text, err := os.ReadFile(a.keyFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read the private key file: %w", errors.Unwrap(err))
	}
	return text, nil
}

func parsePrivateKey(text []byte, passphrase string) (key *rsa.PrivateKey, err error) {
	block, _ := pem.Decode(text)
	switch {
	case block == nil || !strings.HasSuffix(block.Type, "PRIVATE KEY") || block.Type == "RSA PRIVATE KEY":
		return nil, errors.New("the private key is not PKCS#8 in PEM; convert it with: openssl pkcs8 -topk8 -v2 aes256")
	case block.Type == "PRIVATE KEY":
		key, err = pkcs8.ParsePKCS8PrivateKeyRSA(block.Bytes)
	case passphrase == "":
		return nil, errors.New("the private key is encrypted; add private_key_passphrase")
	default:
		key, err = pkcs8.ParsePKCS8PrivateKeyRSA(block.Bytes, []byte(passphrase))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the private key (%w); it must be RSA, and the passphrase right", err)
	}
	return key, nil
}
