package snowflake

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/contractd/contractd/internal/warehouse"
)

func TestOnlyClearFlagsMakeAnOrdinaryTable(t *testing.T) {
	ordinary := record{
		"kind":       "TABLE",
		"is_dynamic": "N", "is_external": "N", "is_iceberg": "NO", "is_hybrid": "false", "is_event": "n",
	}
	if kind, _ := kindOf(ordinary); kind != warehouse.OrdinaryTable {
		t.Errorf("%v is of kind %v", ordinary, kind)
	}

	for _, flag := range []string{"is_dynamic", "is_external", "is_iceberg", "is_event", "is_interactive"} {
		for _, value := range []string{"Y", "YES", "true", "ON", ""} {
			object := maps.Clone(ordinary)
			object[flag] = value
			if kind, _ := kindOf(object); kind != warehouse.OtherTable {
				t.Errorf("%s = %q gives kind %v", flag, value, kind)
			}
		}
	}
}

func TestDefinitionsShowPolicies(t *testing.T) {
	for _, test := range []struct{ ddl, want string }{
		{`create or replace TABLE D.S.T (A NUMBER(38,0) COMMENT 'WITH MASKING POLICY p, TAG (x)');`, ""},
		{`create or replace TABLE D.S.TAG (A DATE, foreign key (A) references D.S.TAG(A));`, ""},
		{`create or replace view D.S.V(A) as select tag(a) from x join policy on true;`, ""},
		{`create or replace TABLE D.S.T (A DATE, "b" DATE WITH MASKING POLICY #UNKNOWN_POLICY USING ("b", A));`, "[b]"},
		{`create or replace TABLE D.S.T (A DATE WITH TAG (UNKNOWN_TAG='#UNKNOWN_VALUE'));`, "tag"},
		{`create or replace TABLE D.S.T cluster by (A)(A DATE WITH MASKING POLICY P);`, "[A]"},
		{`create or replace TABLE D.S.T (A DATE WITH MASKING POLICY P, B DATE, C DATE AS (A + 1));`, "[A C]"},
		{`create or replace secure materialized view D.S.V(A) WITH ROW ACCESS POLICY P ON (A) as select 1;`, "rows"},
		{`create or replace TABLE D.S.T (A DATE WITH PROJECTION POLICY P);`, "limits"},
		{`create or replace TABLE D.S.T (A DATE) WITH JOIN POLICY P;`, "limits"},
		{`create or replace TABLE D.S.T (A DATE) WITH PRIVACY POLICY P ENTITY KEY (A);`, "limits"},
	} {
		d := parseDefinition(newDialect(), test.ddl)
		got := ""
		switch {
		case d.hasTag():
			got = "tag"
		case d.hasPolicy("access"):
			got = "rows"
		case d.hasPolicy("masking"):
			got = fmt.Sprint(d.maskedColumns())
		case d.hasPolicy(limitingPolicies...):
			got = "limits"
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", test.ddl, got, test.want)
		}
	}
}

func TestColumnsInDDL(t *testing.T) {
	for list, want := range map[string]string{
		`(A DATE NOT NULL, B BOOLEAN DEFAULT A IS NOT NULL)`:          "[{A DATE true} {B BOOLEAN false}]",
		`cluster by (A, B)(A DATE, B FLOAT, primary key (A))`:         "[{A DATE false} {B REAL false}]",
		`cluster by LINEAR(A)(A VARCHAR(3) COLLATE 'en' COMMENT ',')`: "[{A VARCHAR(3) false}]",
		`(A DATE, B VECTOR(FLOAT, 3))`:                                "[]",
		`(A INT)`:                                                     "[]",
		`(CONSTRAINT DATE, constraint C unique (CONSTRAINT))`:         "[{CONSTRAINT DATE false}]",
	} {
		d := parseDefinition(newDialect(), "create or replace TABLE D.S.T "+list+";")
		if got := fmt.Sprint(d.columns()); got != want {
			t.Errorf("%s: got %s, want %s", list, got, want)
		}
	}
}

func TestSourcesOfAView(t *testing.T) {
	const ddl = `create or replace view D.S.V(A) COMMENT='as' as (
		with c as (select * from near) -- it's not from nowhere
		select a from c, other."Far", table(flatten(x)) join raw..t using (a));`
	d := parseDefinition(newDialect(), ddl)
	got := fmt.Sprint(d.sources(warehouse.Path{"D", "S", "V"}))
	if got != "[D.S.NEAR D.OTHER.Far RAW.PUBLIC.T]" || d.hasHiddenSources() {
		t.Errorf("got %s, and hidden sources: %t", got, d.hasHiddenSources())
	}

	for _, source := range []string{"table(rows_of(1))", "identifier('t')"} {
		if !parseDefinition(newDialect(), "create view V as select * from "+source).hasHiddenSources() {
			t.Errorf("%s may read any table", source)
		}
	}
}

func TestTextThatOnlyLooksLikeDDLDefinesNothing(t *testing.T) {
	const ddl = `create or replace database D;
create or replace schema D.S;
alter schema D."s" set tag UNKNOWN_TAG='#UNKNOWN_VALUE';
create or replace TABLE D.S.CUT (A DATE COMMENT 'see;
create or replace TABLE D.S.T (A DATE);
') WITH ROW ACCESS POLICY P ON (A);
create or replace TABLE D.S.T (A DATE) WITH ROW ACCESS POLICY P ON (A);
create or replace stream D.S.CHANGES on table D.S.T;`
	statements, tags := splitDDL(newDialect(), ddl)
	if parseDefinition(newDialect(), statements[`"D"."S"."CUT"`][0]) != nil || len(statements[`"D"."S"."T"`]) != 2 {
		t.Errorf("got %q", statements)
	}
	if !tags.isRead || tags.onDatabase || !slices.Equal(tags.onSchemas, []string{"s"}) {
		t.Errorf("got %+v", tags)
	}
}

func TestALongRunReadsTheCatalogAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		memory := newCatalogMemory().forConnection()
		memory.listings.put("TABLES", nil)
		memory.tags.put("D", inheritedTags{})
		if _, found := memory.forConnection().listings.get("TABLES"); found {
			t.Error("a listing reached another connection")
		}

		time.Sleep(catalogLifetime)
		_, hasListing := memory.listings.get("TABLES")
		_, hasTags := memory.forConnection().tags.get("D")
		if hasListing || !hasTags {
			t.Errorf("the listing is kept: %t, and the tags: %t", hasListing, hasTags)
		}
	})
}
