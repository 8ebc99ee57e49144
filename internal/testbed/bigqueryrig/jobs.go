package bigqueryrig

import (
	"cmp"
	"crypto/rand"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	bq "google.golang.org/api/bigquery/v2"
)

// Job is what the rig remembers of a job.
type Job struct {
	ID, Project, Location, SQL, Account            string
	Labels                                         map[string]string
	MaximumBytesBilled, BytesBilled, TimeoutMillis int64
	DryRun, Running, Cancelled, CacheHit           bool
	// TimeZone is the time_zone connection property. It is only recorded: queries run in UTC.
	TimeZone string
}

type job struct {
	Job
	config         *bq.JobConfiguration
	requestID      string
	cachedRows     [][]node
	created, ended time.Time
	stalled        bool
	done           chan struct{}
	result         *result
	failure        *apiError
}

// Jobs returns every job that the API accepted, in order, with dry runs and failures.
func (r *Rig) Jobs() []Job {
	r.mu.Lock()
	defer r.mu.Unlock()
	jobs := make([]Job, len(r.jobs))
	for i, j := range r.jobs {
		jobs[i] = j.Job
		jobs[i].Labels = maps.Clone(j.Labels)
	}
	return jobs
}

var (
	jobID      = regexp.MustCompile(`^[\w-]+$`)
	labelKey   = regexp.MustCompile(`^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]{0,62}$`)
	labelValue = regexp.MustCompile(`^[\p{Ll}\p{Lo}\p{N}_-]{0,63}$`)
)

func checkJob(id string, config *bq.JobConfiguration) error {
	switch {
	case !jobID.MatchString(id) || len(id) > 1024:
		return invalid("Invalid job ID %q. Job IDs must be alphanumeric (plus underscores and dashes) "+
			"and must be at most 1024 characters long.", id)
	case config == nil || config.Query == nil:
		return unsupported("jobs other than queries")
	case config.Query.UseLegacySql == nil || *config.Query.UseLegacySql:
		return invalidQuery("Legacy SQL is refused: set useLegacySql to false.")
	case len(config.Query.QueryParameters) > 0 || config.Query.DestinationTable != nil:
		return unsupported("query parameters or destination tables")
	case len(config.Query.Query) > 1<<20:
		return invalid("The query is too large. The maximum standard SQL query length is 1024.00K characters, " +
			"including comments and white space characters.")
	case len(config.Labels) > 64:
		return invalid("Too many labels: a job may have 64.")
	}
	for key, value := range config.Labels {
		if !labelKey.MatchString(key) {
			return invalid("Label key %q has invalid characters or length.", key)
		}
		if !labelValue.MatchString(value) {
			return invalid("Label value %q has invalid characters or length.", value)
		}
	}
	return nil
}

// submit accepts a job and, unless it is stalled, runs it to its end.
func (r *Rig) submit(account, project string, ref bq.JobReference, config *bq.JobConfiguration) (*job, error) {
	may := r.accounts.rights(account)
	if !may("bigquery.jobs.create", project) {
		return nil, denied("Project %[1]s: User does not have bigquery.jobs.create permission in project %[1]s.",
			project)
	}
	id := cmp.Or(ref.JobId, "job_"+rand.Text())
	if err := checkJob(id, config); err != nil {
		return nil, err
	}

	j := &job{
		Job: Job{
			ID:                 id,
			Project:            project,
			Location:           ref.Location,
			SQL:                config.Query.Query,
			Account:            account,
			Labels:             config.Labels,
			MaximumBytesBilled: config.Query.MaximumBytesBilled,
			TimeoutMillis:      config.JobTimeoutMs,
			DryRun:             config.DryRun,
			Running:            true,
		},
		config:  config,
		created: time.Now(),
		done:    make(chan struct{}),
		result:  &result{},
	}
	for _, property := range config.Query.ConnectionProperties {
		if property.Key == "time_zone" {
			j.TimeZone = property.Value
		}
	}
	fault, err := r.enrol(j)
	if err != nil {
		return nil, err
	}

	req := &request{
		sql:                j.SQL,
		project:            project,
		location:           ref.Location,
		account:            account,
		may:                may,
		defaultDataset:     config.Query.DefaultDataset,
		maximumBytesBilled: j.MaximumBytesBilled,
		isCached:           func(key string) bool { return r.hasCached(j, key) },
		dryRun:             j.DryRun || j.stalled || fault != nil,
	}
	outcome, err := r.warehouse.execute(req)

	r.mu.Lock()
	defer r.mu.Unlock()
	j.Location = cmp.Or(req.location, defaultLocation)
	switch {
	case fault != nil:
		j.finish(fault)
	case err != nil:
		j.finish(asAPIError(err))
	case !j.stalled:
		j.result = outcome
		j.BytesBilled = outcome.bytesBilled
		j.CacheHit = outcome.cacheHit
		if j.CacheHit {
			// Nothing was read, so the job has no tables and no masks to tell of.
			outcome.rows = j.cachedRows
			outcome.referenced = nil
			outcome.masked = false
		}
		j.finish(nil)
	}
	if j.DryRun {
		return j, err
	}
	return j, nil
}

// enrol records a job and returns the failure planted for it, if any.
func (r *Rig) enrol(j *job) (fault *apiError, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !j.DryRun {
		if earlier := r.jobByID(j.Project, j.ID); earlier != nil {
			return nil, duplicate("Job %s", earlier.fullID())
		}
		if reason, ok := shift(&r.jobFaults); ok {
			fault = &apiError{statusOf(reason), reason, faultMessage(reason)}
		}
		j.stalled = slices.ContainsFunc(r.stalls, func(text string) bool { return strings.Contains(j.SQL, text) })
	}
	r.jobs = append(r.jobs, j)
	return fault, nil
}

// statusOf gives the documented HTTP status of an error reason.
func statusOf(reason string) int {
	switch reason {
	case "accessDenied", "billingNotEnabled", "blocked", "quotaExceeded", "rateLimitExceeded", "responseTooLarge":
		return http.StatusForbidden
	case "notFound":
		return http.StatusNotFound
	case "backendError", "internalError":
		return http.StatusInternalServerError
	}
	return http.StatusBadRequest
}

func (j *job) finish(failure *apiError) {
	if j.Running {
		j.Running = false
		j.failure = failure
		j.ended = time.Now()
		close(j.done)
	}
}

func (j *job) fullID() string { return j.Project + ":" + j.Location + "." + j.ID }

func (j *job) reference() *bq.JobReference {
	ref := &bq.JobReference{ProjectId: j.Project, Location: j.Location}
	if !j.DryRun {
		ref.JobId = j.ID
	}
	return ref
}

// resource describes a job as running, or as it ended.
func (j *job) resource(running bool) *bq.Job {
	out := &bq.Job{
		Kind:          "bigquery#job",
		Id:            j.fullID(),
		JobReference:  j.reference(),
		Configuration: j.config,
		UserEmail:     j.Account,
		Status:        &bq.JobStatus{State: "RUNNING"},
		Statistics:    &bq.JobStatistics{CreationTime: j.created.UnixMilli(), StartTime: j.created.UnixMilli()},
	}
	if running {
		return out
	}

	out.Status.State = "DONE"
	out.Statistics.EndTime = j.ended.UnixMilli()
	if j.failure != nil {
		out.Status.ErrorResult = j.failure.proto()
		out.Status.Errors = []*bq.ErrorProto{j.failure.proto()}
		return out
	}

	stats := &bq.JobStatistics2{StatementType: j.result.statementType, NumDmlAffectedRows: j.result.affected}
	stats.CacheHit = j.result.cacheHit
	for _, name := range j.result.referenced {
		stats.ReferencedTables = append(stats.ReferencedTables, name.reference())
	}
	if j.DryRun {
		stats.Schema = j.result.schema
	}
	if j.result.masked && !j.DryRun {
		out.Statistics.DataMaskingStatistics = &bq.DataMaskingStatistics{DataMaskingApplied: true}
	}
	if j.result.rowSecurity {
		out.Statistics.RowLevelSecurityStatistics = &bq.RowLevelSecurityStatistics{RowLevelSecurityApplied: true}
	} else {
		stats.TotalBytesProcessed = j.result.bytesProcessed
		stats.TotalBytesBilled = j.result.bytesBilled
		stats.ForceSendFields = []string{"TotalBytesProcessed", "TotalBytesBilled"}
		out.Statistics.TotalBytesProcessed = j.result.bytesProcessed
		if j.DryRun {
			stats.TotalBytesProcessedAccuracy = "PRECISE"
		}
	}
	out.Statistics.Query = stats
	return out
}

func (r *Rig) jobByID(project, id string) *job {
	for _, j := range r.jobs {
		if j.ID == id && j.Project == project && !j.DryRun {
			return j
		}
	}
	return nil
}
