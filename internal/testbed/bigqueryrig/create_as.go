package bigqueryrig

// fillFromQuery gives a table that CREATE TABLE … AS has just made the rows of its query.
func (s *statement) fillFromQuery() error {
	s.result.statementType = "CREATE_TABLE_AS_SELECT"
	outputs := s.resolved.list("output_column_list")
	if err := s.meter(s.resolved.child("query"), outputs); err != nil || s.dryRun {
		return err
	}

	tree, err := s.engine.parse(s.bound)
	if err != nil {
		return err
	}
	rows, err := s.engine.rows(tree.child("query").source(s.bound), s.catalogID)
	if err != nil {
		return err
	}
	t, err := s.open(s.request, identifiers(s.tree.child("name")))
	if err != nil {
		return err
	}
	if err := conformRows(t.meta.Schema.Fields, rows); err != nil {
		return err
	}
	s.store(t, rows)
	return nil
}
