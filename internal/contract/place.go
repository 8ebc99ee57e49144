package contract

import (
	"cmp"
	"strings"
)

// Place is the database and schema of a dbt target. An empty part is unknown.
type Place struct {
	Database string `json:"database"`
	Schema   string `json:"schema"`
}

// Place returns the table's database and schema.
func (t Table) Place() Place { return Place{Database: t.Database.Text, Schema: t.Schema.Text} }

func (p Place) String() string { return strings.Trim(p.Database+"."+p.Schema, ".") }

// WithDefaults fills the parts that p doesn't know from another place.
func (p Place) WithDefaults(other Place) Place {
	return Place{Database: cmp.Or(p.Database, other.Database), Schema: cmp.Or(p.Schema, other.Schema)}
}

// Fits reports whether two places agree in every part that both know.
func (p Place) Fits(other Place) bool {
	agree := func(a, b string) bool { return a == "" || b == "" || strings.EqualFold(a, b) }
	return agree(p.Database, other.Database) && agree(p.Schema, other.Schema)
}
