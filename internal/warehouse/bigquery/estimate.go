package bigquery

import (
	"context"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	rest "google.golang.org/api/bigquery/v2"

	"github.com/contractd/contractd/internal/warehouse"
)

// Estimate makes a dry run, which is free.
func (c *conn) Estimate(ctx context.Context, sql string) (warehouse.Estimate, error) {
	job, err := c.dryRun(ctx, sql)
	if err != nil {
		return warehouse.Estimate{}, err
	}

	statistics := job.Statistics.Query
	if statistics.TotalBytesProcessed == 0 || isUnderRowPolicy(job) {
		return c.estimateWithoutBytes(ctx, job), nil
	}

	tables := max(1, len(statistics.ReferencedTables))
	billed := max(statistics.TotalBytesProcessed, int64(tables)*minBilledBytes)
	estimate := warehouse.Estimate{
		Billed:    billed,
		MaxBilled: billed,
		Cap:       c.maxBytesBilled,
		Bytes:     &statistics.TotalBytesProcessed,
		Dollars:   new(float64(billed) / humanize.TiByte * c.pricePerTiB),
	}
	if estimate.IsOverCap() {
		estimate.Note = "over max_bytes_billed (" + humanize.IBytes(uint64(c.maxBytesBilled)) + "), " +
			"so only the checks that fit would run"
	}
	return estimate, nil
}

// dryRun returns a job that has Statistics.Query. It uses jobs.insert, whose answer has more statistics.
func (c *conn) dryRun(ctx context.Context, sql string) (job *rest.Job, err error) {
	request := &rest.Job{
		JobReference: &rest.JobReference{ProjectId: c.billingProject, Location: c.location},
		Configuration: &rest.JobConfiguration{
			DryRun: true,
			Labels: c.jobLabels(),
			// With the cache on, a query that has just run is estimated at nothing.
			Query: &rest.JobConfigurationQuery{Query: sql, UseLegacySql: new(false), UseQueryCache: new(false)},
		},
	}
	err = c.callWithRetries(ctx, func(ctx context.Context, api *clients) (err error) {
		job, err = api.rest.Jobs.Insert(c.billingProject, request).Context(ctx).Do()
		if err != nil {
			return err
		}
		return jobError(job)
	})
	if err != nil {
		return nil, c.classify(err)
	}

	if job.Statistics == nil {
		job.Statistics = &rest.JobStatistics{}
	}
	if job.Statistics.Query == nil {
		job.Statistics.Query = &rest.JobStatistics2{}
	}
	return job, nil
}

func isUnderRowPolicy(job *rest.Job) bool {
	s := job.Statistics.RowLevelSecurityStatistics
	return s != nil && s.RowLevelSecurityApplied
}

// estimateWithoutBytes prices a dry run that shows no bytes. They count as hidden unless BigQuery vouches for the zero.
func (c *conn) estimateWithoutBytes(ctx context.Context, job *rest.Job) warehouse.Estimate {
	statistics := job.Statistics.Query
	estimate := warehouse.Estimate{
		Billed:    minBilledBytes,
		MaxBilled: c.maxBill(ctx, statistics.ReferencedTables),
		Cap:       c.maxBytesBilled,
		Note:      "BigQuery reports no bytes, as it does for empty and external tables",
	}

	accuracies := []string{"PRECISE", "LOWER_BOUND", "UPPER_BOUND"}
	if slices.Contains(accuracies, statistics.TotalBytesProcessedAccuracy) && !isUnderRowPolicy(job) {
		return estimate
	}

	estimate.Billed = estimate.MaxBilled
	estimate.IsHidden = true
	estimate.Note = "BigQuery hides the bytes, as it does under a row policy, so a budget "
	if estimate.MaxBilled == warehouse.UnboundedBytes {
		estimate.Note += "needs max_bytes_billed to bound them"
	} else {
		estimate.Note += "counts the most that they can be, " + humanize.IBytes(uint64(estimate.MaxBilled))
	}
	return estimate
}

// maxBill is the most that a query of some tables can bill: their whole size, or the cap if that is less.
func (c *conn) maxBill(ctx context.Context, tables []*rest.TableReference) int64 {
	limit := c.maxBytesBilled
	if limit == noCap {
		limit = warehouse.UnboundedBytes
	}
	if len(tables) == 0 || len(tables) >= maxListedTables {
		return limit
	}

	var total int64
	for _, table := range tables {
		size, isKnown := c.tableSize(ctx, table)
		if !isKnown {
			return limit
		}
		// A bill is rounded up to the next MiB.
		total += max((size+humanize.MiByte-1)/humanize.MiByte*humanize.MiByte, minBilledBytes)
	}
	return min(total, limit)
}

// tableSize asks for a native table's logical size. A size of zero may be a hidden one, so it is not believed.
func (c *conn) tableSize(ctx context.Context, name *rest.TableReference) (size int64, isKnown bool) {
	var table *rest.Table
	err := c.callWithRetries(ctx, func(ctx context.Context, api *clients) (err error) {
		request := api.rest.Tables.Get(name.ProjectId, name.DatasetId, name.TableId)
		table, err = request.View("STORAGE_STATS").Context(ctx).Do()
		return err
	})
	if err != nil || table.Type != "TABLE" || table.NumBytes == 0 || strings.Contains(name.TableId, "*") {
		return 0, false
	}
	if table.StreamingBuffer != nil {
		return table.NumBytes + int64(table.StreamingBuffer.EstimatedBytes), true
	}
	return table.NumBytes, true
}
