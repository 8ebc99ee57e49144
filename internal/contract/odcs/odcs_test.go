package odcs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/odcs"
)

const header = "kind: DataContract\napiVersion: v3.1.0\n"

// read returns the contracts in a file's text, and the text of its errors.
func read(text string) (contracts []*contract.Contract, errors string) {
	problems := &problem.List{}
	home := contract.Table{Schema: contract.Name{Text: "shop"}}
	contracts = odcs.Read(odcs.Parse("c.yml", []byte(text), problems), odcs.Options{Home: home})
	if err := problems.Err(); err != nil {
		errors = err.Error()
	}
	return contracts, errors
}

// readProperty returns the first clause of a property with the given keys.
func readProperty(keys string) (contract.Clause, string) {
	contracts, errors := read(header + "schema: [{name: t, properties: [{name: v, " + keys + "}]}]")
	if errors != "" {
		return contract.Clause{}, errors
	}
	return contracts[0].Clauses[0], ""
}

func TestDateBounds(t *testing.T) {
	const ambiguous = "could be read in more than one way"
	for _, test := range []struct{ bound, format, want string }{
		{"02/04/2020", "dd/MM/yyyy", "2020-04-02T00:00:00Z"},
		{"2/4/2020", "dd/mm/yyyy", "2020-04-02T00:00:00Z"},
		{"02/04/2020", "MM/DD/YYYY", "2020-02-04T00:00:00Z"},
		{"02.04.20", "dd.MM.yy", "2020-04-02T00:00:00Z"},
		{"02042020", "ddMMyyyy", "2020-04-02T00:00:00Z"},
		{"2020-02-04", "yyyy-dd-MM", "2020-04-02T00:00:00Z"},
		{"2020-04-02T10:30:00.000+02:00", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "2020-04-02T08:30:00Z"},
		{"02/04/2020 01:30 PM", "dd/MM/yyyy hh:mm a", "2020-04-02T13:30:00Z"},
		{"2020-04-02", "dd/MM/yyyy", "2020-04-02T00:00:00Z"},
		{"25/12/2020", "", "2020-12-25T00:00:00Z"},
		{"12/25/2020 18:00", "", "2020-12-25T18:00:00Z"},
		{"01/01/2020", "", "2020-01-01T00:00:00Z"},
		{"2020/4/2", "", "2020-04-02T00:00:00Z"},
		{"2 Apr 2020", "", "2020-04-02T00:00:00Z"},
		{"02/04/2020", "", ambiguous},
		{"02-04-2020 10:00", "", ambiguous},
		{"02/04/2020", "yyyy-MM-dd", ambiguous},
		{"25/12/20", "", ambiguous},
	} {
		const layout = "logicalType: date, logicalTypeOptions: {minimum: %q, format: %q}"
		clause, got := readProperty(fmt.Sprintf(layout, test.bound, test.format))
		if got == "" {
			got = clause.Rule.Bounds[0].Value.Time
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%s as %q: got %q, want %q", test.bound, test.format, got, test.want)
		}
	}
}

func TestRuleLimits(t *testing.T) {
	for rule, want := range map[string]string{
		"metric: nullValues, mustBeLessThan: 5%":                "not_null [must be < 5%]",
		"metric: nullValues, mustBeLessThan: 0.5 %, unit: '%'":  "not_null [must be < 0.5%]",
		"metric: nullValues, mustBeBetween: [0, 5%]":            "not_null [must be > 0% and < 5%]",
		"metric: nullValues, mustBeBetween: [1, 5%]":            "only one end",
		"metric: nullValues, mustBeLessThan: 5%, unit: rows":    "write unit: percent",
		"metric: rowCount, mustBeGreaterThan: 0, mustNotBe: 5%": "other",
		"rule: nullCheck":                    "not_null []",
		"rule: nullCheck, mustBeLessThan: 3": "not_null [must be < 3]",
		"rule: nullCheck, mustBeLesThan: 3":  "other",
	} {
		clause, got := readProperty("quality: [{" + rule + "}]")
		if got == "" {
			got = fmt.Sprint(clause.Kind, " ", clause.Thresholds)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", rule, got, want)
		}
	}
}

func TestDottedNames(t *testing.T) {
	for reference, want := range map[string]string{
		"crm.people.id":          "crm.people [id]",
		"crm.people.home.city":   "crm.people [home.city]",
		"people.id":              "crm.people [id]",
		"crm.id":                 "shop.crm [id]",
		"shop.crm.id":            "shop.crm [id]",
		"Sales v1.2.Number":      "shop.sales [no]",
		"schema/s/properties/no": "shop.sales [no]",
	} {
		contracts, _ := read(header + `schema:
- {name: t, properties: [{name: v, relationships: [{to: ` + reference + `}]}]}
- {name: crm, properties: [{name: id}]}
- {name: crm.people, properties: [{name: id}, {name: home, properties: [{name: city}]}]}
- {name: Sales v1.2, id: s, physicalName: sales, properties: [{name: Number, id: "no", physicalName: "no"}]}`)
		clause := contracts[0].Clauses[0]
		got := clause.UntestableReason
		if clause.Parent != nil {
			got = fmt.Sprint(clause.Parent.Table, " ", contract.Texts(clause.Parent.Columns))
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", reference, got, want)
		}
	}
}

func TestRelationshipPrefersItsOwnDocument(t *testing.T) {
	document := func(schema string) string {
		return "---\n" + header + "servers: [{schema: " + schema + "}]\n" +
			"schema: [{name: people}, {name: t, properties: [{name: v, relationships: [{to: people.id}]}]}]\n"
	}
	contracts, errors := read(document("eu") + document("us") + "---\n")
	if len(contracts) != 4 || errors != "" {
		t.Fatalf("got %d contracts, and %q", len(contracts), errors)
	}
	if got := contracts[3].Clauses[0].Parent.Table.String(); got != "us.people" {
		t.Errorf("the parent is %s", got)
	}
}

// TestQueryKeysNeverChange holds the text that stored check ids were made from.
func TestQueryKeysNeverChange(t *testing.T) {
	for query, want := range map[string]string{
		`select "${field}" from {schema}.{table}`:     `select {{ this.column }} from {{ this }}`,
		`select 1 from T, t, "t"`:                     `select 1 from {{ this.schema }}.T, t, "t"`,
		`with t as (select 1 from t) select 2 from t`: `with t as (select 1 from t) select 2 from t`,
	} {
		clause, _ := readProperty(fmt.Sprintf("quality: [{query: %q, mustBe: 0}]", query))
		if got := clause.Template.Key; got != want {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
}
