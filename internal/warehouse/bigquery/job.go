package bigquery

import (
	"context"
	"crypto/rand"
	"maps"
	"net/http"
	"time"

	"cloud.google.com/go/bigquery"
	rest "google.golang.org/api/bigquery/v2"

	"github.com/contractd/contractd/internal/warehouse"
)

func (c *conn) newQuery(api *clients, sql string) *bigquery.Query {
	q := api.Query(sql)
	q.MaxBytesBilled = c.maxBytesBilled
	q.JobTimeout = c.Timeout
	q.Labels = map[string]string{"app": "contractd", "contractd_run": c.purpose.RunID}
	maps.Copy(q.Labels, c.labels)
	return q
}

// runJob runs a statement to its end, as a new job each time that one fails for a transient reason.
// The job is not nil, even with an error.
func (c *conn) runJob(ctx context.Context, sql string, session warehouse.SessionKind) (job *rest.Job, err error) {
	err = warehouse.Retry(ctx, func() (bool, error) {
		job, err = c.tryJob(ctx, sql, session)
		return isTransientJob(err), err
	})
	return job, c.classify(err)
}

// tryJob runs a statement as one job, and cancels the job if it has to give up before the end.
func (c *conn) tryJob(ctx context.Context, sql string, session warehouse.SessionKind) (*rest.Job, error) {
	// Our own id lets us cancel a job whose insert never answered, and makes a repeated insert harmless.
	reference := &rest.JobReference{
		ProjectId: c.billingProject,
		JobId:     "contractd_" + rand.Text(),
		Location:  c.location,
	}
	if err := c.insertJob(ctx, sql, session, reference); err != nil {
		if warehouse.IsFatal(err) {
			c.cancelJob(ctx, reference)
		}
		return &rest.Job{JobReference: reference}, err
	}

	job, err := c.awaitJob(ctx, reference)
	if err == nil {
		return job, jobError(job)
	}

	if job.Status != nil || warehouse.IsFatal(err) {
		c.cancelJob(ctx, reference)
	}
	if hasStatus(err, http.StatusNotFound) && reference.Location == "" {
		// The job may still be running, so its statement must not be split and sent again.
		err = warehouse.Errorf(warehouse.Limited, "lost track of job %s; set the warehouse's location", reference.JobId)
	}
	return job, err
}

// insertJob starts a job, and records in reference the location where the job runs.
func (c *conn) insertJob(
	ctx context.Context, sql string, session warehouse.SessionKind, reference *rest.JobReference,
) error {
	return c.call(ctx, func(ctx context.Context, api *clients) error {
		q := c.newQuery(api, sql)
		q.JobID = reference.JobId
		if session == warehouse.UTCSession {
			// A project or an organization can set another default_time_zone.
			q.ConnectionProperties = []*bigquery.ConnectionProperty{{Key: "time_zone", Value: "UTC"}}
		}
		running, err := q.Run(ctx)
		if hasStatus(err, http.StatusConflict) {
			// An earlier insert of this job got through.
			return nil
		}
		if err != nil {
			return err
		}
		reference.Location = running.Location()
		return nil
	})
}

// awaitJob polls a job until it is done. With an error, the job is the last state seen, or only the reference.
func (c *conn) awaitJob(ctx context.Context, reference *rest.JobReference) (*rest.Job, error) {
	job := &rest.Job{JobReference: reference}
	for wait := 10 * time.Millisecond; ; wait = min(wait*3/2, 2*time.Second) {
		err := c.call(ctx, func(ctx context.Context, api *clients) error {
			request := api.rest.Jobs.Get(reference.ProjectId, reference.JobId).Location(reference.Location)
			polled, err := request.Context(ctx).Do()
			if err == nil {
				job = polled
			}
			return err
		})
		if err == nil && job.Status != nil && job.Status.State == "DONE" {
			return job, nil
		}

		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return job, ctx.Err()
		}
		if err != nil {
			return job, err
		}
	}
}

// cancelJob stops a job that we have given up on. Ending a context does not stop a job.
func (c *conn) cancelJob(ctx context.Context, job *rest.JobReference) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_ = c.call(ctx, func(ctx context.Context, api *clients) error {
		_, err := api.rest.Jobs.Cancel(job.ProjectId, job.JobId).Location(job.Location).Context(ctx).Do()
		return err
	})
}
