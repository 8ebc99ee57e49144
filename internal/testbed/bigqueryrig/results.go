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
	// longPoll is far shorter than BigQuery's ten seconds, which keeps tests of stalled jobs quick.
	longPoll = 100 * time.Millisecond
)

// query serves jobs.query.
func (r *Rig) query(req *http.Request, account string) (any, error) {
	body := bq.QueryRequest{FormatOptions: &bq.DataFormatOptions{}}
	if err := readJSON(req, &body); err != nil {
		return nil, err
	}

	config := &bq.JobConfiguration{
		DryRun:       body.DryRun,
		Labels:       body.Labels,
		JobTimeoutMs: body.JobTimeoutMs,
		Query: &bq.JobConfigurationQuery{
			Query:              body.Query,
			UseLegacySql:       body.UseLegacySql,
			DefaultDataset:     body.DefaultDataset,
			MaximumBytesBilled: body.MaximumBytesBilled,
			QueryParameters:    body.QueryParameters,
		},
	}
	j, err := r.submit(account, req.PathValue("project"), bq.JobReference{Location: body.Location}, config)
	if err != nil {
		return nil, err
	}
	reply, err := r.page(req.Context(), j, 0, int(cmp.Or(body.MaxResults, pageRows)), *body.FormatOptions)
	if err != nil {
		return nil, err
	}
	reply.Kind = "bigquery#queryResponse"
	return reply, nil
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
	return r.page(req.Context(), j, start, limit, bq.DataFormatOptions{
		UseInt64Timestamp:     req.FormValue("formatOptions.useInt64Timestamp") == "true",
		TimestampOutputFormat: req.FormValue("formatOptions.timestampOutputFormat"),
	})
}

// page waits a little for a job and returns some of its rows, in the shape that both calls share.
func (r *Rig) page(
	ctx context.Context, j *job, start, limit int, format bq.DataFormatOptions,
) (*bq.QueryResponse, error) {
	select {
	case <-j.done:
	case <-ctx.Done():
	case <-time.After(longPoll):
	}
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
