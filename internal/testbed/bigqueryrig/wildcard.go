package bigqueryrig

import (
	"cmp"
	"slices"
	"strings"

	bq "google.golang.org/api/bigquery/v2"
	"google.golang.org/protobuf/types/dynamicpb"
)

const tableSuffix = "_TABLE_SUFFIX"

func (n tableName) isWildcard() bool { return strings.HasSuffix(n.table, "*") }

// wildcard returns the union of the tables that a name such as events_* matches. It has the metadata of the one that
// was created last, modes included, and NULL where an older one lacks a column.
func (w *warehouse) wildcard(name tableName) (*storedTable, error) {
	prefix := strings.TrimSuffix(name.table, "*")
	var shards []*storedTable
	for other, t := range w.tables {
		if other.datasetID() == name.datasetID() && strings.HasPrefix(other.table, prefix) {
			shards = append(shards, t)
		}
	}
	if len(shards) == 0 {
		return nil, notFound("Table %s", name)
	}
	slices.SortFunc(shards, func(a, b *storedTable) int {
		return cmp.Or(cmp.Compare(b.meta.CreationTime, a.meta.CreationTime), cmp.Compare(b.name.table, a.name.table))
	})

	union := &storedTable{name: name, meta: shards[0].meta, handle: name.table}
	for _, shard := range shards {
		if shard.meta.Type != "TABLE" || len(shard.policies) > 0 {
			return nil, invalidQuery("%s cannot be queried through prefix.", shard.name)
		}
		union.handle += " " + shard.handle
		if err := union.addShard(shard, strings.TrimPrefix(shard.name.table, prefix)); err != nil {
			return nil, err
		}
	}
	return union, nil
}

func (t *storedTable) addShard(shard *storedTable, suffix string) error {
	own := shard.columns()
	for _, row := range shard.rows {
		var cells []node
		for _, column := range t.columns() {
			hasName := func(f *bq.TableFieldSchema) bool { return strings.EqualFold(f.Name, column.Name) }
			cell := node{dynamicpb.NewMessage(row[0].message.Descriptor())}
			switch i := slices.IndexFunc(own, hasName); {
			case column.Name == tableSuffix:
				object{"string_value": suffix}.fill(cell.message)
			case i >= 0 && own[i].Type != column.Type:
				return invalidQuery("Cannot read field of type %s as %s Field: %s",
					own[i].Type, column.Type, column.Name)
			case i >= 0:
				cell = row[i]
			}
			cells = append(cells, cell)
		}
		t.rows = append(t.rows, cells)
	}
	return nil
}
