package bigqueryrig

import (
	"fmt"
	"strings"
	"time"

	bq "google.golang.org/api/bigquery/v2"
)

// statement is one request on its way through the warehouse.
type statement struct {
	*warehouse
	*request
	tree   node
	used   map[string]*storedTable // by handle
	result result

	// Set by compile.
	bound     string
	catalogID int64
	resolved  node
}

func (s *statement) compile() (err error) {
	s.bound, err = s.bind(s.request, s.tree, 0)
	if err != nil {
		return err
	}
	s.catalogID, err = s.catalog(s.used)
	if err != nil {
		return err
	}
	s.resolved, err = s.engine.analyze(s.bound, s.catalogID)
	return err
}

func (s *statement) query() (err error) {
	s.result.statementType = "SELECT"
	if err := s.compile(); err != nil {
		return err
	}
	outputs := s.resolved.list("output_column_list")
	s.result.schema, err = resultSchema(outputs)
	if err != nil {
		return err
	}
	if err := s.meter(s.resolved.child("query"), outputs); err != nil || s.dryRun {
		return err
	}
	sql, err := s.optimized()
	if err != nil {
		return err
	}
	s.result.rows, err = s.engine.rows(sql, s.catalogID)
	if err != nil {
		return err
	}
	return conformRows(s.result.schema.Fields, s.result.rows)
}

// compileWrite compiles a write and returns the table that it changes.
func (s *statement) compileWrite() (*storedTable, error) {
	t, err := s.open(s.request, identifiers(s.tree.child("target_path")))
	if err != nil {
		return nil, err
	}
	if err := s.may.needOnTable("bigquery.tables.updateData", t.name); err != nil {
		return nil, err
	}
	if t.meta.Type != "TABLE" || t.name.isWildcard() {
		return nil, invalidQuery("DML over table '%s' is not supported: it has type %s.", t.name, t.meta.Type)
	}
	return t, s.compile()
}

func (s *statement) insert() error {
	s.result.statementType = "INSERT"
	t, err := s.compileWrite()
	if err != nil {
		return err
	}
	if err := s.meter(s.resolved.child("query"), s.resolved.list("query_output_column_list")); err != nil || s.dryRun {
		return err
	}
	rows, err := s.engine.insertedRows(s.bound, s.catalogID)
	if err != nil {
		return err
	}
	if err := conformRows(t.meta.Schema.Fields, rows); err != nil {
		return err
	}
	if first := len(t.meta.Schema.Fields); len(t.columns()) > first {
		for _, row := range rows {
			stampPartition(row[first:], t.meta.TimePartitioning)
		}
	}
	s.result.affected = int64(len(rows))
	s.store(t, append(t.rows, rows...))
	return nil
}

// stampPartition fills in a row's pseudo-columns, from the clock unless the INSERT gave _PARTITIONTIME.
func stampPartition(cells []node, by *bq.TimePartitioning) {
	at := time.Now().UTC()
	if !isNull(cells[0]) {
		at = timestampOf(cells[0])
	}
	switch by.Type {
	case "HOUR":
		at = at.Truncate(time.Hour)
	case "MONTH":
		at = time.Date(at.Year(), at.Month(), 1, 0, 0, 0, 0, time.UTC)
	case "YEAR":
		at = time.Date(at.Year(), time.January, 1, 0, 0, 0, 0, time.UTC)
	default:
		at = at.Truncate(24 * time.Hour)
		object{"date_value": int32(at.Unix() / secondsPerDay)}.fill(cells[1].message)
	}
	object{"timestamp_value": object{"seconds": at.Unix()}}.fill(cells[0].message)
}

// change runs a DELETE or UPDATE as queries, because ZetaSQL doesn't say which rows those touch
// in a table without a key.
func (s *statement) change(verb string) error {
	s.result.statementType = verb
	t, err := s.compileWrite()
	if err != nil {
		return err
	}
	tree, err := s.engine.parse(s.bound)
	if err != nil {
		return err
	}
	from := quote(t.handle) + " " + tree.child("alias").source(s.bound)
	condition := tree.child("where").source(s.bound)
	matching, err := s.engine.analyze(fmt.Sprintf("SELECT 1 FROM %s WHERE %s", from, condition), s.catalogID)
	if err != nil {
		return err
	}
	if err := s.meter(matching.child("query"), nil); err != nil || s.dryRun {
		return err
	}

	// SELECT * leaves out the pseudo-columns.
	pseudoColumns := ""
	for _, pseudo := range t.columns()[len(t.meta.Schema.Fields):] {
		pseudoColumns += ", " + pseudo.Name
	}
	selectKept := fmt.Sprintf("SELECT *%s FROM %s WHERE (%s) IS NOT TRUE", pseudoColumns, from, condition)
	kept, err := s.engine.rows(selectKept, s.catalogID)
	if err != nil {
		return err
	}
	s.result.affected = int64(len(t.rows) - len(kept))
	if verb == "UPDATE" {
		var values []string
		for _, item := range tree.child("update_item_list").list("update_items") {
			set := item.child("set_value")
			values = append(values, set.child("value").source(s.bound)+" AS "+set.child("path").source(s.bound))
		}
		selectUpdated := fmt.Sprintf("SELECT * REPLACE (%s)%s FROM %s WHERE %s",
			strings.Join(values, ", "), pseudoColumns, from, condition)
		updated, err := s.engine.rows(selectUpdated, s.catalogID)
		if err != nil {
			return err
		}
		kept = append(kept, updated...)
	}
	s.store(t, kept)
	return nil
}
