package snowflake

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// describer is one Describe.
type describer struct {
	*conn
	reader *warehouse.CatalogReader
}

func (c *conn) Describe(ctx context.Context, requests []warehouse.Request) ([]*warehouse.Table, error) {
	d := describer{conn: c, reader: warehouse.NewCatalogReader(c.purpose, c.limits)}
	wanted := make([]contract.Table, len(requests))
	for i, request := range requests {
		wanted[i] = request.Table.WithDefaults(c.defaultLocation())
	}

	finder := newTableFinder(d, wanted)
	tables := make([]*warehouse.Table, len(requests))
	byPath := map[string]*warehouse.Table{}
	bySchema := map[string][]*warehouse.Table{}
	for i := range wanted {
		table, err := finder.find(ctx, wanted[i])
		if warehouse.IsFatal(err) {
			return nil, err
		}
		if err != nil || table.MissingReason != "" {
			table.Err = err
			tables[i] = table
			continue
		}

		// Requests for the same table share one description.
		path := c.dialect.QuotePath(table.Path)
		if byPath[path] == nil {
			byPath[path] = table
			schema := c.dialect.QuotePath(table.Path[:2])
			bySchema[schema] = append(bySchema[schema], table)
		}
		tables[i] = byPath[path]
	}

	for _, schema := range slices.Sorted(maps.Keys(bySchema)) {
		if err := d.readDetails(ctx, bySchema[schema]); err != nil {
			return nil, err
		}
	}
	return tables, nil
}

func (d describer) query(ctx context.Context, sql string) (warehouse.Answer, error) {
	return warehouse.ReadCatalog(ctx, d.reader, func(ctx context.Context) (warehouse.Answer, error) {
		return d.Query(ctx, sql, warehouse.UTCSession)
	})
}

// readDetails fills in tables that are all in one schema.
func (d describer) readDetails(ctx context.Context, tables []*warehouse.Table) error {
	if err := d.readColumns(ctx, tables); err != nil {
		return err
	}
	if err := d.readKeys(ctx, tables); err != nil {
		return err
	}
	if err := d.readPolicies(ctx, tables); err != nil {
		return err
	}
	return d.readVersions(ctx, tables)
}

// dataType is the JSON in the data_type column of SHOW COLUMNS.
type dataType struct {
	Type      string
	Precision int
	Scale     int
	Length    int
	Nullable  *bool
}

// spelling writes the type as SQL.
func (t dataType) spelling() string {
	switch {
	case t.Type == "FIXED":
		return fmt.Sprintf("NUMBER(%d,%d)", t.Precision, t.Scale)
	case t.Type == "TEXT":
		return fmt.Sprintf("VARCHAR(%d)", t.Length)
	case t.Type == "BINARY":
		return fmt.Sprintf("BINARY(%d)", t.Length)
	case strings.HasPrefix(t.Type, "TIME"):
		return fmt.Sprintf("%s(%d)", t.Type, t.Scale)
	}
	return t.Type
}

func (d describer) readColumns(ctx context.Context, tables []*warehouse.Table) error {
	columns, err := d.showOfTables(ctx, "COLUMNS", "table_name", tables)
	for _, table := range tables {
		for _, column := range columns[table.Path[2]] {
			d.addColumn(table, column)
		}
		if len(table.Columns) == 0 && table.Err == nil {
			table.Err = fmt.Errorf("the catalog lists no columns for %s; "+
				"it may have just been replaced, or be an invalid view", table.Path)
		}
	}
	return err
}

func (c *conn) addColumn(table *warehouse.Table, column record) {
	var t dataType
	err := json.Unmarshal([]byte(column["data_type"]), &t)
	table.Err = cmp.Or(table.Err, err)

	name := column["column_name"]
	table.Columns = append(table.Columns, warehouse.Column{Name: name, Type: c.dialect.ParseType(t.spelling())})

	isNotNull := t.Nullable != nil && !*t.Nullable
	isEnforced := table.Kind == warehouse.OrdinaryTable || table.Kind == warehouse.HybridTable
	if isNotNull && isEnforced {
		constraint := warehouse.Constraint{Kind: contract.NotNull, Columns: []string{name}}
		table.Constraints = append(table.Constraints, constraint)
	}
}

var (
	rowPolicy     = regexp.MustCompile(`(?i)\bWITH\s+ROW\s+ACCESS\s+POLICY\b`)
	tagClause     = regexp.MustCompile(`(?i)\bTAG\s*\(`)
	maskingPolicy = regexp.MustCompile(`(?i)\bWITH\s+MASKING\s+POLICY\b`)
)

// readPolicies looks in each table's DDL. No SHOW command lists policies, and
// POLICY_REFERENCES needs a warehouse and hides those that the role doesn't own.
func (d describer) readPolicies(ctx context.Context, tables []*warehouse.Table) error {
	return d.reader.EachTable(ctx, tables, func(ctx context.Context, i int) error {
		table := tables[i]
		name := literal(d.dialect.QuotePath(table.Path))
		answer, err := d.query(ctx, fmt.Sprintf("SELECT GET_DDL('%s', %s)", objectType(table), name))
		if warehouse.IsFatal(err) || warehouse.CauseOf(err) == warehouse.Limited {
			return err
		}

		// Shared objects have no DDL to show, and can be tested all the same.
		ddl := fmt.Sprint(answer.Values()...)
		// A tag can carry a policy.
		if err != nil || tagClause.MatchString(ddl) {
			table.Version = ""
		} else if table.Version != "" {
			table.Version += ddl
		}

		if rowPolicy.MatchString(ddl) {
			table.AddPolicy(warehouse.Policy{Kind: warehouse.HidesRows, Remedy: exemptRole})
		}
		if maskingPolicy.MatchString(ddl) {
			table.AddPolicy(warehouse.Policy{Kind: warehouse.MasksValues, Remedy: exemptRole})
		}
		return nil
	})
}

// readVersions completes each version with a token that changes on every commit to the table.
func (d describer) readVersions(ctx context.Context, tables []*warehouse.Table) error {
	const maxTablesPerStatement = 200
	for _, table := range tables {
		if table.Err != nil {
			table.Version = ""
		}
	}
	versioned := slices.DeleteFunc(slices.Clone(tables), func(t *warehouse.Table) bool { return t.Version == "" })
	for batch := range slices.Chunk(versioned, maxTablesPerStatement) {
		answer, err := d.query(ctx, d.commitTokensSQL(batch))
		if warehouse.IsFatal(err) {
			return err
		}

		tokens := answer.Values()
		isComplete := err == nil && len(tokens) == len(batch)
		for i, table := range batch {
			if isComplete && tokens[i] != nil {
				table.Version += fmt.Sprint(tokens[i])
			} else {
				table.Version = ""
			}
		}
	}
	return nil
}

func (c *conn) commitTokensSQL(tables []*warehouse.Table) string {
	calls := make([]string, len(tables))
	for i, table := range tables {
		name := literal(c.dialect.QuotePath(table.Path))
		calls[i] = fmt.Sprintf("CAST(SYSTEM$LAST_CHANGE_COMMIT_TIME(%s) AS VARCHAR) AS m%d", name, i+1)
	}
	return "SELECT " + strings.Join(calls, ", ")
}

const exemptRole = "make the policy's body let this login's role see everything"
