package bigqueryrig

import (
	"net/http"
	"slices"
	"strings"

	bq "google.golang.org/api/bigquery/v2"
)

// findJob finds the job in a request's path. Only jobs in a multi-region are found without their location.
func (r *Rig) findJob(req *http.Request, account, permission string) (*job, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	project := req.PathValue("project")
	id := req.PathValue("job")
	locations := []string{"US", "EU"}
	if given := req.FormValue("location"); given != "" {
		locations = []string{strings.ToUpper(given)}
	}
	j := r.jobByID(project, id)
	if j == nil || (j.Location != "" && !slices.Contains(locations, strings.ToUpper(j.Location))) {
		return nil, notFound("Job %s:%s", project, id)
	}
	if j.Account != account && account != owner {
		return nil, denied("Job %[1]s: Permission %[2]s denied on job %[1]s (or it may not exist).",
			j.fullID(), permission)
	}
	return j, nil
}

func (r *Rig) insertJob(req *http.Request, account string) (any, error) {
	body := bq.Job{JobReference: &bq.JobReference{}}
	if err := readJSON(req, &body); err != nil {
		return nil, err
	}
	j, err := r.submit(account, req.PathValue("project"), *body.JobReference, body.Configuration)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// The outcome is held back so that a caller has to ask for it, as it must on BigQuery.
	return j.resource(!j.DryRun), nil
}

func (r *Rig) getJob(req *http.Request, account string) (any, error) {
	j, err := r.findJob(req, account, "bigquery.jobs.get")
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return j.resource(j.Running), nil
}

func (r *Rig) cancelJob(req *http.Request, account string) (any, error) {
	j, err := r.findJob(req, account, "bigquery.jobs.update")
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	j.Cancelled = j.Cancelled || j.Running
	j.finish(&apiError{statusCancelled, "stopped", "Job execution was cancelled: User requested cancellation"})
	return &bq.JobCancelResponse{Kind: "bigquery#jobCancelResponse", Job: j.resource(false)}, nil
}
