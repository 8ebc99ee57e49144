//go:build realaccounts

package conformance

import (
	"os"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/warehouse/bigquery"
	"github.com/contractd/contractd/internal/warehouse/snowflake"
)

// These are the only tests that leave loopback, so a build tag keeps them out of make test.

func TestRealSnowflake(t *testing.T) {
	conformOnAccount(t, "CONTRACTD_TEST_SNOWFLAKE", target{platform: snowflake.Platform(), types: snowflakeTypes})
}

func TestRealBigQuery(t *testing.T) {
	conformOnAccount(t, "CONTRACTD_TEST_BIGQUERY", target{platform: bigquery.Platform(), types: bigqueryTypes})
}

func conformOnAccount(t *testing.T, variable string, tg target) {
	tg.entry = os.Getenv(variable)
	if tg.entry == "" {
		testbed.Skip(t, variable+" is not set")
	}
	conform(t, tg.throughDriver(t))
}
