package snowflakerig_test

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	sf "github.com/snowflakedb/gosnowflake/v2"

	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/testbed/snowflakerig"
)

// client is one session of the real driver.
type client struct {
	*sql.DB
	t *testing.T
}

// connect logs in as ADMIN, unless change says otherwise.
func connect(t *testing.T, r *snowflakerig.Rig, change func(*sf.Config)) client {
	t.Helper()
	config := sf.Config{
		Protocol: "http", Host: r.Host, Port: r.Port, Account: r.Account,
		User: "ADMIN", Password: snowflakerig.AdminPassword, Database: r.Database, Warehouse: r.Warehouse,
		Params: map[string]*string{"CLIENT_TELEMETRY_ENABLED": new("false")},
	}
	if change != nil {
		change(&config)
	}
	db := sql.OpenDB(sf.NewConnector(sf.SnowflakeDriver{}, config))
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { _ = db.Close() })
	return client{db, t}
}

func start(t *testing.T, statements ...string) (*snowflakerig.Rig, client) {
	t.Helper()
	r := snowflakerig.Start(t)
	c := connect(t, r, nil)
	c.run(statements...)
	return r, c
}

func (c client) run(statements ...string) {
	c.t.Helper()
	for _, statement := range statements {
		if _, err := c.Exec(statement); err != nil {
			c.t.Fatalf("%s: %v", statement, err)
		}
	}
}

// read returns a line for each row, with the named columns or else all of them.
func (c client) read(query string, columns ...string) ([]string, error) {
	rows, err := c.Query(query)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	names, err := rows.Columns()
	testbed.Must(c.t, err)
	var lines []string
	for rows.Next() {
		values := make([]any, len(names))
		byName := map[string]string{}
		for i := range values {
			values[i] = &values[i]
		}
		testbed.Must(c.t, rows.Scan(values...))
		var cells []string
		for i, value := range values {
			if moment, ok := value.(time.Time); ok {
				value = moment.UTC().Format(time.RFC3339Nano)
			}
			byName[names[i]] = fmt.Sprint(value)
			cells = append(cells, byName[names[i]])
		}
		if len(columns) > 0 {
			cells = nil
			for _, name := range columns {
				cells = append(cells, byName[name])
			}
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	return lines, rows.Err()
}

func (c client) gives(query, want string, columns ...string) {
	c.t.Helper()
	lines, err := c.read(query, columns...)
	if got := strings.Join(lines, "; "); err != nil || got != want {
		c.t.Errorf("%s\n got %q, %v\nwant %q", query, got, err, want)
	}
}

func (c client) refuses(query string, code int, message string) {
	c.t.Helper()
	_, err := c.read(query)
	got, ok := errors.AsType[*sf.SnowflakeError](err)
	if !ok || got.Number != code || !strings.Contains(err.Error(), message) {
		c.t.Errorf("%s\n got %v\nwant %06d with %q", query, err, code, message)
	}
}
