package conformance

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/testbed/bigqueryrig"
)

func TestBigQueryLogins(t *testing.T) {
	onBigQueryRig(t, map[string]func(*site, *bigqueryrig.Rig){"dbt's methods": testBigQueryMethods})
}

// The method oauth takes the default credentials, which could reach a metadata service. Only its config is tested.
func testBigQueryMethods(s *site, rig *bigqueryrig.Rig) {
	const robot, person = "robot@p.iam.gserviceaccount.com", "ann@example.com"
	s.table("keyed", "k INT64", 1, 1)
	keyFile := rig.AddAccount(robot)
	key, err := os.ReadFile(keyFile)
	testbed.Must(s.t, err)
	var fields map[string]string
	testbed.Must(s.t, json.Unmarshal(key, &fields))
	fields["private_key"] = strings.ReplaceAll(fields["private_key"], "\n", `\n`)
	fields["client_email"] = "{{ '" + robot + "' }}"
	escapedKey, err := json.Marshal(fields)
	testbed.Must(s.t, err)

	accessToken, refreshToken := rig.AddUser(person)
	for _, account := range []string{robot, person, bigqueryrig.FederatedAccount} {
		rig.Grant(account, "roles/bigquery.jobUser", rig.Project)
		rig.Grant(account, "roles/bigquery.dataViewer", rig.Project+"."+s.schema)
		rig.Grant(account, "roles/iam.serviceAccountTokenCreator", viewer)
	}

	refreshed := fmt.Sprintf("oauth-secrets, refresh_token: %s, client_id: %s, client_secret: %s, token_uri: %q",
		refreshToken, bigqueryrig.ClientID, bigqueryrig.ClientSecret, rig.TokenURL())
	form := "grant_type=client_credentials&client_id=" + bigqueryrig.ClientID +
		"&client_secret=" + bigqueryrig.ClientSecret
	federated := fmt.Sprintf("external-oauth-wif, workload_pool_provider_path: %q, "+
		"token_endpoint: {type: entra, request_url: %q, request_data: %q}",
		bigqueryrig.PoolProvider, rig.TokenURL(), form)
	impersonationURL := rig.IAMEndpoint + "/v1/projects/-/serviceAccounts/" + viewer + ":generateAccessToken"
	const inline = "service-account-json, keyfile_json: "
	const settings = ", maximum_bytes_billed: 0, quota_project: q, scopes: [https://www.googleapis.com/auth/bigquery]"

	for name, c := range map[string]struct{ method, own, account string }{
		"key file":         {"service-account, keyfile: " + keyFile + settings, "", robot},
		"key as a mapping": {inline + string(escapedKey), "", robot},
		"key as text":      {inline + "'" + string(key) + "'", "", robot},
		"key in base64":    {inline + base64.StdEncoding.EncodeToString(key), "", robot},
		"access token":     {"oauth-secrets, token: " + accessToken, "", person},
		"refresh token":    {refreshed + ", token: expired", "", person},
		"impersonating":    {refreshed + ", impersonate_service_account: " + viewer, "", viewer},
		"federated":        {federated, "", bigqueryrig.FederatedAccount},
		"federated robot":  {federated + ", service_account_impersonation_url: '" + impersonationURL + "'", "", viewer},
		"own key file":     {refreshed, ", key_file: " + keyFile, robot},
		"own token":        {"service-account, keyfile: " + keyFile, ", oauth: {token: " + accessToken + "}", person},
	} {
		dir := s.t.TempDir()
		const profile = "shop: {target: dev, outputs: {dev: " +
			"{type: bigquery, project: %s, dataset: %s, api_endpoint: %q, method: %s}}}"
		text := fmt.Sprintf(profile, rig.Project, s.schema, rig.IAMEndpoint, c.method)
		testbed.WriteFile(s.t, dir, "profiles.yml", text)
		s.entry = fmt.Sprintf("dbt_profile: shop, profiles_dir: %q, iam_endpoint: %q, sts_endpoint: %q%s",
			dir, rig.IAMEndpoint, rig.TokenURL(), c.own)

		before := len(rig.Jobs())
		s.run(oneKey).want("keyed unique", "fail 1")
		if jobs := rig.Jobs()[before:]; len(jobs) == 0 || jobs[0].Account != c.account {
			s.t.Errorf("%s: got the jobs %+v, want one by %s", name, jobs, c.account)
		}
	}
}
