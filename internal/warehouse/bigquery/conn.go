package bigquery

import (
	"context"
	"crypto/rand"
	"maps"
	"math/big"
	"net/http"
	"sync/atomic"
	"time"

	"cloud.google.com/go/bigquery"
	"cloud.google.com/go/civil"
	"github.com/dustin/go-humanize"
	rest "google.golang.org/api/bigquery/v2"

	"github.com/contractd/contractd/internal/warehouse"
)

type conn struct {
	options
	dialect *warehouse.Dialect
	purpose warehouse.Purpose
	clients atomic.Pointer[clients]
}

func open(ctx context.Context, o options, purpose warehouse.Purpose) (warehouse.Conn, error) {
	c := &conn{options: o, dialect: newDialect(), purpose: purpose}
	connected, err := o.connect(ctx)
	if err != nil {
		return nil, err
	}
	c.clients.Store(connected)
	return c, nil
}

// call makes one request. The client retries an outage until its context ends, so that is bounded here.
func (c *conn) call(ctx context.Context, request func(ctx context.Context, api *clients) error) error {
	return warehouse.Retry(ctx, func() (bool, error) {
		patience, cancel := context.WithTimeout(ctx, c.retryFor)
		defer cancel()
		err := request(patience, c.clients.Load())
		switch {
		case err != nil && ctx.Err() != nil:
			return false, ctx.Err()
		case err != nil && patience.Err() != nil:
			return false, warehouse.Fail(warehouse.Unreachable, "BigQuery did not answer within %s: %s", c.retryFor, messageOf(err))
		case hasStatus(err, http.StatusUnauthorized):
			// The token was revoked or ran out early, and the library would keep sending it.
			renewed, connectErr := c.connect(ctx)
			if connectErr == nil {
				c.clients.Store(renewed)
			}
			return connectErr == nil, err
		}
		return isTransientRequest(err), err
	})
}

func (c *conn) newQuery(api *clients, sql string) *bigquery.Query {
	q := api.Query(sql)
	q.MaxBytesBilled, q.JobTimeout = c.byteCap, c.Timeout
	q.Labels = map[string]string{"app": "contractd", "contractd_run": c.purpose.RunID}
	maps.Copy(q.Labels, c.labels)
	return q
}

// runJob runs a statement to its end, as a new job each time that one fails for a passing reason.
func (c *conn) runJob(ctx context.Context, sql string) (job *rest.Job, err error) {
	err = warehouse.Retry(ctx, func() (bool, error) {
		job, err = c.tryJob(ctx, sql)
		return isTransientJob(err), err
	})
	return job, c.classify(err)
}

func (c *conn) tryJob(ctx context.Context, sql string) (job *rest.Job, err error) {
	// Our own id lets us cancel a job whose insert never answered, and makes a repeated insert harmless.
	reference := &rest.JobReference{ProjectId: c.billingProject, JobId: "contractd_" + rand.Text(), Location: c.location}
	job = &rest.Job{JobReference: reference}
	err = c.call(ctx, func(ctx context.Context, api *clients) error {
		q := c.newQuery(api, sql)
		q.JobID = reference.JobId
		running, err := q.Run(ctx)
		if err == nil {
			reference.Location = running.Location()
		} else if hasStatus(err, http.StatusConflict) {
			return nil
		}
		return err
	})
	started := err == nil
	for wait := 10 * time.Millisecond; err == nil; wait = min(wait*3/2, 2*time.Second) {
		err = c.call(ctx, func(ctx context.Context, api *clients) error {
			polled, err := api.rest.Jobs.Get(reference.ProjectId, reference.JobId).Location(reference.Location).Context(ctx).Do()
			if err == nil {
				job = polled
			}
			return err
		})
		if err == nil && job.Status != nil && job.Status.State == "DONE" {
			return job, jobError(job)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if job.Status != nil || warehouse.IsFatal(err) {
		c.cancel(ctx, reference)
	}
	if hasStatus(err, http.StatusNotFound) && reference.Location == "" && started {
		// It may still be running, so it must not be split and sent again.
		err = warehouse.Fail(warehouse.Limited, "lost track of job %s; set the warehouse's location", reference.JobId)
	}
	return job, err
}

// cancel stops a job that we have given up on. Ending a context doesn't.
func (c *conn) cancel(ctx context.Context, job *rest.JobReference) {
	ctx, done := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer done()
	_ = c.call(ctx, func(ctx context.Context, api *clients) error {
		_, err := api.rest.Jobs.Cancel(job.ProjectId, job.JobId).Location(job.Location).Context(ctx).Do()
		return err
	})
}

func (c *conn) Query(ctx context.Context, sql string) (warehouse.Answer, error) {
	// BigQuery would run every statement of a script, so ours must be one.
	if _, err := c.dialect.Query(sql); err != nil {
		return warehouse.Answer{}, err
	}
	job, err := c.runJob(ctx, sql)
	reference := job.JobReference
	row := warehouse.Answer{ID: reference.ProjectId + ":" + reference.Location + "." + reference.JobId, Caveats: caveats(job)}
	if job.Statistics != nil && job.Statistics.Query != nil {
		row.BytesBilled = job.Statistics.Query.TotalBytesBilled
	}
	if err != nil {
		return row, err
	}
	err = c.call(ctx, func(ctx context.Context, api *clients) error {
		finished, err := api.JobFromProject(ctx, reference.ProjectId, reference.JobId, reference.Location)
		if err != nil {
			return err
		}
		rows, err := finished.Read(ctx)
		if err != nil {
			return err
		}
		for row.Rows = nil; len(row.Rows) < int(min(rows.TotalRows, warehouse.MaxRows)); {
			var values []bigquery.Value
			if err := rows.Next(&values); err != nil {
				return err
			}
			converted := make([]any, len(values))
			for i, value := range values {
				converted[i] = convert(value)
			}
			row.Rows = append(row.Rows, converted)
		}
		return nil
	})
	return row, c.classify(err)
}

// caveats come from the job, which knows of policies beneath views too, and needs no further grant to tell.
func caveats(job *rest.Job) (found []string) {
	if job.Statistics == nil {
		return nil
	}
	if s := job.Statistics.RowLevelSecurityStatistics; s != nil && s.RowLevelSecurityApplied {
		found = append(found, warehouse.RowPolicy)
	}
	if s := job.Statistics.DataMaskingStatistics; s != nil && s.DataMaskingApplied {
		found = append(found, warehouse.MaskingPolicy)
	}
	return found
}

func convert(value bigquery.Value) any {
	switch value := value.(type) {
	case time.Time:
		return warehouse.Time{Time: value.UTC(), Family: warehouse.Zoned}
	case civil.DateTime:
		return warehouse.Time{Time: value.In(time.UTC), Family: warehouse.Zoneless}
	case civil.Date:
		return warehouse.Time{Time: value.In(time.UTC), Family: warehouse.Date}
	case *big.Rat:
		number, _ := value.Float64()
		return number
	}
	return warehouse.Plain(value)
}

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
		return warehouse.Estimate{Billed: minimumBill, Note: "BigQuery reports no bytes, as it does for empty and external tables and under row policies"}, nil
	}
	tables := 1
	if details, ok := statistics.Details.(*bigquery.QueryStatistics); ok {
		tables = max(1, len(details.ReferencedTables))
	}
	billed := max(statistics.TotalBytesProcessed, int64(tables)*minimumBill)
	estimate := warehouse.Estimate{Billed: billed, Bytes: &statistics.TotalBytesProcessed, Dollars: new(float64(billed) / (1 << 40) * c.pricePerTiB)}
	if billed > c.byteCap {
		estimate.Note = "over max_bytes_billed (" + humanize.IBytes(uint64(c.byteCap)) + "), so it would not run"
	}
	return estimate, nil
}

func (c *conn) Write(ctx context.Context, sql string) error {
	if !c.purpose.Writes {
		return warehouse.ErrReadOnly
	}
	_, err := c.runJob(ctx, sql)
	return err
}

func (c *conn) Close() error { return c.clients.Load().Close() }
