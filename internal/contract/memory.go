package contract

import "time"

// Memory is what earlier dbt manifests said that a later one may leave out or contradict, by key.
type Memory map[string]Remembered

// Remembered is either a test's compiled SQL, or the places that a target builds in.
type Remembered struct {
	// WrittenAt is when dbt wrote the manifest.
	WrittenAt time.Time `json:"written_at"`

	SQL string `json:"sql,omitempty"`
	// Macros are the ids of those that the test called, and InputsHash is a digest of what else the SQL came from.
	Macros     []string `json:"macros,omitempty"`
	InputsHash string   `json:"inputs_hash,omitempty"`

	Places []Place `json:"places,omitempty"`
}

// Add takes in what another memory has, unless this one has something newer under the same key.
func (m Memory) Add(other Memory) {
	for key, item := range other {
		if !m[key].WrittenAt.After(item.WrittenAt) {
			m[key] = item
		}
	}
}
