package postgres

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/contractd/contractd/internal/warehouse"
)

// SQLSTATE codes.
const (
	queryCanceled         = "57014"
	lockNotAvailable      = "55P03"
	insufficientPrivilege = "42501"
	serializationFailure  = "40001"
	deadlockDetected      = "40P01"
)

// SQLSTATE classes, which are the first two characters of a code.
const (
	connectionException   = "08"
	dataException         = "22"
	transactionRollback   = "40"
	insufficientResources = "53"
	programLimitExceeded  = "54"
	operatorIntervention  = "57"
)

var (
	errLocked = errors.New("another session holds a lock on the table")
	// errConflict is worth another try: the other transaction, or a standby's replay, has gone ahead.
	errConflict = errors.New("the server cancelled the statement in favour of a write")
)

// lookupFailures are the codes of a name that is unknown or malformed. With no position in the statement,
// the name came from a row, as in column::regclass.
var lookupFailures = []string{"42P01", "42704", "42883", "42601", "42602", "3F000", "58P01", "0A000", "XX000"}

// routineClasses are the classes of an error that a function's author worded.
var routineClasses = []string{"P0", "38", "39"}

func classify(err error) error {
	if err == nil {
		return nil
	}

	serverErr, answered := errors.AsType[*pgconn.PgError](err)
	connectErr, whileConnecting := errors.AsType[*pgconn.ConnectError](err)
	switch {
	case whileConnecting && answered:
		return warehouse.Errorf(warehouse.Unreachable, "PostgreSQL at %s:%d refused the login: %s; check the dsn",
			connectErr.Config.Host, connectErr.Config.Port, serverErr.Message)
	case whileConnecting:
		// The driver reports each address and TLS mode on a line of its own.
		reasons := strings.Split(connectErr.Unwrap().Error(), "\n")
		return warehouse.Errorf(warehouse.Unreachable,
			"cannot reach PostgreSQL: %s; check the dsn and the server", reasons[len(reasons)-1])
	case answered:
		return classifyServerError(serverErr)
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled), errors.Is(err, pgx.ErrNoRows):
		return err
	}
	return warehouse.Errorf(warehouse.Unreachable, "lost the connection to PostgreSQL: %w", err)
}

// classifyBegin is classify for a transaction's settings. No row has been read, so no part of the message is hidden.
func classifyBegin(err error) error {
	classified := classify(err)
	cause := warehouse.CauseOf(classified)
	serverErr, answered := errors.AsType[*pgconn.PgError](err)
	if answered && (cause == warehouse.Rejected || cause == warehouse.Denied) {
		return warehouse.Errorf(warehouse.Unreachable,
			"PostgreSQL refused a setting: %s; check the dsn and the server", serverErr.Message)
	}
	return classified
}

func classifyServerError(err *pgconn.PgError) error {
	switch class := err.Code[:2]; {
	case err.Routine == "exec_stmt_raise", slices.Contains(routineClasses, class):
		return warehouse.Errorf(warehouse.Rejected, "a function raised error %s: %s", err.Code, warehouse.HiddenMessage)
	case err.Code == queryCanceled && strings.Contains(err.Message, "statement timeout"):
		return warehouse.Timeoutf("%s; raise the warehouse's timeout if the table needs longer", err.Message)
	case err.Code == queryCanceled:
		return warehouse.Errorf(warehouse.Limited, "%s", err.Message)
	case err.Code == lockNotAvailable:
		return warehouse.Errorf(warehouse.Limited,
			"%w (%s); raise lock_timeout to wait longer", errLocked, err.Message)
	case err.Code == serializationFailure:
		return warehouse.Errorf(warehouse.Limited, "%w (%s); on a standby, turn on hot_standby_feedback or raise "+
			"max_standby_streaming_delay", errConflict, err.Message)
	case err.Code == deadlockDetected:
		return warehouse.Errorf(warehouse.Limited, "%w (%s)", errConflict, err.Message)
	case class == connectionException, class == operatorIntervention:
		return warehouse.Errorf(warehouse.Unreachable, "lost the connection to PostgreSQL: %s", err.Message)
	case class == insufficientResources, class == transactionRollback:
		return warehouse.Errorf(warehouse.Limited, "%s", err.Message)
	case class == dataException, class == programLimitExceeded,
		err.Position == 0 && slices.Contains(lookupFailures, err.Code):
		return warehouse.Errorf(warehouse.Rejected, "%s", warehouse.HideValues(err.Message))
	case err.Code == insufficientPrivilege && err.Routine == "check_enable_rls":
		return warehouse.Errorf(warehouse.Rejected,
			"%s, which could hide bad rows; give the role BYPASSRLS", err.Message)
	case err.Code == insufficientPrivilege:
		return warehouse.Errorf(warehouse.Denied, "%s; contractd doctor prints the grants", err.Message)
	}
	return warehouse.Errorf(warehouse.Rejected, "%s", err.Message)
}
