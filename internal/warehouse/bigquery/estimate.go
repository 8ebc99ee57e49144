package bigquery

import (
	"context"

	"cloud.google.com/go/bigquery"
	"github.com/dustin/go-humanize"

	"github.com/contractd/contractd/internal/warehouse"
)

// Estimate makes a dry run, which is free.
func (c *conn) Estimate(ctx context.Context, sql string) (warehouse.Estimate, error) {
	var statistics *bigquery.JobStatistics
	err := c.call(ctx, func(ctx context.Context, api *clients) error {
		q := c.newQuery(api, sql)
		q.DryRun = true
		job, err := q.Run(ctx)
		if err != nil {
			return err
		}
		statistics = job.LastStatus().Statistics
		return job.LastStatus().Err()
	})
	if err != nil {
		return warehouse.Estimate{}, c.classify(err)
	}

	if statistics == nil || statistics.TotalBytesProcessed == 0 {
		const note = "BigQuery reports no bytes, as it does for empty and external tables and under row policies"
		return warehouse.Estimate{Billed: minBilledBytes, Note: note}, nil
	}

	tables := 1
	if details, ok := statistics.Details.(*bigquery.QueryStatistics); ok {
		tables = max(1, len(details.ReferencedTables))
	}
	billed := max(statistics.TotalBytesProcessed, int64(tables)*minBilledBytes)
	estimate := warehouse.Estimate{
		Billed:  billed,
		Bytes:   &statistics.TotalBytesProcessed,
		Dollars: new(float64(billed) / humanize.TiByte * c.pricePerTiB),
	}
	if billed > c.maxBytesBilled {
		estimate.Note = "over max_bytes_billed (" + humanize.IBytes(uint64(c.maxBytesBilled)) + "), so it would not run"
	}
	return estimate, nil
}
