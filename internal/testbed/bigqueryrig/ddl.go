package bigqueryrig

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	bq "google.golang.org/api/bigquery/v2"
)

var (
	datasetID = regexp.MustCompile(`^\w+$`)
	tableID   = regexp.MustCompile(`^[\p{L}\p{M}\p{N}\p{Pc}\p{Pd}\p{Zs}]+$`)
)

// options evaluates the statement's OPTIONS list, in which only the known names may appear.
func (s *statement) options(known ...string) (map[string]node, error) {
	values := map[string]node{}
	for _, entry := range s.tree.child("options_list").list("options_entries") {
		name := strings.ToLower(entry.child("name").text("id_string"))
		if !slices.Contains(known, name) {
			return nil, unsupported("the option " + name)
		}
		expression := entry.child("value").source(s.sql)
		if name == "expiration_timestamp" {
			expression = "CAST(" + expression + " AS TIMESTAMP)"
		}
		catalog, err := s.catalog(nil)
		if err != nil {
			return nil, err
		}
		rows, err := s.engine.rows("SELECT "+expression, catalog)
		if err != nil {
			return nil, err
		}
		values[name] = rows[0][0]
	}
	return values, nil
}

// schemaName reads the statement's name as a dataset's.
func (s *statement) schemaName(permission string) (tableName, error) {
	name, err := s.tableName(append(identifiers(s.tree.child("name")), ""))
	if err != nil {
		return name, err
	}
	if !datasetID.MatchString(name.dataset) {
		return name, invalid("Invalid dataset ID %q. Dataset IDs must be alphanumeric (plus underscores).",
			name.dataset)
	}
	return name, s.may.needOnDataset(permission, name)
}

// objectName reads the statement's name as that of a table or view in a dataset that exists.
func (s *statement) objectName(permission string) (tableName, error) {
	name, err := s.tableName(identifiers(s.tree.child("name")))
	if err != nil {
		return name, err
	}
	if !tableID.MatchString(name.table) {
		return name, invalid("Invalid table ID %q.", name.table)
	}
	return name, cmp.Or(s.may.needOnDataset(permission, name), s.locate(name))
}

func (s *statement) createSchema() error {
	s.result.statementType = "CREATE_SCHEMA"
	name, err := s.schemaName("bigquery.datasets.create")
	if err != nil {
		return err
	}
	options, err := s.options("location", "description", "default_table_expiration_days", "labels")
	if err != nil {
		return err
	}
	if s.datasets[name.datasetID()] != nil {
		if s.tree.flag("is_if_not_exists") {
			return nil
		}
		return duplicate("Dataset %s", name.datasetID())
	}

	location := cmp.Or(options["location"].text("string_value"), s.location, defaultLocation)
	s.location = cmp.Or(s.location, location)
	if !strings.EqualFold(s.location, location) {
		return invalidQuery("Location specified in query %s is not consistent with current execution region %s.",
			location, s.location)
	}

	if !s.dryRun {
		now := time.Now().UnixMilli()
		s.datasets[name.datasetID()] = &bq.Dataset{
			Kind:             "bigquery#dataset",
			Id:               name.datasetID(),
			Location:         location,
			CreationTime:     now,
			LastModifiedTime: now,
			DatasetReference: &bq.DatasetReference{ProjectId: name.project, DatasetId: name.dataset},
			Description:      options["description"].text("string_value"),
		}
	}
	return nil
}

func (s *statement) createTable() error {
	s.result.statementType = "CREATE_TABLE"
	if s.tree.has("query") && s.tree.flag("is_if_not_exists") {
		return unsupported("CREATE TABLE IF NOT EXISTS … AS")
	}
	if err := s.createEmptyTable(); err != nil || !s.tree.has("query") {
		return err
	}
	return s.fillFromQuery()
}

func (s *statement) createEmptyTable() error {
	return s.create(func(meta *bq.Table) (err error) {
		meta.Type = "TABLE"
		meta.Schema = &bq.TableSchema{}
		for _, column := range s.resolved.list("column_definition_list") {
			field, err := fieldOf(column.text("name"), column.child("type"), column.child("annotations"))
			if err != nil {
				return err
			}
			meta.Schema.Fields = append(meta.Schema.Fields, field)
		}
		meta.TableConstraints, err = s.constraints(meta.Schema.Fields)
		if err != nil {
			return err
		}
		return partition(meta, s.resolved.list("partition_by_list"))
	})
}

func (s *statement) createView() error {
	s.result.statementType = "CREATE_VIEW"
	return s.create(func(meta *bq.Table) (err error) {
		meta.Type = "VIEW"
		meta.View = &bq.ViewDefinition{
			Query:           s.tree.child("query").source(s.sql),
			ForceSendFields: []string{"UseLegacySql"},
		}
		meta.Schema, err = resultSchema(s.resolved.list("output_column_list"))
		return err
	})
}

// create does what tables and views share; define fills in the rest from the compiled statement.
func (s *statement) create(define func(*bq.Table) error) error {
	name, err := s.objectName("bigquery.tables.create")
	if err != nil {
		return err
	}
	options, err := s.options("require_partition_filter", "expiration_timestamp", "description", "labels")
	if err != nil {
		return err
	}
	meta := &bq.Table{
		Kind:                   "bigquery#table",
		Id:                     name.String(),
		TableReference:         name.reference(),
		CreationTime:           time.Now().UnixMilli(),
		Location:               s.datasets[name.datasetID()].Location,
		Description:            options["description"].text("string_value"),
		RequirePartitionFilter: options["require_partition_filter"].flag("bool_value"),
		ForceSendFields:        []string{"NumRows", "NumBytes"},
	}
	if expires := options["expiration_timestamp"]; !isNull(expires) {
		meta.ExpirationTime = timestampOf(expires).UnixMilli()
	}
	if err := s.compile(); err != nil {
		return err
	}
	if err := define(meta); err != nil {
		return err
	}
	if old, _ := s.table(name); old != nil {
		switch {
		case s.tree.flag("is_if_not_exists"):
			return nil
		case !s.tree.flag("is_or_replace"):
			return duplicate("Table %s", name)
		case old.meta.Type != meta.Type:
			return wrongType(old)
		}
		meta.CreationTime = max(meta.CreationTime, old.meta.CreationTime+1)
	}
	if !s.dryRun {
		s.store(&storedTable{name: name, meta: meta}, nil)
	}
	return nil
}

func wrongType(t *storedTable) error {
	return invalid("%s is not allowed for this operation because it currently has type %s.", t.name, t.meta.Type)
}

func (s *statement) drop() error {
	kind := s.tree.enum("schema_object_kind")
	if kind == "kSchema" {
		return s.dropSchema()
	}
	if kind != "kTable" && kind != "kView" {
		return unsupported("this kind of DROP")
	}
	s.result.statementType = "DROP_" + strings.ToUpper(kind[1:])
	name, err := s.objectName("bigquery.tables.delete")
	if err != nil {
		return err
	}
	t, err := s.table(name)
	switch {
	case t == nil && s.tree.flag("is_if_exists"):
		return nil
	case err != nil:
		return err
	case (kind == "kView") != (t.meta.Type == "VIEW"):
		return wrongType(t)
	case !s.dryRun:
		delete(s.tables, name)
	}
	return nil
}

func (s *statement) dropSchema() error {
	s.result.statementType = "DROP_SCHEMA"
	name, err := s.schemaName("bigquery.datasets.delete")
	if err != nil {
		return err
	}
	if s.datasets[name.datasetID()] == nil && s.tree.flag("is_if_exists") {
		return nil
	}
	if err := s.locate(name); err != nil {
		return err
	}
	others := maps.Clone(s.tables)
	maps.DeleteFunc(others, func(table tableName, _ *storedTable) bool { return table.datasetID() == name.datasetID() })
	if len(others) < len(s.tables) && s.tree.enum("drop_mode") != "CASCADE" {
		return &apiError{http.StatusBadRequest, "resourceInUse", "Dataset " + name.datasetID() + " is still in use"}
	}
	if !s.dryRun {
		s.tables = others
		delete(s.datasets, name.datasetID())
	}
	return nil
}
