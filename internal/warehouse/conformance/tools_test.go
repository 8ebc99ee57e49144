package conformance

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/compare"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/generate"
	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/warehouse"
)

func (s *site) named(table string) contract.Table {
	return contract.Table{Schema: contract.Name{Text: s.schema}, Name: contract.ParseName(table)}
}

func testCompare(s *site) {
	const columns = "id <int>, amount <decimal>, rate <float>, note <text>, paid <bool>, seen <zoned>, secret <int>, PRIMARY KEY (id) <unenforced>"
	seen, big := ago(time.Hour, warehouse.Zoned), int64(1)<<62
	create := func(name string, rows ...any) {
		s.table(name, strings.Replace(columns, "<unenforced>", s.types["<unenforced>"], 1), rows...)
	}
	create("gross", row{big, 119, 0.1, "a", true, seen, 1}, row{big + 1, 238, 0.2, nil, false, seen, 2}, row{3, nil, 0.3, "c", nil, nil, 3})
	create("twin", row{3, nil, 0.3, "c", nil, nil, 3}, row{big + 1, 238, 0.2, nil, false, seen, 2}, row{big, 119, 0.1, "a", true, seen, 1})
	create("net", row{big, 100, 0.1, "a", true, seen, 1}, row{big + 1, 200, 0.2, nil, false, seen, 2}, row{3, nil, 0.3, "c", nil, nil, 3})
	create("swapped", row{big, 238, 0.1, "a", true, seen, 1}, row{big + 1, 119, 0.2, nil, false, seen, 2}, row{3, nil, 0.3, "c", nil, nil, 3})
	s.table("thinner", "id <int>, amount <decimal>, extra <int>", row{big, 119, 1}, row{big, 119, 1}, row{4, nil, 1}, row{5, nil, 1})
	w := s.load("models: []").Runner.Warehouses["main"]
	against := func(other string, tolerance compare.Tolerance, want string) compare.Result {
		s.t.Helper()
		c := &contract.Contract{Name: "orders", Columns: []contract.Column{{Name: contract.Name{Text: "secret"}, Personal: true}}}
		r := compare.Run(s.t.Context(), []compare.Pair{{
			Contract: c, Base: compare.Side{Warehouse: w, Table: s.named("gross")}, Other: compare.Side{Warehouse: w, Table: s.named(other)}, Key: []contract.Name{{Text: "id"}},
		}}, tolerance)[0]
		got := r.Status
		if r.Rows != nil {
			got += fmt.Sprintf(" +%d -%d ~%d", r.Rows.Added, r.Rows.Removed, r.Rows.Changed)
		}
		for _, f := range r.Figures {
			if f.Differs {
				got += strings.ToLower(fmt.Sprintf(", %s %s %v>%v", f.Column, f.Measure, f.Base, f.Other))
			}
			if strings.EqualFold(f.Column, "secret") && f.Measure == "max" {
				s.t.Error("a personal column's value was read")
			}
		}
		if !strings.HasPrefix(got+".", want) {
			s.t.Errorf("%s:\n got %s %s\nwant %s", other, got, r.Error, want)
		}
		return r
	}
	against("twin", compare.Tolerance{}, "same +0 -0 ~0.")
	against("net", compare.Tolerance{}, "differs +0 -0 ~2, amount sum 357>300, amount mean 178.5>150, amount min 119>100, amount max 238>200.")
	against("net", compare.Tolerance{Relative: 0.7}, "same +0 -0 ~2.")
	against("swapped", compare.Tolerance{}, "differs +0 -0 ~2.")
	if r := against("thinner", compare.Tolerance{}, "differs +2 -2 ~1,  rows 3>4, rate type"); !strings.Contains(strings.ToLower(r.Notes[0]), "extra is new") {
		s.t.Errorf("notes: %q", r.Notes)
	}
	create("rounded", row{big, 119, 0.10000000000000002, "a", true, seen, 1}, row{big + 1, 238, 0.2, nil, false, seen, 2}, row{3, nil, 0.3, "c", nil, nil, 3})
	create("rates", row{big, 119, 0.2, "a", true, seen, 1}, row{big + 1, 238, 0.1, nil, false, seen, 2}, row{3, nil, 0.3, "c", nil, nil, 3})
	against("rounded", compare.Tolerance{}, "same +0 -0 ~0.")
	against("rates", compare.Tolerance{}, "differs +0 -0 ~2.")
	against("gross", compare.Tolerance{}, "error.")
	against("missing", compare.Tolerance{}, "error.")

	// A type that can't be grouped as it is gets compared as text.
	for name, was := range map[string]string{"gross": "1", "net": "2"} {
		value := map[string]string{"postgres": "CAST(%s AS money)", "duckdb": "INTERVAL %s DAY", "snowflake": "PARSE_JSON('[%s]')", "bigquery": "[%s]"}[s.platform.Name]
		s.sql("DROP TABLE $s."+name, "CREATE VIEW $s."+name+" AS SELECT 1 AS id, "+fmt.Sprintf(value, was)+" AS odd")
	}
	against("net", compare.Tolerance{}, "differs +0 -0 ~1")
}

func testGenerate(s *site) {
	odd := map[string]string{
		"duckdb":    `u UUID, l INT[], st STRUCT(a INT, "b c" TEXT[]), m MAP(TEXT, INT), e ENUM('x', 'y: z'), ts TIMESTAMP_MS, h HUGEINT, "say ""hi""" INT, "{{ x }} ${y}" INT, "a.b" INT NOT NULL, " pad" INT`,
		"postgres":  `u uuid, l int[], j jsonb, c char(3), i interval day to second, ts timestamp(3), "say ""hi""" int, "{{ x }} ${y}" int, "a.b" int NOT NULL, " pad" int, "Twin" int, twin text`,
		"snowflake": `v VARIANT, l ARRAY, c CHAR(3), ts TIMESTAMP_LTZ(3), b BINARY, "say ""hi""" INT, "{{ x }} ${y}" INT, "a.b" INT NOT NULL, " pad" INT, "twin" INT, twin TEXT`,
		"bigquery":  "j JSON, l ARRAY<STRUCT<a INT64, `from` STRING(8)>>, st STRUCT<a INT64 NOT NULL> NOT NULL, n BIGNUMERIC(40, 2), b BYTES(4)",
	}[s.platform.Name]
	loose, lines, key := s.types["<unenforced>"], s.quoted("Order-Lines"), s.quoted("MixedCase")
	s.table("parent", "id <int> NOT NULL, "+s.quoted("order")+" <int> NOT NULL, status <text>, yes <bool>, PRIMARY KEY (id, "+s.quoted("order")+")"+loose)
	for i := range 20 {
		s.insert("parent", row{i, -i, []string{"new", "no"}[i%2], nil})
	}
	constraints := fmt.Sprintf("FOREIGN KEY (%s, part) REFERENCES $s.parent (id, %s)%s", key, s.quoted("order"), loose)
	if s.enforces(contract.Check) {
		constraints += ", CHECK (amount > 0 OR note = 'it''s: {ok}'), UNIQUE (note, part)"
	}
	s.table(lines, key+" <int>, part <int>, amount <decimal>, note <text>, "+s.quoted("größe")+" <float>, "+odd+", "+constraints)
	s.sql("CREATE VIEW $s.seen AS SELECT id FROM $s.parent")

	w := s.load("models: []").Runner.Warehouses["main"]
	draft, err := generate.Read(s.t.Context(), w, []contract.Table{s.named("")}, true)
	testbed.Must(s.t, err)
	dbt, err := draft.DBT()
	testbed.Must(s.t, err)
	for _, text := range []string{dbt, draft.ODCS()} {
		count := func(text string) map[contract.Kind]int {
			kinds := map[contract.Kind]int{}
			for _, outcome := range s.runAll(text).outcomes {
				for _, result := range outcome.Results {
					if kinds[result.Kind]++; result.Status != checks.StatusPass {
						s.t.Errorf("%s %s: %s, %s, from:\n%s", result.Contract, result.Description, result.Status, result.Message, text)
					}
				}
			}
			return kinds
		}
		declared := count(text)
		if declared[contract.Schema] != 3 || declared[contract.ForeignKey] != 1 || declared[contract.Unique] == 0 || declared[contract.AcceptedValues] > 0 ||
			s.enforces(contract.Check) && (declared[contract.Check]+declared[contract.SQL] != 1 || declared[contract.Unique] != 2) {
			s.t.Errorf("got the checks %v from:\n%s", declared, text)
		}
		suggested := count(regexp.MustCompile(`(?m)^( +)# `).ReplaceAllString(text, "$1"))
		if slices.ContainsFunc([]contract.Kind{contract.NotNull, contract.Unique, contract.AcceptedValues}, func(k contract.Kind) bool { return suggested[k] <= declared[k] }) {
			s.t.Errorf("with its suggestions, got the checks %v from:\n%s", suggested, text)
		}
	}
}
