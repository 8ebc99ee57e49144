package snowflake

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"

	"github.com/youmark/pkcs8"

	"github.com/contractd/contractd/internal/testbed"
)

func TestPrivateKeys(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	testbed.Must(t, err)
	const passphrase = "hush-hush"
	old := x509.MarshalPKCS1PrivateKey(key)
	plain, err := pkcs8.MarshalPrivateKey(key, nil, nil)
	testbed.Must(t, err)
	encrypted, err := pkcs8.MarshalPrivateKey(key, []byte(passphrase), nil)
	testbed.Must(t, err)
	//nolint:staticcheck // This is what openssl genrsa -aes256 wrote before OpenSSL 3.
	oldEncrypted, err := x509.EncryptPEMBlock(rand.Reader, "RSA PRIVATE KEY", old,
		[]byte(passphrase), x509.PEMCipherAES256)
	testbed.Must(t, err)

	inPEM := func(label string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der}))
	}
	bare := base64.StdEncoding.EncodeToString
	for name, test := range map[string]struct{ text, passphrase, refusal string }{
		"PKCS#1":               {inPEM("RSA PRIVATE KEY", old), "", ""},
		"PKCS#1 encrypted":     {string(pem.EncodeToMemory(oldEncrypted)), passphrase, ""},
		"PKCS#1 bare":          {bare(old), "", ""},
		"PKCS#8 bare":          {bare(plain), "", ""},
		"encrypted and bare":   {bare(encrypted), passphrase, ""},
		"needless passphrase":  {inPEM("PRIVATE KEY", plain), passphrase, ""},
		"saved on Windows":     {"\ufeff" + strings.ReplaceAll(inPEM("PRIVATE KEY", plain), "\n", "\r\n"), "", ""},
		"escaped line breaks":  {strings.ReplaceAll(inPEM("PRIVATE KEY", plain), "\n", `\n`), "", ""},
		"PKCS#1, no phrase":    {string(pem.EncodeToMemory(oldEncrypted)), "", "add private_key_passphrase"},
		"PKCS#1, wrong phrase": {string(pem.EncodeToMemory(oldEncrypted)), "wrong", "passphrase right"},
		"PKCS#8, no phrase":    {inPEM("ENCRYPTED PRIVATE KEY", encrypted), "", "add private_key_passphrase"},
		"public key":           {inPEM("PUBLIC KEY", plain), "", "the public key"},
		"OpenSSH":              {inPEM("OPENSSH PRIVATE KEY", plain), "", "ssh-keygen"},
		"cut short":            {inPEM("PRIVATE KEY", plain)[:200], "", "the whole of the key's file"},
		"empty":                {"", "", "neither PEM nor base64"},
	} {
		path := testbed.WriteFile(t, t.TempDir(), "key", test.text)
		entry := fmt.Sprintf("user: u, private_key_file: %s, private_key_passphrase: %q", path, test.passphrase)
		a, _, err := readEntry(entry)
		testbed.Must(t, err)

		config, err := a.driverConfig()
		if test.refusal == "" && (err != nil || !key.Equal(config.PrivateKey)) {
			t.Errorf("%s: got another key, or %v", name, err)
		}
		if test.refusal != "" && !strings.Contains(fmt.Sprint(err), test.refusal) {
			t.Errorf("%s: got %v, want %s", name, err, test.refusal)
		}
	}
}
