package main

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/contractd/contractd/internal/testbed"
)

// testdata/released has a dump of each kind of store, as the daemon of release 69fc508 left it after checking
// models.yml against tables.sql. Beside each dump is what that release printed about the store.

// releasedOutput is a JSON file of testdata/released.
type releasedOutput struct {
	DumpedAt time.Time `json:"dumped_at"`
	// Printed is each command's output with --format json, by its arguments.
	Printed map[string]any `json:"printed"`
}

// releasedAge is how long ago the daemon seems to have stopped: a run is due, but no reminder, and the silence lasts.
const releasedAge = 3 * time.Hour

func TestAReleasedStoreOpensWhole(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"sqlite", "postgres"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := newReleasedSite(t, kind)
			printed := s.loadReleasedStore(kind)
			for command, want := range printed {
				s.wantOutputToHold(command, want)
			}
			before := report[history](t, 0, "history", "-c", s.config)

			// The daemon gets time to look for stale and removed contracts, which it does every five seconds.
			daemon := serve(t, s.config)
			daemon.await("run finished", 1)
			for range 6 {
				time.Sleep(time.Second)
				daemon.want(200, `"verdict":"fail"`, "POST", "/api/v1/runs?wait=true", "")
			}
			s.wantIncident(before, s.wantHooks("opened shipments"))

			// A message is stored before it is sent, so this also finds one that has yet to arrive.
			after := report[history](t, 0, "history", "-c", s.config)
			want := strings.Replace(fmt.Sprint(before.Incidents), "pending", "delivered", 1)
			if got := fmt.Sprint(after.Incidents); got != want {
				t.Errorf("the incidents are\n%s\nwant\n%s", got, want)
			}

			s.sql("UPDATE customers SET name = 'mended'")
			daemon.want(200, "", "POST", "/api/v1/runs?wait=true", "")
			s.wantIncident(before, s.wantHooks("opened shipments, resolved customers"))
			daemon.stop()

			for command, want := range printed {
				if strings.HasPrefix(command, "history --run") {
					s.wantOutputToHold(command, want)
				}
			}
		})
	}
}

// newReleasedSite has the contracts, tables and config that the release had, and no store yet.
func newReleasedSite(t *testing.T, kind string) *site {
	s := &site{t: t, warehouse: testbed.StartPostgres(t), receiver: testbed.StartReceiver(t), dir: t.TempDir()}
	s.sql(readReleased(t, "tables.sql"))
	s.write("models/models.yml", readReleased(t, "models.yml"))

	topKeys := "schedule: '@every 1h'\nsamples: 2"
	if kind == "postgres" {
		s.sql("CREATE DATABASE store")
		topKeys += "\nstore: " + s.warehouse.DSN("store")
	}
	s.configure(topKeys, "")
	return s
}

func readReleased(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join("testdata", "released", name))
	testbed.Must(t, err)
	return string(text)
}

// loadReleasedStore returns what the release printed. It moves every time in both, so the store never grows old.
func (s *site) loadReleasedStore(kind string) (printed map[string]any) {
	var output releasedOutput
	outputJSON := readReleased(s.t, kind+".json")
	testbed.Must(s.t, json.Unmarshal([]byte(outputJSON), &output))
	shift := (time.Since(output.DumpedAt) - releasedAge).Truncate(time.Second)
	testbed.Must(s.t, json.Unmarshal([]byte(shiftTimes(outputJSON, shift)), &output))

	dump := shiftTimes(readReleased(s.t, kind+".sql"), shift)
	if kind == "postgres" {
		s.warehouse.Exec(s.t, "store", dump)
		return output.Printed
	}
	db, err := sql.Open("sqlite", filepath.Join(s.dir, "contractd.db"))
	testbed.Must(s.t, err)
	_, err = db.Exec(dump)
	testbed.Must(s.t, errors.Join(err, db.Close()))
	return output.Printed
}

// storedTime matches a time to the second, or milliseconds since the epoch that are not the decimals of a number.
var storedTime = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d|[,( ]1\d{12}\b`)

func shiftTimes(text string, by time.Duration) string {
	const layout = "2006-01-02T15:04:05"
	return storedTime.ReplaceAllStringFunc(text, func(match string) string {
		if at, err := time.Parse(layout, match); err == nil {
			return at.Add(by).Format(layout)
		}
		millis, _ := strconv.ParseInt(match[1:], 10, 64)
		return match[:1] + strconv.FormatInt(millis+by.Milliseconds(), 10)
	})
}

// wantOutputToHold requires that a command prints all that the release did. It may print further fields.
func (s *site) wantOutputToHold(command string, released any) {
	s.t.Helper()
	got := report[any](s.t, 0, append(strings.Fields(command), "-c", s.config)...)
	for _, difference := range lostValues(command+": ", released, got) {
		s.t.Error(difference)
	}
}

// lostValues describes each value in some JSON that other JSON lacks or has changed.
func lostValues(path string, want, got any) (lost []string) {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for key, value := range want {
			lost = append(lost, lostValues(path+"."+key, value, fields[key])...)
		}
	case []any:
		items, isList := got.([]any)
		if !isList || len(items) != len(want) {
			return []string{fmt.Sprintf("%s is %v, want %v", path, got, want)}
		}
		for i := range want {
			lost = append(lost, lostValues(fmt.Sprintf("%s[%d]", path, i), want[i], items[i])...)
		}
	default:
		if got != want {
			return []string{fmt.Sprintf("%s is %v, want %v", path, got, want)}
		}
	}
	return lost
}

// wantIncident requires that a message is about one of the incidents in a history.
func (s *site) wantIncident(all history, hook testbed.Hook) {
	s.t.Helper()
	for _, incident := range all.Incidents {
		if incident.ID == hook.Incident.ID && incident.Contract == hook.Incident.Contract {
			return
		}
	}
	s.t.Errorf("the message is about a new incident: %+v", hook)
}
