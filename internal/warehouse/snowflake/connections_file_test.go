package snowflake

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
)

const devConnection = `[dev]
account = "xy123.eu-west-1"
user = "ann"
password = "hush-hush"
role = "READER"
schema = "<none selected>"
port = 8443
client_session_keep_alive = true
`

func TestConnectionsFile(t *testing.T) {
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(devConnection) }
	for name, test := range map[string]struct{ file, text string }{
		"plain":            {"connections.toml", "[other]\naccount = 'a'\n" + devConnection},
		"the CLI's":        {"config.toml", "cli.logs.level = 'info'\n" + replace("[dev]", "[connections.dev]")},
		"saved on Windows": {"connections.toml", "\ufeff" + replace("\n", "\r\n")},
		"letter case":      {"connections.toml", replace("[dev]", "[DEV]", "user =", "userName =", "port =", "PORT =")},
		"region apart":     {"connections.toml", replace(`.eu-west-1"`, "\"\nregion = 'eu-west-1'")},
	} {
		home := t.TempDir()
		t.Setenv("SNOWFLAKE_HOME", home)
		testbed.WriteFile(t, home, test.file, test.text)

		a, secrets, err := readMapping("{connection: dev, role: AUDITOR}")
		c := a.config
		got := fmt.Sprintf("%s %s:%d %s %s %s [%s]", c.Account, c.Host, c.Port, c.User, c.Password, c.Role, c.Schema)
		const want = "xy123 xy123.eu-west-1.snowflakecomputing.com:8443 ann hush-hush AUDITOR []"
		if err != nil || got != want || !slices.Contains(secrets, "hush-hush") {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestAConnectionsKeyPair(t *testing.T) {
	const text = "[dev]\naccount = 'a'\nuser = 'u'\nauthenticator = 'SNOWFLAKE_JWT'\n" +
		"private_key_file = 'k.p8'\nprivate_key_file_pwd = 'hush-hush'"
	path := testbed.WriteFile(t, t.TempDir(), "c.toml", text)
	a, _, err := readMapping("{connection: dev, connections_file: " + path + "}")
	if err != nil || a.keyFile != "k.p8" || a.keyPassphrase != "hush-hush" {
		t.Errorf("got %q, %q, %v", a.keyFile, a.keyPassphrase, err)
	}
}

func TestConnectionsFileMistakes(t *testing.T) {
	home := t.TempDir()
	t.Setenv("SNOWFLAKE_HOME", home)
	if _, _, err := readMapping("{connection: dev}"); !strings.Contains(fmt.Sprint(err), "no connections.toml") {
		t.Errorf("got %v", err)
	}

	for text, want := range map[string]string{
		"":                                     "has no connections; start one with [dev]",
		"[deve]\naccount = 'a'":                `did you mean "deve"`,
		"[dev]\npassword = hush-hush":          "connections.toml:2: this is not valid TOML",
		"[dev]\nuser = 'a'\nuser = 'b'":        "connections.toml:3: this is not valid TOML",
		"[dev]\nuser = 'a'\nUSER = 'b'":        "user is there in two spellings",
		"[dev]\nauthenticator = 'hush-hush'":   "the authenticator is not supported",
		"[dev]\nuser = 'u'\npassword = 'hush'": `"account" is missing`,
	} {
		testbed.WriteFile(t, home, "connections.toml", text)
		_, _, err := readMapping("{connection: dev}")
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "hush") {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
