package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/warehouse"
	"github.com/contractd/contractd/internal/warehouse/bigquery"
	"github.com/contractd/contractd/internal/warehouse/postgres"
	"github.com/contractd/contractd/internal/warehouse/snowflake"
)

func TestProfiles(t *testing.T) {
	t.Setenv("PROFILE_PASSWORD", "it's hush")
	const password = `password: "{{ env_var('PROFILE_PASSWORD') }}"`
	const port = `port: "{{ env_var('NO_PORT', '5432') | as_number }}"`
	tests := []struct{ output, want string }{
		{
			"type: postgres, host: db, " + port + ", user: u, dbname: shop, schema: dev, " + password,
			"shop.dev [secret]",
		},
		{
			"type: snowflake, account: a, user: u, database: shop, schema: dev, threads: 4, " + password,
			"shop.dev [secret]",
		},
		{"type: bigquery, method: service-account, keyfile: k.json, project: p-1, dataset: dev", "p-1.dev it's hush"},
		{"type: snowflake, account: a, user: u, authenticator: smartcard", "profiles.yml:1:36: the authenticator"},
		{"type: bigquery, method: oauth, project: p, dataset: dev, maximum_bytes_billed: 0", "p.dev it's hush"},
		{`type: bigquery, method: oauth-secrets, project: p, dataset: dev, token: "it's hush"`, "p.dev [secret]"},
		{"type: bigquery, method: oauth-secrets, project: p", "give an access token"},
		{"type: bigquery, method: service-account-json, project: p", "not a service account's key"},
		{"type: bigquery, method: magic, project: p", "dbt has no method"},
		{`type: postgres, host: "{{ env_var('NO_HOST') }}"`, "NO_HOST is not set"},
	}
	const config = "warehouses: {w: {dbt_profile: shop, profiles_dir: ., timeout: 1m}}\ncontracts: [.]"
	wiring := Wiring{Platforms: []warehouse.Platform{postgres.Platform(), snowflake.Platform(), bigquery.Platform()}}

	for _, test := range tests {
		dir := t.TempDir()
		testbed.WriteFile(t, dir, "profiles.yml", "shop: {target: dev, outputs: {dev: {"+test.output+"}}}")
		path := testbed.WriteFile(t, dir, "c.yaml", config)

		problems := &problem.List{}
		cfg := Read(path, wiring, Everything(), problems)

		got := fmt.Sprint(problems.Err())
		if problems.Err() == nil {
			got = fmt.Sprint(cfg.Sources[0].Target.Home, " ", cfg.Redact("it's hush"))
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%s:\n got %s\nwant %s", test.output, got, test.want)
		}
	}
}
