package bigquery

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"cloud.google.com/go/bigquery"
	rest "google.golang.org/api/bigquery/v2"
	"google.golang.org/api/googleapi"

	"github.com/contractd/contractd/internal/warehouse"
)

var errJobNotEnded = errors.New("its job has not ended")

// jobError is why a finished job failed, or nil.
func jobError(job *rest.Job) error {
	if job.Status == nil || job.Status.ErrorResult == nil {
		return nil
	}
	return &bigquery.Error{Reason: job.Status.ErrorResult.Reason, Message: job.Status.ErrorResult.Message}
}

func hasStatus(err error, statuses ...int) bool {
	response, ok := errors.AsType[*googleapi.Error](err)
	return ok && slices.Contains(statuses, response.Code)
}

// reasonOf returns BigQuery's word for a failed job or request, or "" if BigQuery never answered.
func reasonOf(err error) string {
	if job, ok := errors.AsType[*bigquery.Error](err); ok {
		return job.Reason
	}
	if response, ok := errors.AsType[*googleapi.Error](err); ok {
		if len(response.Errors) > 0 {
			return response.Errors[0].Reason
		}
		return http.StatusText(response.Code)
	}
	return ""
}

func messageOf(err error) string {
	message := err.Error()
	if job, ok := errors.AsType[*bigquery.Error](err); ok {
		message = job.Message
	} else if response, ok := errors.AsType[*googleapi.Error](err); ok && response.Message != "" {
		message = response.Message
	} else if request, ok := errors.AsType[*url.Error](err); ok {
		message = request.Err.Error()
	}
	return strings.TrimSuffix(strings.Join(strings.Fields(message), " "), ".")
}

func isTransientRequest(err error) bool {
	isRateLimited := hasStatus(err, http.StatusForbidden) && reasonOf(err) == "rateLimitExceeded"
	return isRateLimited || hasStatus(err,
		http.StatusTooManyRequests,
		http.StatusInternalServerError,
		http.StatusBadGateway,
		http.StatusServiceUnavailable,
		http.StatusGatewayTimeout,
	)
}

// isBrokenConnection is true of a failure that a new connection may not meet.
func isBrokenConnection(err error) bool {
	if err == nil || reasonOf(err) != "" {
		return false
	}
	_, isSocketError := errors.AsType[*net.OpError](err)
	// HTTP/2's errors have no exported type.
	isStreamError := strings.Contains(err.Error(), "http2: ") || strings.Contains(err.Error(), "stream error: ")
	return isSocketError || isStreamError || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// isLostAnswer is true of a failure that doesn't say whether a job began. BigQuery's own 503, which has a reason, is
// taken for a refusal, or no query would outlast a brief outage.
func isLostAnswer(err error) bool {
	if response, ok := errors.AsType[*googleapi.Error](err); ok {
		isUnavailable := response.Code == http.StatusServiceUnavailable && len(response.Errors) > 0
		return response.Code >= http.StatusInternalServerError && !isUnavailable
	}
	return err != nil
}

func isOverCap(err error) bool { return reasonOf(err) == "bytesBilledLimitExceeded" }

var transientJobReasons = []string{
	"jobBackendError", "jobInternalError", "jobRateLimitExceeded", "backendError", "internalError", "rateLimitExceeded",
}

// isTransientJob is true of a job that ended for a reason that a new job may not meet.
func isTransientJob(err error) bool {
	return !isTransientRequest(err) && slices.Contains(transientJobReasons, reasonOf(err))
}

func isJobDenied(err error) bool {
	return err != nil && strings.Contains(err.Error(), "bigquery.jobs.create")
}

// knownOpening matches how BigQuery starts its common errors about a value.
var knownOpening = regexp.MustCompile(`^(?i:` + strings.Join([]string{
	`(Bad|Invalid) (int64|double|bool|(big)?numeric) value`,
	`Invalid (datetime string|time string|time zone|timestamp|date)`,
	`(int64|double|floating point|(big)?numeric) overflow`,
	`Failed to parse input string|Could not cast literal|division by zero|Cannot parse regular expression`,
	`Scalar subquery produced more than one element|Array index|Error while reading table`,
}, "|") + `)`)

// withoutData rewords a query's failure if it arose while rows were read, since ERROR() lets a row word the whole
// message. A fault in the SQL itself fails a dry run too, which is free and reads no rows.
func (c *conn) withoutData(ctx context.Context, sql string, err error) error {
	if warehouse.CauseOf(err) != warehouse.Rejected {
		return err
	}
	_, dryRunErr := c.dryRun(ctx, sql)
	if dryRunErr != nil && warehouse.CauseOf(dryRunErr) == warehouse.Rejected {
		return dryRunErr
	}
	return warehouse.Errorf(warehouse.Rejected, "%s", warehouse.KeepOpening(err.Error(), knownOpening))
}

var missingFilter = regexp.MustCompile(`Cannot query over table .* partition elimination`)

func (c *conn) classify(err error) error {
	_, isClassified := errors.AsType[*warehouse.Error](err)
	isContextError := errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
	if err == nil || isClassified || isContextError {
		return err
	}

	message := messageOf(err)
	switch reason := reasonOf(err); {
	case reason == "":
		return warehouse.Errorf(warehouse.Unreachable, "cannot reach or log in to BigQuery: %s", message)
	case hasStatus(err, http.StatusUnauthorized), isJobDenied(err):
		return warehouse.Errorf(warehouse.Unreachable,
			"BigQuery refused the login: %s; contractd doctor prints the grants", message)
	case isTransientRequest(err):
		return warehouse.Errorf(warehouse.Unreachable, "BigQuery keeps failing: %s", message)
	case isOverCap(err) && c.maxBytesBilled == noCap:
		return warehouse.Errorf(warehouse.Refused, "not run, and not billed: %s; the limit is the project's", message)
	case isOverCap(err):
		return warehouse.Errorf(warehouse.Refused,
			"not run, and not billed: %s; %s", message, warehouse.CapRemedy(c.maxBytesBilled))
	case reason == "resourcesExceeded" && strings.Contains(message, "query planning"):
		return warehouse.Errorf(warehouse.Refused, "%s; simplify the views that it reads, or make them tables", message)
	case reason == "timeout", reason == "stopped" && strings.Contains(message, "timed out"):
		return warehouse.Timeoutf("%s; raise the warehouse's timeout if the table needs longer", message)
	case reason == "accessDenied":
		return warehouse.Errorf(warehouse.Denied, "%s; %s", message, c.denialRemedy(message))
	case missingFilter.MatchString(message):
		return warehouse.Errorf(warehouse.Refused, "%s; give the check a where on that column, "+
			"or put the contract on the partitioned table itself, or a filter in the view", message)
	case reason == "invalidQuery", reason == "invalid", reason == "notFound":
		return warehouse.Errorf(warehouse.Rejected, "%s", message)
	}
	return warehouse.Errorf(warehouse.Limited, "%s", message)
}
