package snowflake

import (
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"github.com/youmark/pkcs8"
)

const convertKey = "openssl pkcs8 -topk8 -v2 aes256 -in OLD -out NEW"

var errNoPassphrase = errors.New("the private key is encrypted; add private_key_passphrase")

// parsePrivateKey reads an RSA key in the forms that dbt takes: PKCS#8 or PKCS#1, in PEM or as its base64 alone.
func parsePrivateKey(text, passphrase string) (*rsa.PrivateKey, error) {
	block := decodeKey(text)
	if block == nil {
		return nil, errors.New("the private key is neither PEM nor base64; give the whole of the key's file")
	}
	if block.Type == "OPENSSH PRIVATE KEY" {
		return nil, errors.New("the private key is OpenSSH's; convert it with: ssh-keygen -p -m PKCS8 -f FILE")
	}
	if block.Type != "" && !strings.HasSuffix(block.Type, "PRIVATE KEY") {
		return nil, errors.New("the PEM holds no private key; check that it isn't the public key")
	}

	der, err := decryptPEM(block, passphrase)
	if err != nil {
		return nil, err
	}
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key, nil
	}

	key, err := pkcs8.ParsePKCS8PrivateKeyRSA(der)
	mayBeEncrypted := block.Type == "ENCRYPTED PRIVATE KEY" || block.Type == ""
	if err != nil && mayBeEncrypted {
		if passphrase == "" {
			return nil, errNoPassphrase
		}
		key, err = pkcs8.ParsePKCS8PrivateKeyRSA(der, []byte(passphrase))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the private key (%w); it must be RSA, and the passphrase right. "+
			"If it was encrypted with an old cipher, convert it with: %s", err, convertKey)
	}
	return key, nil
}

// decodeKey returns nil for text that is no key. The block of a key in base64 alone has no type.
func decodeKey(text string) *pem.Block {
	// A key in an environment variable often has \n for its line breaks.
	text = strings.TrimSpace(strings.ReplaceAll(text, `\n`, "\n"))
	if block, _ := pem.Decode([]byte(text)); block != nil {
		return block
	}

	der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
	if err != nil || len(der) == 0 {
		return nil
	}
	return &pem.Block{Bytes: der}
}

// decryptPEM undoes the encryption that PKCS#1 keys have, which is in PEM's headers.
//
//nolint:staticcheck // The scheme is weak, but it is the one that such keys were saved with.
func decryptPEM(block *pem.Block, passphrase string) ([]byte, error) {
	if !x509.IsEncryptedPEMBlock(block) {
		return block.Bytes, nil
	}
	if passphrase == "" {
		return nil, errNoPassphrase
	}

	der, err := x509.DecryptPEMBlock(block, []byte(passphrase))
	if err != nil {
		return nil, fmt.Errorf("cannot decrypt the private key (%w); is the passphrase right?", err)
	}
	return der, nil
}
