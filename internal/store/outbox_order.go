package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/contractd/contractd/internal/alert"
)

// rank is where a pending message stands. It is stored, so that finding the next message is one step in an index.
type rank struct {
	priority alert.Priority
	// place is "first" or "behind" in the message's thread, or "new" until the thread has been ranked.
	place string
}

type rankedMessage struct {
	alert.ThreadEntry
	rank
	seq    int64
	thread string
}

// rankNewMessages ranks each of a channel's threads that has gained a message. Doing so as messages are claimed lets
// Enqueue be a plain insert.
func (tx *Tx) rankNewMessages(ctx context.Context, channel string) error {
	const selectThreads = `SELECT thread FROM outbox WHERE state = 'pending' AND place = 'new' AND channel = $1`
	names, err := collect(ctx, tx.queries, oneColumn[string], selectThreads, channel)
	if err != nil || len(names) == 0 {
		return err
	}
	slices.Sort(names)

	const selectPending = `SELECT seq, thread, incident_id, event, own_priority, priority, place FROM outbox
		WHERE state = 'pending' AND channel = $1 AND `
	inThreads, args := inList(tx.queries, "thread", slices.Compact(names), channel)
	query := selectPending + inThreads
	if tx.isPostgres {
		// Just after a burst, PostgreSQL expects few pending messages, and would filter them all by the list.
		query = `SELECT m.* FROM unnest($2::text[]) name, LATERAL (` + selectPending + `thread = name OFFSET 0) m`
	}
	columns := func(m *rankedMessage) []any {
		return []any{&m.seq, &m.thread, &m.IncidentID, &m.Event, &m.Priority, &m.priority, &m.place}
	}
	messages, err := collect(ctx, tx.queries, columns, query, args...)
	if err != nil {
		return err
	}

	// With ORDER BY, PostgreSQL may read all of the channel's messages to save itself a sort.
	slices.SortFunc(messages, func(a, b rankedMessage) int { return cmp.Compare(a.seq, b.seq) })

	for next, seqs := range changedRanks(messages) {
		changed, args := inList(tx.queries, "seq", seqs, int(next.priority), next.place)
		if err := tx.exec(ctx, `UPDATE outbox SET priority = $1, place = $2 WHERE `+changed, args...); err != nil {
			return err
		}
	}
	return nil
}

// changedRanks returns the seq of each message whose rank changes, by its new rank.
func changedRanks(messages []rankedMessage) map[rank][]int64 {
	threads := map[string][]rankedMessage{}
	for _, message := range messages {
		threads[message.thread] = append(threads[message.thread], message)
	}

	changed := map[rank][]int64{}
	for _, thread := range threads {
		entries := make([]alert.ThreadEntry, len(thread))
		for i, message := range thread {
			entries[i] = message.ThreadEntry
		}
		for i, priority := range alert.Rank(entries) {
			next := rank{priority: priority, place: "behind"}
			if i == 0 {
				next.place = "first"
			}
			if next != thread[i].rank {
				changed[next] = append(changed[next], thread[i].seq)
			}
		}
	}
	return changed
}

// advanceThreads lets the messages go that waited behind those with the given ids. The rest of an outdated incident
// becomes urgent, since the channel now believes that it is open.
func (tx *Tx) advanceThreads(ctx context.Context, finishedIDs []string) error {
	finished, args := inList(tx.queries, "id", finishedIDs,
		int(alert.PriorityOutdated), int(alert.PriorityResolvedError))

	inThread := `channel = finished.channel AND thread = finished.thread`
	if tx.isPostgres {
		// With =, PostgreSQL may walk the primary key. If the thread has ended, >= finds the first message of another
		// thread, which is not behind.
		inThread = `(channel, thread) >= (finished.channel, finished.thread)`
	}
	update := `UPDATE outbox
		SET place = 'first', priority = CASE WHEN priority = $1 AND event <> 'opened' THEN $2 ELSE priority END
		WHERE place = 'behind' AND seq IN (
			SELECT (
				SELECT seq FROM outbox WHERE state = 'pending' AND ` + inThread + `
				ORDER BY channel, thread, seq LIMIT 1)
			FROM outbox finished WHERE ` + finished + `)`
	return tx.exec(ctx, update, args...)
}
