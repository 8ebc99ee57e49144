package snowflakerig

import (
	"regexp"
	"strings"
)

var (
	anyText  = regexp.MustCompile(``)
	aBoolean = regexp.MustCompile(`^(?i:true|false)$`)
	aCount   = regexp.MustCompile(`^\d+$`)
)

// sessionParameters has the values that each parameter takes. The names are from Snowflake's list of parameters and
// from the driver. Snowflake has more.
var sessionParameters = map[string]*regexp.Regexp{
	"ABORT_DETACHED_QUERY":                aBoolean,
	"AUTOCOMMIT":                          aBoolean,
	"CLIENT_PREFETCH_THREADS":             aCount,
	"CLIENT_REQUEST_MFA_TOKEN":            aBoolean,
	"CLIENT_SESSION_KEEP_ALIVE":           aBoolean,
	"CLIENT_STORE_TEMPORARY_CREDENTIAL":   aBoolean,
	"CLIENT_TELEMETRY_ENABLED":            aBoolean,
	"CLIENT_VALIDATE_DEFAULT_PARAMETERS":  aBoolean,
	"DATE_INPUT_FORMAT":                   anyText,
	"GO_QUERY_RESULT_FORMAT":              regexp.MustCompile(`^(?i:arrow|json)$`),
	"LOCK_TIMEOUT":                        aCount,
	"MULTI_STATEMENT_COUNT":               aCount,
	"QUERY_TAG":                           anyText,
	"QUOTED_IDENTIFIERS_IGNORE_CASE":      aBoolean,
	"ROWS_PER_RESULTSET":                  aCount,
	"STATEMENT_QUEUED_TIMEOUT_IN_SECONDS": aCount,
	"STATEMENT_TIMEOUT_IN_SECONDS":        aCount,
	"TIMESTAMP_INPUT_FORMAT":              anyText,
	"TIMEZONE":                            anyText,
	"USE_CACHED_RESULT":                   aBoolean,
}

// checkParameters refuses a name that isn't a session parameter's, and a value of the wrong kind.
func checkParameters(parameters map[string]string) *sqlError {
	const compilation = "SQL compilation error:\n"
	for name, value := range parameters {
		values := sessionParameters[strings.ToUpper(name)]
		if values == nil {
			return &sqlError{1006, "22023", compilation + "invalid parameter '" + name + "'"}
		}
		if !values.MatchString(value) {
			return &sqlError{1008, "22023", compilation + "invalid value [" + value + "] for parameter '" + name + "'"}
		}
	}
	return nil
}
