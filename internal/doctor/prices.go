package doctor

import (
	"context"
	"fmt"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/warehouse"
)

// testPrice compares two statements' bytes by dry runs, which are free.
func (s scratch) testPrice(ctx context.Context, a warehouse.PriceAssumption) Finding {
	what := selfTestPrefix + a.Name
	session, err := s.warehouse.Open(ctx, warehouse.Purpose{RunID: warehouse.SelfTestRunID})
	if err != nil {
		return Examined(s.warehouse.Name, what, "", err)
	}
	defer session.Close()

	var bytes []int64
	for _, sql := range []string{a.SQL, a.Other} {
		estimate := session.Estimate(ctx, sql)
		if estimate.Bytes == nil {
			return Examined(s.warehouse.Name, what, "", fmt.Errorf("a dry run gave no bytes: %s", estimate.Note))
		}
		bytes = append(bytes, *estimate.Bytes)
	}

	finding := Examined(s.warehouse.Name, what, "as assumed", nil)
	if bytes[0] > bytes[1] || (a.IsCheaper && bytes[0] == bytes[1]) {
		// Only the bill is at stake.
		finding.Status = checks.StatusWarn
		finding.Outcome = fmt.Sprintf("%d bytes, against %d", bytes[0], bytes[1])
		finding.Detail = "NOT as assumed: " + finding.Outcome
	}
	return finding
}
