package snowflake

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// listing remembers what SHOW has said during one Describe.
type listing struct {
	*conn
	// named holds each listing by its command, and spellings its names by their lower case.
	named     map[string]map[string]record
	spellings map[string]map[string][]string
}

func (c *conn) Describe(ctx context.Context, requests []warehouse.Request) ([]*warehouse.Table, error) {
	l := listing{conn: c, named: map[string]map[string]record{}, spellings: map[string]map[string][]string{}}
	tables, found := make([]*warehouse.Table, len(requests)), map[string]*warehouse.Table{}
	bySchema := map[string][]*warehouse.Table{}
	for i, request := range requests {
		table, err := l.find(ctx, request.Table.Within(c.home()))
		if warehouse.IsFatal(err) {
			return nil, err
		}
		key := c.dialect.QuotePath(table.Path)
		if table.Err = err; err == nil && table.Missing == "" {
			if found[key] == nil {
				schema := c.dialect.QuotePath(table.Path[:2])
				found[key], bySchema[schema] = table, append(bySchema[schema], table)
			}
			table = found[key]
		}
		tables[i] = table
	}
	for _, schema := range slices.Sorted(maps.Keys(bySchema)) {
		for _, read := range []func(context.Context, []*warehouse.Table) error{c.readColumns, c.readKeys, c.readPolicies, c.readVersions} {
			if err := read(ctx, bySchema[schema]); err != nil {
				return nil, err
			}
		}
	}
	return tables, nil
}

func (l listing) find(ctx context.Context, wanted contract.Table) (*warehouse.Table, error) {
	d := l.dialect
	table := &warehouse.Table{Path: d.Path(wanted)}
	if len(table.Path) < 3 {
		return table, fmt.Errorf("%s names no database or no schema, and the session has none; set them in the config", wanted)
	}
	schema, err := l.lookUp(ctx, wanted.Schema, "SCHEMAS IN DATABASE "+d.Quote(table.Path[0]))
	var object record
	if schema != nil {
		table.Path[1] = schema["name"]
		in := " IN SCHEMA " + d.QuotePath(table.Path[:2])
		object, err = l.lookUp(ctx, wanted.Name, "TABLES"+in, "VIEWS"+in)
	}
	if object != nil {
		table.Path[2] = object["name"]
		table.Kind, table.KindName = kindOf(object)
		if l.purpose.Versions && table.Kind == warehouse.OrdinaryTable {
			// The start of a version, which readPolicies and readVersions complete or withdraw.
			table.Version = fmt.Sprintln(object["created_on"], object["rows"], l.session.role)
		}
		return table, nil
	}
	// What a role can't see is simply absent, so the two causes can't be told apart.
	table.MayBeHidden = true
	table.Missing = fmt.Sprintf("there is no table or view %s that role %s can see; build it, or run contractd doctor for the grants", table.Path, l.session.role)
	return table, err
}

// lookUp returns the record that name means among listings, or nil.
func (l listing) lookUp(ctx context.Context, name contract.Name, listings ...string) (record, error) {
	var candidates []record
	for _, what := range listings {
		if l.named[what] == nil {
			named, err := l.showNamed(ctx, what)
			if err != nil && warehouse.CauseOf(err) != warehouse.Denied {
				return nil, err
			}
			l.named[what], l.spellings[what] = named, map[string][]string{}
			for stored := range named {
				l.spellings[what][strings.ToLower(stored)] = append(l.spellings[what][strings.ToLower(stored)], stored)
			}
		}
		for _, stored := range l.spellings[what][strings.ToLower(name.Text)] {
			if !slices.ContainsFunc(candidates, func(r record) bool { return r["name"] == stored }) {
				candidates = append(candidates, l.named[what][stored])
			}
		}
	}
	if i := warehouse.Resolve(candidates, func(r record) int { return l.dialect.Closeness(name, r["name"]) }); i >= 0 {
		return candidates[i], nil
	}
	return nil, nil
}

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
	case object.is("is_hybrid"):
		return warehouse.HybridTable, "hybrid table"
	case object.is("is_event"), object["is_dynamic"] == "", !slices.Contains([]string{"TABLE", "TRANSIENT", "TEMPORARY"}, object["kind"]):
		// is_dynamic is not a documented column, so without it nothing is taken for granted.
		return warehouse.OtherTable, "table of unknown kind"
	}
	return warehouse.OrdinaryTable, "table"
}

func (c *conn) readColumns(ctx context.Context, tables []*warehouse.Table) error {
	columns, err := c.showOfTables(ctx, "COLUMNS", "table_name", tables)
	for _, table := range tables {
		for _, r := range columns[table.Path[2]] {
			var t struct {
				Type                     string
				Precision, Scale, Length int
				Nullable                 *bool
			}
			table.Err = cmp.Or(table.Err, json.Unmarshal([]byte(r["data_type"]), &t))
			switch {
			case t.Type == "FIXED":
				t.Type = fmt.Sprintf("NUMBER(%d,%d)", t.Precision, t.Scale)
			case t.Type == "TEXT", t.Type == "BINARY":
				t.Type = fmt.Sprintf("%s(%d)", strings.Replace(t.Type, "TEXT", "VARCHAR", 1), t.Length)
			case strings.HasPrefix(t.Type, "TIME"):
				t.Type = fmt.Sprintf("%s(%d)", t.Type, t.Scale)
			}
			table.Columns = append(table.Columns, warehouse.Column{Name: r["column_name"], Type: c.dialect.ParseType(t.Type)})
			if t.Nullable != nil && !*t.Nullable && (table.Kind == warehouse.OrdinaryTable || table.Kind == warehouse.HybridTable) {
				table.Constraints = append(table.Constraints, warehouse.Constraint{Kind: contract.NotNull, Columns: []string{r["column_name"]}})
			}
		}
		if len(table.Columns) == 0 {
			table.Err = cmp.Or(table.Err, fmt.Errorf("the catalog lists no columns for %s; it may have just been replaced, or be an invalid view", table.Path))
		}
	}
	return err
}

func (c *conn) readKeys(ctx context.Context, all []*warehouse.Table) error {
	// Copies, since failing to list a table's keys only means that they are tested.
	var tables, originals []*warehouse.Table
	for _, table := range all {
		if objectType(table) == "TABLE" {
			tables, originals = append(tables, new(*table)), append(originals, table)
		}
	}
	for _, listing := range []struct {
		what, prefix, nameColumn string
		kind                     contract.Kind
	}{
		{"PRIMARY KEYS", "", "constraint_name", contract.Unique},
		{"UNIQUE KEYS", "", "constraint_name", contract.Unique},
		{"IMPORTED KEYS", "fk_", "fk_name", contract.ForeignKey},
	} {
		keys, err := c.showOfTables(ctx, listing.what, listing.prefix+"table_name", tables)
		if err != nil {
			return err
		}
		for _, table := range originals {
			parts := keys[table.Path[2]]
			sequence := func(r record) int { n, _ := strconv.Atoi(r["key_sequence"]); return n }
			slices.SortFunc(parts, func(a, b record) int {
				return cmp.Or(cmp.Compare(a[listing.nameColumn], b[listing.nameColumn]), sequence(a)-sequence(b))
			})
			for i, r := range parts {
				if i == 0 || r[listing.nameColumn] != parts[i-1][listing.nameColumn] {
					key := warehouse.Constraint{Kind: listing.kind, Name: r[listing.nameColumn], Primary: listing.what == "PRIMARY KEYS"}
					if table.Kind != warehouse.HybridTable {
						key.NotEnforcedReason, key.Trusted = "is stored, but Snowflake enforces keys only on hybrid tables", r.is("rely")
					}
					table.Constraints = append(table.Constraints, key)
				}
				key := &table.Constraints[len(table.Constraints)-1]
				if key.Columns = append(key.Columns, r[listing.prefix+"column_name"]); listing.kind == contract.ForeignKey {
					key.Parent = warehouse.Path{r["pk_database_name"], r["pk_schema_name"], r["pk_table_name"]}
					key.ParentColumns = append(key.ParentColumns, r["pk_column_name"])
				}
			}
		}
	}
	return nil
}

var (
	rowPolicy     = regexp.MustCompile(`(?i)\bWITH\s+ROW\s+ACCESS\s+POLICY\b`)
	tagged        = regexp.MustCompile(`(?i)\bTAG\s*\(`)
	maskingPolicy = regexp.MustCompile(`(?i)\bWITH\s+MASKING\s+POLICY\b`)
)

// readPolicies looks in each table's DDL. No SHOW command lists policies, and
// POLICY_REFERENCES needs a warehouse and hides those that the role doesn't own.
func (c *conn) readPolicies(ctx context.Context, tables []*warehouse.Table) error {
	return warehouse.EachTable(ctx, tables, c.limits.Concurrency, func(ctx context.Context, i int) error {
		table := tables[i]
		row, err := c.Query(ctx, fmt.Sprintf("SELECT GET_DDL('%s', %s)", objectType(table), literal(c.dialect.QuotePath(table.Path))))
		if warehouse.IsFatal(err) {
			return err
		}
		// Shared objects have no DDL to show, and can be tested all the same.
		ddl := fmt.Sprint(row.Values()...)
		// A tag can carry a policy.
		if err != nil || tagged.MatchString(ddl) {
			table.Version = ""
		} else if table.Version != "" {
			table.Version += ddl
		}
		if rowPolicy.MatchString(ddl) {
			table.Caveats = append(table.Caveats, warehouse.RowPolicy)
		}
		if maskingPolicy.MatchString(ddl) {
			table.Caveats = append(table.Caveats, warehouse.MaskingPolicy)
		}
		return nil
	})
}

// readVersions completes each version with the token that every commit to the table moves.
func (c *conn) readVersions(ctx context.Context, all []*warehouse.Table) error {
	const perStatement = 200
	for tables := range slices.Chunk(slices.DeleteFunc(slices.Clone(all), func(t *warehouse.Table) bool { return t.Version == "" }), perStatement) {
		calls := make([]string, len(tables))
		for i, table := range tables {
			calls[i] = fmt.Sprintf("CAST(SYSTEM$LAST_CHANGE_COMMIT_TIME(%s) AS VARCHAR) AS m%d", literal(c.dialect.QuotePath(table.Path)), i+1)
		}
		row, err := c.Query(ctx, "SELECT "+strings.Join(calls, ", "))
		if warehouse.IsFatal(err) {
			return err
		}
		for i, table := range tables {
			if tokens := row.Values(); err == nil && len(tokens) == len(tables) && tokens[i] != nil {
				table.Version += fmt.Sprint(tokens[i])
			} else {
				table.Version = ""
			}
		}
	}
	return nil
}
