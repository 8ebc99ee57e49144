package bigqueryrig

import (
	"cmp"
	"slices"
	"strings"

	bq "google.golang.org/api/bigquery/v2"
)

const maxViewDepth = 16

type tableName struct{ project, dataset, table string }

func (n tableName) String() string    { return n.datasetID() + "." + n.table }
func (n tableName) datasetID() string { return n.project + ":" + n.dataset }

func (n tableName) reference() *bq.TableReference {
	return &bq.TableReference{ProjectId: n.project, DatasetId: n.dataset, TableId: n.table}
}

// identifiers returns the parts of a parsed path, unquoted.
func identifiers(path node) []string {
	var parts []string
	for _, name := range path.list("names") {
		parts = append(parts, name.text("id_string"))
	}
	return parts
}

// tableName completes a path. A dot separates parts whether or not it is inside backticks.
func (req *request) tableName(path []string) (tableName, error) {
	written := strings.Join(path, ".")
	switch parts := strings.Split(written, "."); {
	case slices.Contains(parts, "INFORMATION_SCHEMA"):
		return tableName{}, unsupported("INFORMATION_SCHEMA")
	case len(parts) == 3:
		return tableName{parts[0], parts[1], parts[2]}, nil
	case len(parts) == 2:
		return tableName{req.project, parts[0], parts[1]}, nil
	case len(parts) > 3:
		return tableName{}, invalid("Invalid project ID '%s'.", strings.Join(parts[:len(parts)-2], "."))
	case req.defaultDataset != nil:
		return tableName{cmp.Or(req.defaultDataset.ProjectId, req.project), req.defaultDataset.DatasetId, written}, nil
	}
	return tableName{}, invalid("Table %q must be qualified with a dataset (e.g. dataset.table).", written)
}

// locate ties the job to a dataset's location, or fails if the job runs elsewhere.
func (s *statement) locate(name tableName) error {
	dataset, err := s.dataset(name)
	if err == nil && s.location == "" {
		s.location = dataset.Location
	}
	if err != nil || !strings.EqualFold(s.location, dataset.Location) {
		location := cmp.Or(s.location, defaultLocation)
		return notFound("Dataset %s was not found in location %s", name.datasetID(), location)
	}
	return nil
}

// open finds a table that the statement reads.
func (s *statement) open(in *request, path []string) (*storedTable, error) {
	name, err := in.tableName(path)
	if err != nil {
		return nil, err
	}
	if !s.may.onDataset("bigquery.tables.getData", name) {
		return nil, denied("Table %[1]s: User does not have permission to query table %[1]s, "+
			"or perhaps it does not exist. Permission bigquery.tables.getData denied.", name)
	}
	if err := s.locate(name); err != nil {
		return nil, err
	}
	t, err := s.table(name)
	if err != nil {
		return nil, notFound("Table %s was not found in location %s", name, s.location)
	}
	if t.meta.View != nil {
		return t, nil
	}
	if s.tree.kind() == "ASTQueryStatement" {
		t, err = s.asSeen(t)
		if err != nil {
			return nil, err
		}
	}
	s.used[t.handle] = t
	return t, nil
}

// bind returns the SQL with a handle in place of each table's name and a subquery in place of each
// view's. Nothing else in it changes.
func (s *statement) bind(in *request, tree node, depth int) (string, error) {
	if depth > maxViewDepth {
		return "", invalidQuery("Too many levels of nested views.")
	}
	// A path in FROM may also be a WITH query or an array, and ZetaSQL knows which.
	arguments := object{"sql_statement": in.sql, "options": s.engine.language}
	reply, err := s.engine.call("ExtractTableNamesFromStatement", arguments)
	if err != nil {
		return "", err
	}
	isTable := func(path node) bool {
		return slices.ContainsFunc(reply.list("table_name"), func(name node) bool {
			return slices.Equal(scalars[string](name, "table_name_segment"), identifiers(path))
		})
	}
	type mention struct {
		path       node
		needsAlias bool
	}
	var mentions []mention
	tree.walk(func(n node) bool {
		switch n.kind() {
		case "ASTTablePathExpression":
			if isTable(n.child("path_expr")) {
				mentions = append(mentions, mention{n.child("path_expr"), !n.has("alias")})
			}
		case "ASTForeignKeyReference":
			mentions = append(mentions, mention{n.child("table_name"), false})
		case "ASTInsertStatement":
			mentions = append(mentions, mention{n.child("target_path"), false})
		case "ASTDeleteStatement", "ASTUpdateStatement":
			mentions = append(mentions, mention{n.child("target_path"), !n.has("alias")})
		}
		return true
	})
	slices.SortFunc(mentions, func(a, b mention) int {
		first, _ := a.path.span()
		second, _ := b.path.span()
		return first - second
	})

	var bound strings.Builder
	copied := 0
	for _, m := range mentions {
		path := identifiers(m.path)
		source, err := s.source(in, path, depth)
		if err != nil {
			return "", err
		}
		start, end := m.path.span()
		bound.WriteString(in.sql[copied:start] + source)
		if m.needsAlias {
			bound.WriteString(" AS " + quote(path[len(path)-1]))
		}
		copied = end
	}
	return bound.String() + in.sql[copied:], nil
}

// source is the SQL that stands for a table or view.
func (s *statement) source(in *request, path []string, depth int) (string, error) {
	t, err := s.open(in, path)
	if err != nil {
		return "", err
	}
	if t.meta.View == nil {
		return quote(t.handle), nil
	}
	tree, err := s.engine.parse(t.meta.View.Query)
	if err != nil {
		return "", err
	}
	sql, err := s.bind(&request{sql: t.meta.View.Query, project: t.name.project}, tree, depth+1)
	return "(" + sql + ")", err
}

func quote(identifier string) string {
	return "`" + strings.NewReplacer(`\`, `\\`, "`", "\\`").Replace(identifier) + "`"
}
