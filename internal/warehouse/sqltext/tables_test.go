package sqltext

import (
	"strings"
	"testing"
)

func TestTableNames(t *testing.T) {
	for query, want := range map[string]string{
		`select 1 from a, "B" x, s.c join d on x.k = d.k, e where k in (1, f) order by g, h`: `a "B" s d e`,
		`select extract(year from a), trim(from b), substring(c from d for 2) from e`:        `e`,
		`select a is distinct from b, c is not distinct from d from e`:                       `e`,
		`select distinct a, b from c group by a, b`:                                          `c`,
		`select coalesce((select max(k) from a), b) from (select c, d from e) f, g`:          `a e g`,
		`select 1 from (a join b using (k, l)), lateral f(c, d), only e`:                     `a b e`,
		`select 1 from (values (a), (b)) v (c, d) join e on [f, g] = x.from, h`:              `e h`,
		`select 1 from a union all select b, c from d`:                                       `a d`,
		`select 'from a' /* from b */ from c -- , d`:                                         `c`,
		`with a as (select * from a), b (x, y) as (select * from A, c) select 1 from a, b`:   `a c`,
		`with a as not materialized (select * from b), b as (table c) select 1 from b, a.d`:  `b c a`,
		`with recursive a as (select * from b union select * from a) select 1 from a`:        `b`,
		`select (with a as (select 1) select 2 from a) from a`:                               `a`,
		`select 1 from a window b as (order by c), d as ()`:                                  `a`,
		`select count(*) from (from a)`:                                                      `a`,
		`with`:                                                                               ``,
		`with a as (select 1 from b`:                                                         ``,
	} {
		tokens, err := Syntax{}.Tokens(query)
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, i := range TableNames(tokens, func(t Token) string { return strings.ToLower(t.Name()) }) {
			names = append(names, tokens[i].Text)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s:\n got %s\nwant %s", query, got, want)
		}
	}
}
