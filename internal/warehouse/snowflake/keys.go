package snowflake

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// keyListing is a SHOW command that lists one kind of key, with a row for each of a key's columns.
type keyListing struct {
	command string
	// prefix comes before table_name and column_name in the names of the answer's columns.
	prefix     string
	nameColumn string
	kind       contract.Kind
	primary    bool
}

var keyListings = []keyListing{
	{command: "PRIMARY KEYS", nameColumn: "constraint_name", kind: contract.Unique, primary: true},
	{command: "UNIQUE KEYS", nameColumn: "constraint_name", kind: contract.Unique},
	{command: "IMPORTED KEYS", prefix: "fk_", nameColumn: "fk_name", kind: contract.ForeignKey},
}

func (d describer) readKeys(ctx context.Context, tablesAndViews []*warehouse.Table) error {
	// Errors land on the copies and are dropped: failing to list a table's keys only means that the keys are tested.
	var tables, copies []*warehouse.Table
	for _, table := range tablesAndViews {
		if objectType(table) == "TABLE" {
			tables = append(tables, table)
			copies = append(copies, new(*table))
		}
	}
	if len(tables) == 0 {
		return nil
	}

	for _, keys := range keyListings {
		rows, isWhole, err := d.showInSchema(ctx, keys.command, keys.prefix+"table_name", copies)
		if err == nil && !isWhole {
			rows, err = d.showInEach(ctx, keys.command, copies)
		}
		if err != nil {
			return err
		}
		for _, table := range tables {
			keys.addTo(table, rows[table.Path[2]])
		}
	}
	return nil
}

// addTo groups a table's rows by key, and adds a constraint for each key.
func (l keyListing) addTo(table *warehouse.Table, rows []record) {
	slices.SortFunc(rows, func(a, b record) int {
		return cmp.Or(cmp.Compare(a[l.nameColumn], b[l.nameColumn]), keySequence(a)-keySequence(b))
	})

	for i, row := range rows {
		startsKey := i == 0 || row[l.nameColumn] != rows[i-1][l.nameColumn]
		if startsKey {
			table.Constraints = append(table.Constraints, l.newKey(table.Kind, row))
		}

		key := &table.Constraints[len(table.Constraints)-1]
		key.Columns = append(key.Columns, row[l.prefix+"column_name"])
		if l.kind == contract.ForeignKey {
			key.Parent = warehouse.Path{row["pk_database_name"], row["pk_schema_name"], row["pk_table_name"]}
			key.ParentColumns = append(key.ParentColumns, row["pk_column_name"])
		}
	}
}

func (l keyListing) newKey(tableKind warehouse.TableKind, row record) warehouse.Constraint {
	key := warehouse.Constraint{Kind: l.kind, Name: row[l.nameColumn], Primary: l.primary}
	switch {
	case tableKind != warehouse.HybridTable:
		key.NotEnforcedReason = "is stored, but Snowflake enforces keys only on hybrid tables"
	case !l.primary:
		// Adding such a key succeeds over rows that break it, and it is then listed like any other.
		key.NotEnforcedReason = "may have been added to the hybrid table after rows that break it"
	}
	key.Trusted = key.NotEnforcedReason != "" && row.is("rely")
	return key
}

func keySequence(row record) int {
	position, _ := strconv.Atoi(row["key_sequence"])
	return position
}
