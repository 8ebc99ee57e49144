package bigqueryrig_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"cloud.google.com/go/bigquery"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/iterator"
	"google.golang.org/api/option"

	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/testbed/bigqueryrig"
)

// start returns a rig with the dataset shop and the given statements run, and a client with full rights.
func start(t *testing.T, statements ...string) (*bigqueryrig.Rig, *bigquery.Client) {
	t.Helper()
	rig := bigqueryrig.Start(t)
	client := connect(t, rig, rig.Project, withKey(rig.KeyFile))
	for _, sql := range append([]string{"CREATE SCHEMA shop"}, statements...) {
		if _, err := runJob(t, client.Query(sql)); err != nil {
			t.Fatalf("%s: %v", sql, err)
		}
	}
	return rig, client
}

func withKey(file string) option.ClientOption {
	return option.WithAuthCredentialsFile(option.ServiceAccount, file)
}

func connect(t *testing.T, rig *bigqueryrig.Rig, project string, credentials option.ClientOption) *bigquery.Client {
	t.Helper()
	client, err := bigquery.NewClient(t.Context(), project, option.WithEndpoint(rig.Endpoint), credentials)
	testbed.Must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// runJob goes through jobs.insert.
func runJob(t *testing.T, query *bigquery.Query) (*bigquery.JobStatistics, error) {
	job, err := query.Run(t.Context())
	if err != nil {
		return nil, err
	}
	if query.DryRun {
		return job.LastStatus().Statistics, nil
	}
	status, err := job.Wait(t.Context())
	if err != nil {
		return nil, err
	}
	return status.Statistics, status.Err()
}

// read goes through jobs.query, and prints the rows.
func read(t *testing.T, client *bigquery.Client, sql string) (string, error) {
	rows, err := client.Query(sql).Read(t.Context())
	if err != nil {
		return "", err
	}
	var printed string
	for {
		var row []bigquery.Value
		err := rows.Next(&row)
		if errors.Is(err, iterator.Done) {
			return printed, nil
		}
		if err != nil {
			return "", err
		}
		printed += fmt.Sprint(row)
	}
}

func wantRows(t *testing.T, client *bigquery.Client, sql, want string) {
	t.Helper()
	if got, err := read(t, client, sql); err != nil || got != want {
		t.Errorf("%.200s\n got %s, %v\nwant %s", sql, got, err, want)
	}
}

func wantRefusal(t *testing.T, client *bigquery.Client, sql, reason, text string) {
	t.Helper()
	if _, err := read(t, client, sql); !failedWith(err, reason, text) {
		t.Errorf("%s\n got %v\nwant %s: %s", sql, err, reason, text)
	}
}

func wantError(t *testing.T, err error, reason, text string) {
	t.Helper()
	if !failedWith(err, reason, text) {
		t.Errorf("got %v, want %s: %s", err, reason, text)
	}
}

func failedWith(err error, reason, text string) bool {
	failure, ok := errors.AsType[*googleapi.Error](err)
	if !ok || len(failure.Errors) != 1 {
		return false
	}
	return failure.Errors[0].Reason == reason && strings.Contains(failure.Message, text)
}
