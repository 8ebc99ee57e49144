package snowflake

import (
	"maps"
	"sync"
	"time"
)

const (
	// catalogLifetime is how long one connection goes by a listing or by a database's DDL. A run describes its tables
	// in pieces, which share these. A long run reads them again, so that no verdict rests on an old catalog.
	catalogLifetime = 5 * time.Minute
	// tagsLifetime is how long later connections go by the tags of a database and of its schemas.
	tagsLifetime = time.Hour
)

// catalogMemory is what a connection need not ask again.
type catalogMemory struct {
	// listings is keyed by the words after SHOW, and the other two by the database's name.
	listings  *recent[[]record]
	databases *recent[*databaseDDL]
	// tags is shared by all the connections of one configured warehouse.
	tags *recent[inheritedTags]
}

// newCatalogMemory starts the memory of a configured warehouse.
func newCatalogMemory() catalogMemory {
	return catalogMemory{tags: newRecent[inheritedTags](tagsLifetime)}
}

// forConnection returns a memory that has only the tags in common with m.
func (m catalogMemory) forConnection() catalogMemory {
	m.listings = newRecent[[]record](catalogLifetime)
	m.databases = newRecent[*databaseDDL](catalogLifetime)
	return m
}

// recent is a map whose entries expire. It is safe for concurrent use.
type recent[T any] struct {
	lifetime time.Duration

	mu      sync.Mutex
	entries map[string]expiring[T]
}

type expiring[T any] struct {
	value T
	until time.Time
}

func newRecent[T any](lifetime time.Duration) *recent[T] {
	return &recent[T]{lifetime: lifetime, entries: map[string]expiring[T]{}}
}

func (r *recent[T]) get(key string) (value T, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	entry := r.entries[key]
	if !time.Now().Before(entry.until) {
		return value, false
	}
	return entry.value, true
}

func (r *recent[T]) put(key string, value T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(r.entries, func(_ string, entry expiring[T]) bool { return !now.Before(entry.until) })
	r.entries[key] = expiring[T]{value: value, until: now.Add(r.lifetime)}
}
