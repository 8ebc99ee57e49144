package bigquery

import (
	"context"
	"net/http"
	"sync/atomic"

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

// call makes one request. The client retries an outage until its context ends, so the time is bounded here.
func (c *conn) call(ctx context.Context, request func(ctx context.Context, api *clients) error) error {
	return warehouse.Retry(ctx, func() (bool, error) {
		requestCtx, cancel := context.WithTimeout(ctx, c.retryFor)
		defer cancel()

		err := request(requestCtx, c.clients.Load())
		switch {
		case err != nil && ctx.Err() != nil:
			return false, ctx.Err()
		case err != nil && requestCtx.Err() != nil:
			return false, warehouse.Errorf(warehouse.Unreachable,
				"BigQuery did not answer within %s: %s", c.retryFor, messageOf(err))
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

func (c *conn) Query(ctx context.Context, sql string, session warehouse.SessionKind) (warehouse.Answer, error) {
	// BigQuery would run every statement of a script, so ours must be one.
	if _, err := c.dialect.Query(sql); err != nil {
		return warehouse.Answer{}, err
	}

	e, err := c.runJob(ctx, statement{sql: sql, session: session})
	if err == nil && c.mayBeCachedUnderMask(ctx, sql, e.job) {
		if e.lostAnswer != nil {
			return warehouse.Answer{ID: e.id(), BillIsUnknown: true}, lostAnswerError(e.lostAnswer)
		}
		e, err = c.runJob(ctx, statement{sql: sql, session: session, skipsCache: true})
	}
	answer := warehouse.Answer{ID: e.id(), BillIsUnknown: e.billIsUnknown()}
	if job := e.job; job != nil {
		answer.Visibility = c.visibility(ctx, sql, job)
		if job.Statistics.Query != nil {
			answer.BytesBilled = job.Statistics.Query.TotalBytesBilled
		}
	}
	if err != nil {
		return answer, c.withoutData(ctx, sql, err)
	}

	answer.Rows, err = decodeRows(e.schema, e.rows)
	if err != nil {
		return answer, warehouse.Errorf(warehouse.Limited, "cannot read BigQuery's answer: %v", err)
	}
	return answer, nil
}

func (c *conn) Write(ctx context.Context, sql string) error {
	if !c.purpose.Writes {
		return warehouse.ErrReadOnly
	}
	_, err := c.runJob(ctx, statement{sql: sql, session: warehouse.UTCSession, isWrite: true})
	return err
}

func (c *conn) Close() error { return nil }
