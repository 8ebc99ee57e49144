package store

import (
	"database/sql"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/incident"
	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/migrations"
)

// outboxLocations returns a function for each database that makes the location of a new store.
func outboxLocations(t testing.TB) map[string]func() string {
	server := testbed.StartPostgres(t)
	return map[string]func() string{
		"sqlite": func() string { return filepath.Join(t.TempDir(), "store.db") },
		"postgres": func() string {
			name := "store_" + NewID()
			server.Exec(t, "postgres", "CREATE DATABASE "+name)
			return server.DSN(name) + "&search_path=public"
		},
	}
}

// messageFor reads a message from text such as "a1 warn opened". The id's first letter is the thread.
func messageFor(text string) alert.Message {
	words := strings.Fields(text)
	inc := newIncident(words[0], words[0][:1])
	inc.Severity = contract.Severity(words[1])
	inc.Table = "odd \x00 \\u0000"
	return alert.Message{Event: incident.Event(words[2]), At: noon, Incident: inc}
}

func claimOne(f fixture, to alert.Fingerprint) alert.Claim {
	request := alert.ClaimRequest{Channel: "c", Fingerprint: to, Now: noon, Until: noon.Add(time.Minute), Limit: 1}
	return must(f.Claim(f.Context(), request))
}

func allDelivered(claim alert.Claim) map[string]alert.Attempt {
	attempts := map[string]alert.Attempt{}
	for _, message := range claim.Messages {
		attempts[message.ID] = alert.Attempt{At: noon}
	}
	return attempts
}

func deliveryOrder(f fixture) (order []string) {
	for claim := claimOne(f, ""); len(claim.Messages) > 0; claim = claimOne(f, "") {
		m := claim.Messages[0]
		order = append(order, fmt.Sprint(m.Incident.ID, " ", m.Incident.Severity, " ", m.Event))
		testbed.Must(f, f.Record(f.Context(), claim, allDelivered(claim)))
	}
	return order
}

func TestOutboxOrder(t *testing.T) {
	queued := []string{
		"a1 error opened", "b1 warn opened", "a1 error resolved", "b1 warn resolved", "c1 warn resolved",
		"d1 warn opened", "e1 error reminder", "e1 error resolved", "f1 warn opened", "f1 warn resolved",
		"g1 warn opened", "g1 error updated", "f2 error opened", "h1 error reminder",
	}
	want := []string{
		"f1 warn opened", "f1 warn resolved", "g1 warn opened", "g1 error updated", "f2 error opened",
		"h1 error reminder", "e1 error reminder", "e1 error resolved", "d1 warn opened", "c1 warn resolved",
		"a1 error opened", "a1 error resolved", "b1 warn opened", "b1 warn resolved",
	}
	for name, newLocation := range outboxLocations(t) {
		t.Run(name+"/new messages", func(t *testing.T) {
			f := fixture{T: t, location: newLocation()}
			f.Store = f.open()
			for _, text := range queued {
				f.write(func(tx *Tx) error {
					tx.Enqueue("c", messageFor(text))
					return tx.rankNewMessages(t.Context(), "c")
				})
			}
			f.equal("order", deliveryOrder(f), want)
		})

		t.Run(name+"/messages of format 5", func(t *testing.T) {
			f := fixture{T: t, location: newLocation()}
			writeFormat5Outbox(f, name, queued)
			f.Store = f.open()
			f.equal("waiting", must(f.Waiting(t.Context(), noon)), []string{"c"})
			f.equal("order", deliveryOrder(f), want)
		})

		t.Run(name+"/redirected during a send", func(t *testing.T) {
			f := fixture{T: t, location: newLocation()}
			f.Store = f.open()
			f.write(func(tx *Tx) error {
				tx.Enqueue("c", messageFor(queued[0]))
				return nil
			})
			claim := claimOne(f, "old")
			f.write(func(tx *Tx) error { return tx.RedirectMessages(t.Context(), "c", "new", noon) })
			testbed.Must(f, f.Record(t.Context(), claim, allDelivered(claim)))
			f.equal("still to be sent", deliveryOrder(f), queued[:1])
		})
	}
}

func writeFormat5Outbox(f fixture, folder string, messages []string) {
	driver := map[string]string{"sqlite": "sqlite", "postgres": "pgx"}[folder]
	dialect := map[string]goose.Dialect{"sqlite": goose.DialectSQLite3, "postgres": goose.DialectPostgres}[folder]
	db := must(sql.Open(driver, f.location))
	files := must(fs.Sub(migrations.Files, folder))
	provider := must(goose.NewProvider(dialect, db, files, goose.WithTableName("contractd_migrations")))
	_ = must(provider.UpTo(f.Context(), 5))

	const insert = `INSERT INTO outbox (id, thread, incident_id, channel, event, body, created_at, state)
		VALUES ($1, $2, $3, 'c', $4, $5, 0, 'pending')`
	for _, text := range messages {
		m := messageFor(text)
		m.ID = NewID()
		_ = must(db.ExecContext(f.Context(), insert, m.ID, m.Incident.Key, m.Incident.ID, string(m.Event), toJSON(m)))
	}
	testbed.Must(f, db.Close())
}

// BenchmarkOutbox shows that the cost of a message doesn't grow with the number that wait.
func BenchmarkOutbox(b *testing.B) {
	for name, newLocation := range outboxLocations(b) {
		for _, waiting := range []int{500, 5000} {
			s := must(Open(b.Context(), newLocation()))
			b.Cleanup(func() { _ = s.Close() })
			enqueue := func(n int) {
				testbed.Must(b, s.Write(b.Context(), func(tx *Tx) error {
					for range n {
						tx.Enqueue("c", alert.Message{Event: incident.Opened, Incident: newIncident(NewID(), NewID())})
					}
					return tx.rankNewMessages(b.Context(), "c")
				}))
			}
			enqueue(waiting)

			b.Run(fmt.Sprintf("%s/%d/poll", name, waiting), func(b *testing.B) {
				for b.Loop() {
					_ = must(s.Waiting(b.Context(), noon))
				}
			})
			b.Run(fmt.Sprintf("%s/%d/message", name, waiting), func(b *testing.B) {
				for b.Loop() {
					enqueue(1)
					claim := must(s.Claim(b.Context(), alert.ClaimRequest{Channel: "c", Now: noon, Limit: 1}))
					testbed.Must(b, s.Record(b.Context(), claim, allDelivered(claim)))
				}
			})
		}
	}
}
