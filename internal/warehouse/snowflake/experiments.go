package snowflake

import (
	"slices"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// experiments are the self-test's, for what no source has settled or no account has shown.
func experiments() []warehouse.Experiment {
	return slices.Concat(viewExperiments(), policyExperiments(), []warehouse.Experiment{valueExperiment()})
}

func viewExperiments() []warehouse.Experiment {
	staleView := func(name, change, says string) warehouse.Experiment {
		return warehouse.Experiment{
			Steps: []warehouse.Step{
				warehouse.CreateTable("{u}", "AS SELECT 1 AS k, 2 AS other"),
				warehouse.CreateView("{t}", "SELECT k, other FROM {u}"),
				{Do: change},
			},
			Needs: "the right to create views",
			Assumptions: []warehouse.Assumption{{
				Name:    name,
				Clause:  contract.Clause{Kind: contract.Schema},
				Columns: []contract.Column{{Name: contract.Name{Text: "k"}, Logical: "integer"}},
				Want:    "fail",
				Says:    says,
			}},
		}
	}
	return []warehouse.Experiment{
		staleView("a view over a dropped table is noticed", "DROP TABLE {u}", "no longer compiles"),
		staleView("a view over a dropped column is noticed", "ALTER TABLE {u} DROP COLUMN other", "no longer compiles"),
		staleView("a view over a retyped column is noticed",
			"CREATE OR REPLACE TABLE {u} AS SELECT 'a' AS k, 2 AS other", "not integer"),
	}
}

// policyExperiments each hide the NULL in a table, which must then give no clean pass.
func policyExperiments() []warehouse.Experiment {
	table := func(name string) warehouse.Step {
		return warehouse.CreateTable(name, "AS SELECT 1 AS k UNION ALL SELECT NULL")
	}
	policy := func(kind, definition string) warehouse.Step {
		return warehouse.Step{
			Do:   "CREATE " + kind + " POLICY {v} AS " + definition,
			Undo: "DROP " + kind + " POLICY IF EXISTS {v}",
		}
	}
	rowPolicy := policy("ROW ACCESS", "(k NUMBER) RETURNS BOOLEAN -> k IS NOT NULL")
	mask := policy("MASKING", "(k NUMBER) RETURNS NUMBER -> 0")
	aggregation := policy("AGGREGATION",
		"() RETURNS AGGREGATION_CONSTRAINT -> AGGREGATION_CONSTRAINT(MIN_GROUP_SIZE => 2)")
	tag := warehouse.Step{Do: "CREATE TAG {u}", Undo: "DROP TAG IF EXISTS {u}"}
	setTag := warehouse.Step{Do: "ALTER TABLE {t} SET TAG {u} = 'yes'"}
	onTag := func(kind string) warehouse.Step {
		return warehouse.Step{
			Do:   "ALTER TAG {u} SET " + kind + " POLICY {v}",
			Undo: "ALTER TAG {u} UNSET " + kind + " POLICY {v}",
		}
	}

	hidden := func(name, want, caveat string, steps ...warehouse.Step) warehouse.Experiment {
		notNull := warehouse.ClauseOn(contract.NotNull, "k")
		return warehouse.Experiment{
			Steps:       steps,
			Needs:       "Enterprise Edition, and the right to create policies and tags",
			Assumptions: []warehouse.Assumption{{Name: name, Clause: notNull, Want: want, Says: caveat}},
		}
	}
	return []warehouse.Experiment{
		hidden("a row access policy is noticed", "error", warehouse.RowPolicy,
			rowPolicy, table("{t}"), warehouse.Step{Do: "ALTER TABLE {t} ADD ROW ACCESS POLICY {v} ON (k)"}),
		hidden("a row access policy beneath a view is noticed", "error", warehouse.RowPolicy,
			rowPolicy, table("{u}"), warehouse.Step{Do: "ALTER TABLE {u} ADD ROW ACCESS POLICY {v} ON (k)"},
			warehouse.CreateView("{t}", "SELECT k FROM {u}")),
		hidden("a row access policy on a tag is noticed", "error", warehouse.RowPolicy,
			rowPolicy, tag, onTag("ROW ACCESS"), table("{t}"), setTag),
		hidden("a mask is noticed", "error", warehouse.MaskingPolicy,
			mask, table("{t}"), warehouse.Step{Do: "ALTER TABLE {t} MODIFY COLUMN k SET MASKING POLICY {v}"}),
		hidden("a mask on a tag makes policies unknown", "pass", warehouse.UnknownPolicies,
			mask, tag, onTag("MASKING"), table("{t}"), setTag),
		hidden("an aggregation policy is noticed", "error", warehouse.QueryPolicy,
			aggregation, table("{t}"), warehouse.Step{Do: "ALTER TABLE {t} SET AGGREGATION POLICY {v}"}),
	}
}

func valueExperiment() warehouse.Experiment {
	mixedKey := warehouse.ClauseOn(contract.ForeignKey, "moment")
	mixedKey.Parent = &contract.Parent{Columns: mixedKey.Columns}
	overflow := contract.Clause{Kind: contract.Check, Expression: "CAST(n AS NUMBER(3, 1)) > 0"}
	return warehouse.Experiment{
		Steps: []warehouse.Step{
			warehouse.CreateTable("{u}", "AS SELECT CAST('2020-01-01 00:00:00 +00:00' AS TIMESTAMP_TZ) AS moment"),
			warehouse.CreateTable("{t}", "AS SELECT CAST('2020-01-01' AS TIMESTAMP_NTZ) AS moment, 86753 AS n "+
				"UNION ALL SELECT CAST('2020-01-02' AS TIMESTAMP_NTZ), 1"),
		},
		Assumptions: []warehouse.Assumption{
			{Name: "a key can join two kinds of timestamp", Clause: mixedKey, Want: "fail 1"},
			{Name: "an error shows no row's number", Clause: overflow, Want: "error", Hides: "86753"},
		},
	}
}
