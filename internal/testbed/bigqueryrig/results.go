package bigqueryrig

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"time"

	bq "google.golang.org/api/bigquery/v2"
)

const (
	pageRows = 10000
	// defaultWait is how long a call waits for its job unless it sets timeoutMs.
	defaultWait        = 10 * time.Second
	maxRequestIDLength = 36
)

// query serves jobs.query. Its answer has none of the job's statistics on row policies and masking.
func (r *Rig) query(req *http.Request, account string) (any, error) {
	body := bq.QueryRequest{FormatOptions: &bq.DataFormatOptions{}}
	if err := readJSON(req, &body); err != nil {
		return nil, err
	}
	if len(body.RequestId) > maxRequestIDLength {
		return nil, invalid("Invalid requestId: it may have up to 36 ASCII characters.")
	}

	j, err := r.submitQuery(account, req.PathValue("project"), &body)
	if err != nil {
		return nil, err
	}
	j.wait(req.Context(), body.TimeoutMs)
	reply, err := r.page(j, 0, int(cmp.Or(body.MaxResults, pageRows)), *body.FormatOptions)
	if err != nil {
		return nil, err
	}
	reply.Kind = "bigquery#queryResponse"
	return reply, nil
}

func (r *Rig) submitQuery(account, project string, body *bq.QueryRequest) (*job, error) {
	if earlier := r.repeatedWrite(body); earlier != nil {
		return earlier, nil
	}

	config := &bq.JobConfiguration{
		DryRun:       body.DryRun,
		Labels:       body.Labels,
		JobTimeoutMs: body.JobTimeoutMs,
		Query: &bq.JobConfigurationQuery{
			Query:                body.Query,
			UseLegacySql:         body.UseLegacySql,
			UseQueryCache:        body.UseQueryCache,
			DefaultDataset:       body.DefaultDataset,
			MaximumBytesBilled:   body.MaximumBytesBilled,
			QueryParameters:      body.QueryParameters,
			ConnectionProperties: body.ConnectionProperties,
		},
	}
	j, err := r.submit(account, project, bq.JobReference{Location: body.Location}, config)
	if err != nil {
		return nil, err
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	j.requestID = body.RequestId
	return j, nil
}

// repeatedWrite returns the job of an earlier write with the same request id. The reference says that a query which
// only reads can ignore the id, so here it does.
func (r *Rig) repeatedWrite(body *bq.QueryRequest) *job {
	if body.RequestId == "" || body.DryRun {
		return nil
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	for _, j := range r.jobs {
		wrote := !j.DryRun && j.result.statementType != "" && j.result.statementType != "SELECT"
		if wrote && j.requestID == body.RequestId && j.SQL == body.Query {
			return j
		}
	}
	return nil
}

func (r *Rig) getQueryResults(req *http.Request, account string) (any, error) {
	j, err := r.findJob(req, account, "bigquery.jobs.get")
	if err != nil {
		return nil, err
	}
	start, err := strconv.Atoi(cmp.Or(req.FormValue("pageToken"), req.FormValue("startIndex"), "0"))
	if err != nil || start < 0 {
		return nil, invalid("Invalid paging token or start index.")
	}
	limit, err := strconv.Atoi(cmp.Or(req.FormValue("maxResults"), strconv.Itoa(pageRows)))
	if err != nil || limit < 0 {
		return nil, invalid("Invalid value for maxResults.")
	}
	waitMillis, err := strconv.ParseInt(cmp.Or(req.FormValue("timeoutMs"), "0"), 10, 64)
	if err != nil {
		return nil, invalid("Invalid value for timeoutMs.")
	}

	j.wait(req.Context(), waitMillis)
	return r.page(j, start, limit, bq.DataFormatOptions{
		UseInt64Timestamp:     req.FormValue("formatOptions.useInt64Timestamp") == "true",
		TimestampOutputFormat: req.FormValue("formatOptions.timestampOutputFormat"),
	})
}

func (j *job) wait(ctx context.Context, millis int64) {
	select {
	case <-j.done:
	case <-ctx.Done():
	case <-time.After(cmp.Or(time.Duration(millis)*time.Millisecond, defaultWait)):
	}
}

// page returns some of a job's rows, in the shape that both calls share.
func (r *Rig) page(j *job, start, limit int, format bq.DataFormatOptions) (*bq.QueryResponse, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if j.failure != nil {
		return nil, j.failure
	}
	reply := &bq.QueryResponse{
		Kind:            "bigquery#getQueryResultsResponse",
		JobReference:    j.reference(),
		JobComplete:     !j.Running,
		ForceSendFields: []string{"JobComplete"},
	}
	if j.Running {
		return reply, nil
	}

	rows := j.result.rows
	reply.Schema = j.result.schema
	reply.TotalRows = uint64(len(rows))
	reply.CacheHit = j.result.cacheHit
	reply.NumDmlAffectedRows = j.result.affected
	reply.TotalBytesProcessed = j.resource(false).Statistics.TotalBytesProcessed

	start = min(start, len(rows))
	end := min(start+limit, len(rows))
	for _, row := range rows[start:end] {
		reply.Rows = append(reply.Rows, wireRow(reply.Schema.Fields, row, format))
	}
	if end < len(rows) {
		reply.PageToken = strconv.Itoa(end)
	}
	return reply, nil
}
