package config

import (
	"cmp"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/dbt"
)

// StatedTarget is what the config says in so many words about the dbt target of a source. A default is no statement.
type StatedTarget struct {
	// Name is the source's target, or else its warehouse's.
	Name string
	// Place is the source's own database and schema.
	Place contract.Place
	// ProfilePlaces has where each target of the warehouse's profile builds, by name.
	ProfilePlaces map[string]contract.Place
}

// forSource returns a warehouse's statement with that of a source's fields.
func (t StatedTarget) forSource(fields *document.Value) StatedTarget {
	t.Name = cmp.Or(fields.Get("target").Word(), t.Name)
	t.Place = placeOf(fields.Get("database").Word(), fields.Get("schema").Word())
	return t
}

// readProfilePlaces returns where a profile's targets build, for those whose values can be worked out here.
func readProfilePlaces(outputs *document.Value) map[string]contract.Place {
	places := map[string]contract.Place{}
	for _, output := range outputs.Entries() {
		if !output.Value.IsMapping() {
			continue
		}
		get := func(keys ...string) string {
			rendered, _ := dbt.RenderProfileValue(firstOf(output.Value, keys).Word())
			return rendered
		}
		if schema := get("schema", "dataset"); schema != "" {
			places[output.Key] = placeOf(get("database", "dbname", "project"), schema)
		}
	}
	return places
}

func placeOf(database, schema string) contract.Place {
	return contract.Place{Database: contract.ParseName(database).Text, Schema: contract.ParseName(schema).Text}
}
