package bigquery

import (
	"time"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// experiments are the self-test's, for what no source has settled or no account has shown.
func experiments() []warehouse.Experiment {
	return append(policyExperiments(), partitionExperiment(), ingestionExperiment(), collationExperiment())
}

// policyExperiments each hide a table's NULL with a policy that names nobody.
func policyExperiments() []warehouse.Experiment {
	hide := func(table string) []warehouse.Step {
		return []warehouse.Step{
			warehouse.CreateTable(table, "AS SELECT 1 AS k UNION ALL SELECT NULL"),
			{Do: "CREATE ROW ACCESS POLICY nobody ON " + table + " FILTER USING (FALSE)"},
		}
	}
	hidden := func(name string, steps []warehouse.Step) warehouse.Experiment {
		return warehouse.Experiment{
			Steps: steps,
			Needs: "the permission bigquery.rowAccessPolicies.create",
			Assumptions: []warehouse.Assumption{{
				Name:   name,
				Clause: warehouse.ClauseOn(contract.NotNull, "k"),
				Want:   "error",
				Says:   warehouse.RowPolicy,
			}},
		}
	}
	return []warehouse.Experiment{
		hidden("a row access policy is noticed", hide("{t}")),
		hidden("a row access policy beneath a view is noticed",
			append(hide("{u}"), warehouse.CreateView("{t}", "SELECT k FROM {u}"))),
	}
}

// partitionExperiment has recent days, since the sandbox deletes old partitions.
func partitionExperiment() warehouse.Experiment {
	const (
		rows = "AS SELECT CURRENT_DATE() AS day, 1 AS k UNION ALL SELECT CURRENT_DATE() - 9, 1 " +
			"UNION ALL SELECT NULL, 1"
		count     = "SELECT COUNT(k) AS n FROM {u}"
		otherScan = "SELECT COUNT(k) AS m FROM {u} WHERE k > 0"
	)
	return warehouse.Experiment{
		Steps: []warehouse.Step{
			warehouse.CreateTable("{t}", "PARTITION BY day OPTIONS (require_partition_filter = TRUE) "+rows),
			warehouse.CreateTable("{u}", "PARTITION BY day "+rows),
		},
		Assumptions: []warehouse.Assumption{{
			Name:   "the filter that a table requires covers every partition",
			Clause: warehouse.ClauseOn(contract.Unique, "k"),
			Want:   "fail 2",
		}},
		Prices: []warehouse.PriceAssumption{
			{
				Name:      "a window prunes partitions",
				SQL:       count + " WHERE day >= DATE '2999-01-01' OR day IS NULL",
				Other:     count,
				IsCheaper: true,
			},
			{
				Name:  "a column that is read twice is billed once",
				SQL:   "SELECT n, m FROM (" + count + ") CROSS JOIN (" + otherScan + ")",
				Other: count,
			},
		},
	}
}

func ingestionExperiment() warehouse.Experiment {
	freshness := warehouse.ClauseOn(contract.Fresh, "_PARTITIONTIME")
	freshness.Freshness = &contract.Freshness{ErrorAfter: 48 * time.Hour}
	return warehouse.Experiment{
		Steps: []warehouse.Step{
			warehouse.CreateTable("{t}",
				"(k INT64) PARTITION BY _PARTITIONDATE OPTIONS (require_partition_filter = TRUE)"),
			{Do: "INSERT INTO {t} (k) VALUES (1)"},
		},
		Needs:       "a project with billing, as the sandbox has no INSERT",
		Assumptions: []warehouse.Assumption{{Name: "_PARTITIONTIME gives an age", Clause: freshness, Want: "pass"}},
	}
}

func collationExperiment() warehouse.Experiment {
	pattern := warehouse.ClauseOn(contract.Check, "v")
	pattern.Rule = &contract.Rule{Test: contract.Matches, Pattern: "^a$"}
	return warehouse.Experiment{
		Steps: []warehouse.Step{
			warehouse.CreateTable("{u}", "AS SELECT 'a' AS v UNION ALL SELECT 'A'"),
			warehouse.CreateView("{t}", "SELECT COLLATE(v, 'und:ci') AS v FROM {u}"),
		},
		Assumptions: []warehouse.Assumption{{Name: "a pattern runs on collated text", Clause: pattern, Want: "fail 1"}},
	}
}
