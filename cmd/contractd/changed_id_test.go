package main

import "testing"

// These tests change the id of a failing check, as an edit or an upgrade can, while its rows stay bad.

func TestANewIDStillSeesTheRowsThatFailed(t *testing.T) {
	s := newSite(t, "", "")
	writeTest := func(where string) {
		s.write("models/a.yml", `models: [{name: a, meta: {contractd: {window: {column: at, last: 1d}}},
  data_tests: [{not_null: {column_name: k, where: `+where+`}}]}]`)
	}
	const load = "INSERT INTO a VALUES (1, now()), (NULL, now() - interval '30 days')"
	s.sql("DROP TABLE a; CREATE TABLE a (k int, at timestamptz);" + load)
	writeTest("1 = 1")
	s.cli(1, "run", "--alert", "--full")

	// The bad row is outside the window.
	writeTest("2 = 2")
	s.cli(1, "run", "--alert")
	s.wantOpen("a")

	s.sql("TRUNCATE a")
	writeTest("3 = 3")
	s.cli(0, "run", "--alert")
	s.wantOpen("a")

	s.sql(load)
	s.cli(1, "run", "--alert")
	s.sql("DELETE FROM a WHERE k IS NULL")
	s.cli(0, "run", "--alert")
	s.wantOpen()
}

func TestATestThatBecomesUntestableResolvesNothing(t *testing.T) {
	s := newSite(t, "", "")
	s.write("models/dbt_project.yml", "name: p")
	s.write("models/a.yml", "models: [{name: a, columns: [{name: k, data_tests: [unique, not_null]}]}]")
	s.addDuplicate("a")
	s.cli(1, "run", "--alert")

	s.write("models/macros/unique.sql", "{% test unique(model, column_name) %} select 1 {% endtest %}")
	s.cli(0, "run", "--alert")
	s.cli(0, "run", "--alert")
	s.wantOpen("a")
}
