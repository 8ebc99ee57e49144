package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/runner"
	"github.com/contractd/contractd/internal/testbed/snowflakerig"
	"github.com/contractd/contractd/internal/warehouse"
)

// createPolicies makes policies that exempt ACCOUNTADMIN, and tags that carry two of them.
func createPolicies(s *site) {
	const isExempt = "CURRENT_ROLE() = 'ACCOUNTADMIN'"
	s.sql("CREATE ROW ACCESS POLICY $s.tidy AS (k INT) RETURNS BOOLEAN -> k IS NOT NULL OR "+isExempt,
		"CREATE MASKING POLICY $s.zero AS (v INT) RETURNS INT -> IFF("+isExempt+", v, 0)",
		"CREATE AGGREGATION POLICY $s.fives AS () RETURNS AGGREGATION_CONSTRAINT -> CASE WHEN "+isExempt+
			" THEN NO_AGGREGATION_CONSTRAINT() ELSE AGGREGATION_CONSTRAINT(MIN_GROUP_SIZE => 5) END",
		"CREATE TAG $s.filtered", "ALTER TAG $s.filtered SET ROW ACCESS POLICY $s.tidy",
		"CREATE TAG $s.masked", "ALTER TAG $s.masked SET MASKING POLICY $s.zero")
}

// tablesWithNulls makes tables whose columns k and other each hold a NULL.
func (s *site) tablesWithNulls(names ...string) {
	for _, name := range names {
		s.table(name, "k INT, other INT", row{1, nil}, row{nil, 1})
	}
}

// logInAsReader switches to a role that can read the site's tables and views, and that no policy exempts.
func (s *site) logInAsReader(rig *snowflakerig.Rig) {
	s.sql("CREATE ROLE $s",
		"GRANT USAGE ON WAREHOUSE "+rig.Warehouse+" TO ROLE $s",
		"GRANT USAGE ON DATABASE "+rig.Database+" TO ROLE $s",
		"GRANT USAGE ON SCHEMA $s TO ROLE $s",
		"GRANT SELECT ON ALL TABLES IN SCHEMA $s TO ROLE $s",
		"GRANT SELECT ON ALL VIEWS IN SCHEMA $s TO ROLE $s")
	name := strings.ToUpper(s.schema)
	rig.AddUser(snowflakerig.User{Name: name, Password: "reader-pass", Role: name})
	s.entry = snowflakeEntry(rig, "password: reader-pass, user: "+name)
}

// notNullK writes a contract for each table, which promises that k is not NULL.
func notNullK(names ...string) string {
	contracts := "models:"
	for _, name := range names {
		contracts += fmt.Sprintf("\n- {name: %s, constraints: [{type: not_null, columns: [k]}]}", name)
	}
	return contracts
}

func (r ran) wantCaveats(prefix, verdict string, caveats ...string) {
	r.t.Helper()
	if got := r.want(prefix, verdict).Caveats; !slices.Equal(got, caveats) {
		r.t.Errorf("%s: got the caveats %q, want %q", prefix, got, caveats)
	}
}

func testSnowflakeOwnPolicies(s *site, rig *snowflakerig.Rig) {
	createPolicies(s)
	s.tablesWithNulls("hidden", "blanked", "aside", "plain")
	s.table("parent", "k INT", 1, 2, 3)
	s.table("merged", "k INT", 1, 2, 3, 4, 5)
	s.sql("ALTER TABLE $s.hidden ADD ROW ACCESS POLICY $s.tidy ON (k)",
		"ALTER TABLE $s.blanked MODIFY COLUMN k SET MASKING POLICY $s.zero",
		"ALTER TABLE $s.aside MODIFY COLUMN other SET MASKING POLICY $s.zero",
		"ALTER TABLE $s.merged SET AGGREGATION POLICY $s.fives")
	contracts := notNullK("hidden", "blanked", "aside", "plain") +
		"\n- {name: merged, constraints: [{type: foreign_key, columns: [k], expression: parent (k)}]}"

	s.entry += ", sees_all_data: true"
	r := s.run(contracts)
	r.wantCaveats("hidden not_null", "fail 1", warehouse.RowPolicy)
	r.wantCaveats("blanked not_null", "fail 1", warehouse.MaskingPolicy)
	r.wantCaveats("merged foreign_key", "fail 2", warehouse.QueryPolicy)

	s.logInAsReader(rig)
	r = s.run(contracts)
	r.want("hidden not_null", "error", "return TRUE for role "+s.schema, "sees_all_data")
	r.want("blanked not_null", "error", "masking policy on TESTDB."+s.schema+".BLANKED")
	r.want("merged foreign_key", "error", "aggregation")
	r.want("aside not_null", "fail 1")
	r.wantCaveats("plain not_null", "fail 1")

	// These are the passes on bad data that the errors stand in for.
	s.entry += ", sees_all_data: true"
	r = s.run(contracts)
	for _, check := range []string{"hidden not_null", "blanked not_null", "merged foreign_key"} {
		r.want(check, "pass")
	}
}

func testSnowflakePoliciesBeneathViews(s *site, rig *snowflakerig.Rig) {
	createPolicies(s)
	s.tablesWithNulls("hidden", "blanked", "plain", "private_hidden", "private_blanked")
	s.sql("CREATE VIEW $s.over_hidden AS SELECT k FROM hidden",
		"CREATE VIEW $s.renamed AS WITH b AS (SELECT * FROM $s.blanked) SELECT k AS n FROM b",
		"CREATE VIEW $s.over_renamed AS SELECT n AS k FROM renamed",
		"CREATE VIEW $s.past_mask AS SELECT other AS k FROM blanked",
		"CREATE VIEW $s.over_plain AS SELECT k FROM plain",
		"CREATE VIEW $s.masks_itself AS SELECT k FROM plain",
		"CREATE VIEW $s.unseen_rows AS SELECT k FROM private_hidden",
		"CREATE VIEW $s.unseen_mask AS SELECT k FROM private_blanked",
		"CREATE SECURE VIEW $s.sealed AS SELECT k FROM hidden",
		"CREATE VIEW $s.over_view_mask AS SELECT k FROM masks_itself",
		"ALTER VIEW $s.masks_itself MODIFY COLUMN k SET MASKING POLICY $s.zero")
	for _, prefix := range []string{"", "private_"} {
		s.sql("ALTER TABLE $s."+prefix+"hidden ADD ROW ACCESS POLICY $s.tidy ON (k)",
			"ALTER TABLE $s."+prefix+"blanked MODIFY COLUMN k SET MASKING POLICY $s.zero")
	}
	s.logInAsReader(rig)
	s.sql("REVOKE SELECT ON TABLE $s.private_hidden FROM ROLE $s",
		"REVOKE SELECT ON TABLE $s.private_blanked FROM ROLE $s")

	r := s.run(notNullK("over_hidden", "over_renamed", "past_mask", "over_plain", "over_view_mask",
		"unseen_rows", "unseen_mask", "sealed"))
	r.want("over_hidden not_null", "error", "row access policy on TESTDB."+s.schema+".HIDDEN")
	r.want("over_renamed not_null", "error", "masking policy on TESTDB."+s.schema+".BLANKED")
	r.want("over_view_mask not_null", "error", "MASKS_ITSELF")
	r.wantCaveats("past_mask not_null", "fail 1")
	r.wantCaveats("over_plain not_null", "fail 1")
	r.want("unseen_rows not_null", "error", "row access policy")
	r.wantCaveats("unseen_mask not_null", "pass", warehouse.UnknownPolicies)
	r.wantCaveats("sealed not_null", "pass", warehouse.UnknownPolicies)
}

func testSnowflakeTags(s *site, rig *snowflakerig.Rig) {
	createPolicies(s)
	s.tablesWithNulls("first", "second")
	s.logInAsReader(rig)
	k := s.keeper()
	contracts := notNullK("first", "second")

	for _, holder := range []string{"TABLE $s.first", "SCHEMA $s", "DATABASE " + rig.Database} {
		k.run(contracts).wantCaveats("first not_null", "fail 1")

		s.sql("ALTER " + holder + " SET TAG $s.filtered = 'yes'")
		r := k.run(contracts)
		r.want("first not_null", "error", "row access policy")
		if strings.HasPrefix(holder, "TABLE") {
			r.wantReused(true, "second not_null")
		}

		s.sql("ALTER "+holder+" UNSET TAG $s.filtered", "ALTER "+holder+" SET TAG $s.masked = 'yes'")
		r = k.run(contracts)
		r.wantCaveats("first not_null", "pass", warehouse.UnknownPolicies)
		r.wantReused(false, "first not_null")
		s.sql("ALTER " + holder + " UNSET TAG $s.masked")
	}
}

// testSnowflakeLaterPolicies keeps one project, as a daemon does, so later runs don't read the database's DDL.
func testSnowflakeLaterPolicies(s *site, rig *snowflakerig.Rig) {
	createPolicies(s)
	s.tablesWithNulls("first", "second")
	s.logInAsReader(rig)
	p := s.load(notNullK("first", "second"))
	run := func() ran {
		return ran{site: s, project: p, outcomes: p.Runner.Run(s.t.Context(), p.Suites, runner.Options{})}
	}
	before := len(rig.Queries())
	run().wantCaveats("first not_null", "fail 1")

	s.sql("ALTER TABLE $s.first MODIFY COLUMN k SET MASKING POLICY $s.zero")
	r := run()
	r.want("first not_null", "error", "masking policy")
	r.wantCaveats("second not_null", "fail 1")

	s.sql("ALTER SCHEMA $s SET TAG $s.filtered = 'yes'")
	run().want("second not_null", "error", "row access policy")
	if n := countQueries(rig.Queries()[before:], "GET_DDL('DATABASE'"); n != 1 {
		s.t.Errorf("three small runs read the database's DDL %d times", n)
	}
}

func testSnowflakeUnreadableDDL(s *site, rig *snowflakerig.Rig) {
	createPolicies(s)
	s.tablesWithNulls("hidden", "blanked", "plain")
	s.sql("ALTER TABLE $s.hidden ADD ROW ACCESS POLICY $s.tidy ON (k)",
		"ALTER TABLE $s.blanked MODIFY COLUMN k SET MASKING POLICY $s.zero")
	s.logInAsReader(rig)
	s.config = "samples: 2"
	contracts := notNullK("hidden", "blanked", "plain")

	rig.FailQuery("GET_DDL", 1131, "0A000", "SQL compilation error:\nnot supported on shared database", 1)
	before := len(rig.Queries())
	r := s.run(contracts)
	r.want("hidden not_null", "error", "row access policy")
	r.wantCaveats("blanked not_null", "pass", warehouse.UnknownPolicies)
	if r.want("plain not_null", "fail 1").Sample != nil {
		s.t.Error("sampled a table that may have a mask")
	}
	if n := countQueries(rig.Queries()[before:], "GET_DDL"); n != 1 {
		s.t.Errorf("asked a shared database for DDL %d times", n)
	}

	rig.FailQuery("GET_DDL('DATABASE'", 100145, "22000", "The result is too long", 1)
	r = s.run(contracts)
	r.want("blanked not_null", "error", "masking policy")
	r.wantCaveats("plain not_null", "fail 1", warehouse.UnknownPolicies)
}
