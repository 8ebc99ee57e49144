package conformance

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/doctor"
	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/testbed/snowflakerig"
	"github.com/contractd/contractd/internal/warehouse"
	"github.com/contractd/contractd/internal/warehouse/snowflake"
)

func snowflakeAsAdmin(rig *snowflakerig.Rig) target {
	return target{
		platform: snowflake.Platform(),
		entry:    snowflakeEntry(rig, "user: ADMIN, password: "+snowflakerig.AdminPassword),
		exec:     rig.Exec,
		types:    snowflakeTypes,
	}
}

func TestSnowflakeSetUp(t *testing.T) {
	t.Parallel()
	rig := snowflakerig.Start(t)
	for name, test := range map[string]func(*site, *snowflakerig.Rig){
		"region":          testSnowflakeRegion,
		"refresh token":   testSnowflakeRefreshToken,
		"secondary roles": testSnowflakeSecondaryRoles,
		"safe grants":     testSnowflakeSafeGrants,
	} {
		t.Run(name, func(t *testing.T) { test(snowflakeAsAdmin(rig).site(t), rig) })
	}
}

func testSnowflakeRegion(s *site, rig *snowflakerig.Rig) {
	s.table("keyed", "k INT", 1, 1)
	s.entry = strings.Replace(s.entry, rig.Account, rig.Account+".us-east-2.aws", 1)
	s.run(oneKey).want("keyed unique", "fail 1")

	connection := fmt.Sprintf("[dev]\naccount = '%s.eu-west-1'\nhost = '%s'\nport = %d\nprotocol = 'http'\n"+
		"user = 'admin'\npassword = '%s'\ndatabase = '%s'\nwarehouse = '<none selected>'",
		rig.Account, rig.Host, rig.Port, snowflakerig.AdminPassword, rig.Database)
	path := testbed.WriteFile(s.t, s.t.TempDir(), "connections.toml", connection)
	s.entry = "connection: dev, connections_file: " + path + ", warehouse: " + rig.Warehouse
	s.run(oneKey).want("keyed unique", "fail 1")
}

func testSnowflakeRefreshToken(s *site, rig *snowflakerig.Rig) {
	s.table("keyed", "k INT", 1, 1)
	rig.AddUser(snowflakerig.User{Name: "ANN", Role: "ACCOUNTADMIN", OAuthToken: "access", RefreshToken: "good-secret"})
	useProfile := func(token string) {
		dir := s.t.TempDir()
		login := fmt.Sprintf("authenticator: oauth, oauth_client_id: %q, oauth_client_secret: %q, token: %s",
			snowflakerig.OAuthClientID, snowflakerig.OAuthClientSecret, token)
		profile := "shop: {outputs: {dev: {type: snowflake, " + snowflakeEntry(rig, login) + "}}}"
		testbed.WriteFile(s.t, dir, "profiles.yml", profile)
		s.entry = "dbt_profile: shop, target: dev, profiles_dir: " + dir
	}

	useProfile("good-secret")
	s.run(oneKey).want("keyed unique", "fail 1")

	useProfile("old-secret")
	message := s.run(oneKey).want("keyed unique", "error", "invalid_grant", "get a new one").Message
	if strings.Contains(message, "-secret") {
		s.t.Errorf("got %q", message)
	}
}

func testSnowflakeSecondaryRoles(s *site, rig *snowflakerig.Rig) {
	s.table("keyed", "k INT", 1)
	warning := func() string {
		p := s.load(oneKey)
		findings := doctor.Access(s.t.Context(), p.Runner.Warehouses["main"], p.Suites)
		for _, finding := range findings {
			if finding.Status == checks.StatusWarn {
				return finding.Detail
			}
		}
		return ""
	}
	if got := warning(); got != "" {
		s.t.Errorf("got %q for a user with no secondary roles", got)
	}

	rig.AddUser(snowflakerig.User{Name: "BOB", Password: "pw", Role: "ACCOUNTADMIN", SecondaryRoles: []string{"ETL"}})
	s.entry = snowflakeEntry(rig, "user: bob, password: pw")
	const remedy = `ALTER USER "BOB" SET DEFAULT_SECONDARY_ROLES = ()`
	if got := warning(); !strings.Contains(got, "roles ETL") || !strings.Contains(got, remedy) {
		s.t.Errorf("got %q", got)
	}
}

// A user with no role of their own is in PUBLIC, and a grant to that would open the table to everyone.
func testSnowflakeSafeGrants(s *site, rig *snowflakerig.Rig) {
	s.table("keyed", "k INT", 1, 1)
	rig.AddUser(snowflakerig.User{Name: "NEW", Password: "pw"})
	s.entry = snowflakeEntry(rig, "user: new, password: pw")
	grants := s.grantsNeeded(oneKey)
	if all := strings.Join(grants, "\n"); strings.Contains(all, "PUBLIC") || strings.Contains(all, "FUTURE") {
		s.t.Errorf("unsafe grants:\n%s", all)
	}

	// The rig's users get their role from AddUser.
	const toUser = `GRANT ROLE "CONTRACTD" TO USER "NEW";`
	if !slices.Contains(grants, toUser) {
		s.t.Errorf("got %q", grants)
	}
	s.sql(slices.DeleteFunc(grants, func(grant string) bool { return grant == toUser })...)
	rig.AddUser(snowflakerig.User{Name: "NEW", Password: "pw", Role: "CONTRACTD"})
	s.run(oneKey).want("keyed unique", "fail 1")
}

// A passcode works once, so the later sessions of a run must use the token that the first was given.
func TestSnowflakeSecondFactor(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the driver would use the system's keychain")
	}
	// The driver picks its cache when the process starts, so the test runs in a process of its own.
	const cacheVariable = "SF_TEMPORARY_CREDENTIAL_CACHE_DIR"
	if os.Getenv(cacheVariable) == "" {
		cache := t.TempDir()
		testbed.Must(t, os.Chmod(cache, 0o700))
		again := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), cacheVariable+"="+cache)
		if output, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}

	rig := snowflakerig.Start(t)
	rig.AddUser(snowflakerig.User{Name: "ANN", Password: "pw", Passcode: "123456", Role: "ACCOUNTADMIN"})
	s := snowflakeAsAdmin(rig).site(t)
	s.table("keyed", "k INT", 1, 1)
	for _, test := range []struct{ login, want string }{
		{"password: pw", "error"},
		{"password: pw, passcode: '654321'", "error"},
		{"password: pw, passcode: '123456'", "fail 1"},
		{"password: pw, authenticator: username_password_mfa", "fail 1"},
	} {
		s.entry = snowflakeEntry(rig, "user: ann, "+test.login)
		s.run(oneKey).want("keyed unique", test.want)
	}
}

func TestADaemonRefusesALoginThatNeedsAPerson(t *testing.T) {
	wiring := config.Wiring{Platforms: []warehouse.Platform{snowflake.Platform()}}
	for _, login := range []string{
		"authenticator: externalbrowser",
		"authenticator: username_password_mfa, password: p",
		"password: p, passcode: '1'",
	} {
		text := "warehouses: {w: {type: snowflake, account: a, user: u, " + login + "}}\ncontracts: [.]"
		path := testbed.WriteFile(t, t.TempDir(), "contractd.yaml", text)
		for _, unattended := range []bool{false, true} {
			problems := &problem.List{}
			config.Read(path, wiring, config.Needs{Warehouses: true, Unattended: unattended}, problems)

			err := problems.Err()
			saysWhy := strings.Contains(fmt.Sprint(err), "a daemon can't ask anyone")
			if (err != nil) != unattended || saysWhy != unattended {
				t.Errorf("%s, unattended %v: got %v", login, unattended, err)
			}
		}
	}
}
