package snowflake

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// tableFinder finds tables by name, and remembers what SHOW has said during one Describe.
type tableFinder struct {
	describer
	// prefixes holds, for each schema, how all the names that are wanted there start.
	prefixes map[contract.Table]string
	// listings is keyed by the words after SHOW.
	listings map[string]*listing
}

// listing is the answer to one SHOW command.
type listing struct {
	byName map[string]record
	// spellings holds the stored names by their lower case.
	spellings map[string][]string
	err       error
}

// plainStart matches the start of a name that needs no escape in LIKE. An underscore only makes it match more.
var plainStart = regexp.MustCompile(`^\w*`)

// maxNarrowedTables is the most tables for which a listing is narrowed. With more, other pieces of the run are likely
// to want the rest of the schema.
const maxNarrowedTables = 20

func newTableFinder(d describer, wanted []contract.Table) tableFinder {
	prefixes := map[contract.Table]string{}
	counts := map[contract.Table]int{}
	for _, table := range wanted {
		counts[schemaOf(table)]++
		if counts[schemaOf(table)] > maxNarrowedTables {
			prefixes[schemaOf(table)] = ""
			continue
		}

		name := strings.ToUpper(plainStart.FindString(table.Name.Text))
		prefix, seen := prefixes[schemaOf(table)]
		if !seen {
			prefix = name
		}
		for !strings.HasPrefix(name, prefix) {
			prefix = prefix[:len(prefix)-1]
		}
		prefixes[schemaOf(table)] = prefix
	}
	return tableFinder{describer: d, prefixes: prefixes, listings: map[string]*listing{}}
}

func schemaOf(table contract.Table) contract.Table {
	return contract.Table{Database: table.Database, Schema: table.Schema}
}

// find returns a table with its path and kind. The table is not nil, even with an error.
func (f tableFinder) find(ctx context.Context, wanted contract.Table) (*warehouse.Table, error) {
	d := f.dialect
	table := &warehouse.Table{Path: d.Path(wanted)}
	if len(table.Path) < 3 {
		return table, fmt.Errorf(
			"%s names no database or no schema, and the session has none; set them in the config", wanted)
	}

	schema, err := f.lookUp(ctx, wanted.Schema, "SCHEMAS IN DATABASE "+d.Quote(table.Path[0]))
	var object record
	if schema != nil {
		table.Path[1] = schema["name"]
		inSchema := " IN SCHEMA " + d.QuotePath(table.Path[:2])
		_, isListed := f.memory.listings.get(firstPage("TABLES" + inSchema))
		if prefix := f.prefixes[schemaOf(wanted)]; prefix != "" && !isListed {
			// LIKE ignores letter case.
			inSchema = " LIKE " + literal(prefix+"%") + inSchema
		}
		object, err = f.lookUp(ctx, wanted.Name, "TABLES"+inSchema, "VIEWS"+inSchema)
	}
	if err != nil {
		return table, err
	}
	if object == nil {
		// SHOW leaves out what a role can't see, so a missing table and a missing grant look the same.
		table.MayBeHidden = true
		table.MissingReason = fmt.Sprintf("there is no table or view %s that role %s can see; "+
			"build it, or run contractd doctor for the grants", table.Path, f.session.role)
		return table, nil
	}

	table.Path[2] = object["name"]
	table.Kind, table.KindName = kindOf(object)
	if table.Kind != warehouse.View {
		table.Incarnation = object["created_on"]
	}
	if f.purpose.Versions && table.Kind == warehouse.OrdinaryTable {
		// The start of a version, which readVersions completes or clears.
		table.Version = fmt.Sprintln(object["created_on"], object["rows"], f.session.role)
	}
	return table, nil
}

// lookUp returns the record that name means in the answers to the SHOW commands, or nil.
func (f tableFinder) lookUp(ctx context.Context, name contract.Name, commands ...string) (record, error) {
	var candidates []record
	for _, command := range commands {
		listed := f.cachedListing(ctx, command)
		if listed.err != nil {
			return nil, listed.err
		}
		for _, stored := range listed.spellings[strings.ToLower(name.Text)] {
			if !slices.ContainsFunc(candidates, func(r record) bool { return r["name"] == stored }) {
				candidates = append(candidates, listed.byName[stored])
			}
		}
	}

	i := warehouse.BestMatch(candidates, func(r record) int { return f.dialect.MatchScore(name, r["name"]) })
	if i < 0 {
		return nil, nil
	}
	return candidates[i], nil
}

// cachedListing runs a SHOW command the first time that it is asked for. A missing grant is not an error.
func (f tableFinder) cachedListing(ctx context.Context, command string) *listing {
	if cached := f.listings[command]; cached != nil {
		return cached
	}

	byName, err := showNamed(ctx, f.showOnce, command)
	listed := &listing{byName: byName, spellings: map[string][]string{}}
	if warehouse.CauseOf(err) != warehouse.Denied {
		listed.err = err
	}
	for stored := range byName {
		lower := strings.ToLower(stored)
		listed.spellings[lower] = append(listed.spellings[lower], stored)
	}
	f.listings[command] = listed
	return listed
}

// ordinaryKinds are the values that SHOW TABLES gives in the kind column for an ordinary table.
var ordinaryKinds = []string{"TABLE", "TRANSIENT", "TEMPORARY"}

func kindOf(object record) (kind warehouse.TableKind, name string) {
	_, isView := object["is_materialized"]
	switch {
	case object.is("is_materialized"):
		return warehouse.View, "materialized view"
	case isView:
		return warehouse.View, "view"
	case object.is("is_dynamic"):
		return warehouse.OtherTable, "dynamic table"
	case object.is("is_external"):
		return warehouse.OtherTable, "external table"
	case object.is("is_iceberg"):
		return warehouse.OtherTable, "Iceberg table"
	case object.is("is_interactive"):
		return warehouse.OtherTable, "interactive table"
	case object.is("is_hybrid"):
		return warehouse.HybridTable, "hybrid table"
	case isOrdinary(object):
		return warehouse.OrdinaryTable, "table"
	}
	return warehouse.OtherTable, "table of unknown kind"
}

// isOrdinary takes nothing for granted: the listing must deny that the table is of each other kind.
func isOrdinary(object record) bool {
	flags := []string{"is_dynamic", "is_external", "is_iceberg", "is_hybrid", "is_event"}
	// The flag came with interactive tables, so an account without it has none.
	if _, hasFlag := object["is_interactive"]; hasFlag {
		flags = append(flags, "is_interactive")
	}
	maybeSet := func(flag string) bool { return !object.isNot(flag) }
	return slices.Contains(ordinaryKinds, object["kind"]) && !slices.ContainsFunc(flags, maybeSet)
}
