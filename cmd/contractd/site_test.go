package main

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/contractd/contractd/internal/testbed"
)

// site is what a daemon needs: a warehouse with tables a and b, their contracts, a webhook receiver and a config.
type site struct {
	t         *testing.T
	warehouse *testbed.Postgres
	receiver  *testbed.Receiver
	dir       string
	config    string
}

// uniqueKeyContract returns a dbt file that declares column k of the table unique.
func uniqueKeyContract(table string) string {
	return "models: [{name: " + table + ", constraints: [{type: unique, columns: [k]}]}]\n"
}

// newSite marks the test as parallel, and builds a site whose checks all pass. See configure for the arguments.
func newSite(t *testing.T, topKeys, alertKeys string) *site {
	t.Parallel()
	s := &site{
		t:         t,
		warehouse: testbed.StartPostgres(t),
		receiver:  testbed.StartReceiver(t),
		dir:       t.TempDir(),
	}
	for _, table := range []string{"a", "b"} {
		s.sql("CREATE TABLE " + table + " AS SELECT 1 AS k")
		s.write("models/"+table+".yml", uniqueKeyContract(table))
	}
	s.configure(topKeys, alertKeys)
	return s
}

// configure writes the config, with extra YAML at the top level and under alerts.
// Contracts run every second unless topKeys starts with a schedule.
func (s *site) configure(topKeys, alertKeys string) {
	if !strings.HasPrefix(topKeys, "schedule") {
		topKeys += "\nschedule: '@every 1s'"
	}
	const template = `%s
listen: 127.0.0.1:0
warehouses: {w: {type: postgres, lock_timeout: 2m, dsn: %q}}
contracts: [models]
alerts: {retest_after: 0, channels: {hook: {type: webhook, url: %q}}, %s}`
	text := fmt.Sprintf(template, topKeys, s.warehouse.DSN("postgres"), s.receiver.URL, alertKeys)
	s.config = s.write("contractd.yaml", text)
}

// editedConfig writes a copy of the config with one text replaced, and returns its path.
func (s *site) editedConfig(name, text, replacement string) string {
	config, err := os.ReadFile(s.config)
	testbed.Must(s.t, err)
	return s.write(name, strings.Replace(string(config), text, replacement, 1))
}

func (s *site) write(name, text string) string {
	return testbed.WriteFile(s.t, s.dir, name, text)
}

func (s *site) sql(script string) {
	s.warehouse.Exec(s.t, "postgres", script)
}

func (s *site) addDuplicate(table string) {
	s.sql("INSERT INTO " + table + " VALUES (1)")
}

// resetRows leaves the table with one row, so its key is unique again.
func (s *site) resetRows(table string) {
	s.sql("DELETE FROM " + table + "; INSERT INTO " + table + " VALUES (1)")
}

// lockTables blocks every query on the tables until the returned connection is closed or the test ends.
func (s *site) lockTables(tables string) *pgx.Conn {
	s.t.Helper()
	conn := s.warehouse.Connect(s.t, "postgres")
	_, err := conn.Exec(s.t.Context(), "BEGIN; LOCK TABLE "+tables)
	testbed.Must(s.t, err)
	return conn
}

// editStore runs a statement directly on the SQLite store.
func (s *site) editStore(statement string) {
	s.t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(s.dir, "contractd.db"))
	testbed.Must(s.t, err)
	_, err = db.Exec(statement)
	testbed.Must(s.t, errors.Join(err, db.Close()))
}

// cli runs a command with the site's config, requires the exit code, and returns stdout.
func (s *site) cli(code int, args ...string) string {
	s.t.Helper()
	stdout, _ := contractd(s.t, code, append(args, "-c", s.config)...)
	return stdout
}

// wantHooks waits for the messages that want lists, such as "opened a, resolved a", and requires that the receiver has
// had exactly those since the test began. It returns the last one.
func (s *site) wantHooks(want string) testbed.Hook {
	s.t.Helper()
	hooks := s.receiver.Await(s.t, strings.Count(want, ",")+1)

	var events []string
	for _, hook := range hooks {
		events = append(events, strings.TrimSpace(hook.Event+" "+hook.Incident.Contract))
	}
	if got := strings.Join(events, ", "); got != want {
		s.t.Fatalf("received %q, want %q", got, want)
	}
	return hooks[len(hooks)-1]
}

// ageLatestResults makes it seem that every check last ran longer ago.
func (s *site) ageLatestResults(by time.Duration) {
	s.t.Helper()
	const update = `UPDATE latest SET finished_at = finished_at - %d, checks = json_set(checks, '$.checks', json((
		SELECT json_group_object(key,
			json(json_set(value, '$.from', (value ->> 'from') - %[2]d, '$.to', (value ->> 'to') - %[2]d)))
		FROM json_each(latest.checks, '$.checks'))))`
	s.editStore(fmt.Sprintf(update, by.Milliseconds(), by.Microseconds()))
}
