package snowflake

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/warehouse"
)

const (
	// maxDDLsPerStatement is how many objects' own DDL one statement asks for.
	maxDDLsPerStatement = 100
	// notOnSharedDatabase is Snowflake's error number for GET_DDL in a database that was imported from a share.
	notOnSharedDatabase = 1131
)

// object is a table or view that was asked for, or that lies beneath such a view.
type object struct {
	table    *warehouse.Table
	isWanted bool
	// definition is nil if this login can't read it.
	definition *definition
	// mayInheritTag means that the schema or database has a tag, or that this is unknown.
	mayInheritTag bool
	// hasOldTags means that mayInheritTag was learnt in an earlier run.
	hasOldTags bool
}

// objects is keyed by quoted path.
type objects map[string]*object

// databaseDDL is what one GET_DDL of a whole database gave.
type databaseDDL struct {
	// statements is keyed by quoted path. It has all that the login can see, if tags.isRead.
	statements map[string][]string
	tags       inheritedTags
	isShared   bool
	isDenied   bool
}

// readDefinitions reads the DDL of some tables and views, and of all that lies beneath the views.
func (d describer) readDefinitions(ctx context.Context, tables []*warehouse.Table) (objects, error) {
	all := objects{}
	// pending is keyed by database.
	pending := map[string][]*object{}
	add := func(o *object) {
		key := d.dialect.QuotePath(o.table.Path)
		if all[key] == nil {
			all[key] = o
			pending[o.table.Path[0]] = append(pending[o.table.Path[0]], o)
		}
	}
	for _, table := range tables {
		add(&object{table: table, isWanted: true})
	}

	for len(pending) > 0 {
		database := slices.Min(slices.Collect(maps.Keys(pending)))
		some := pending[database]
		delete(pending, database)
		if err := d.defineIn(ctx, database, some, all); err != nil {
			return nil, err
		}

		for _, o := range some {
			if o.definition == nil {
				continue
			}
			for _, source := range o.definition.sources(o.table.Path) {
				add(&object{table: &warehouse.Table{Path: source}})
			}
		}
	}
	return all, nil
}

// defineIn fills in objects that are all in one database.
func (d describer) defineIn(ctx context.Context, database string, some []*object, all objects) error {
	ddl, isOld, err := d.databaseDDL(ctx, database, len(some))
	if err != nil {
		return err
	}

	var undefined []*warehouse.Table
	for _, o := range some {
		o.mayInheritTag = ddl.tags.mayReach(o.table.Path)
		o.hasOldTags = isOld

		statements := ddl.statements[d.dialect.QuotePath(o.table.Path)]
		if len(statements) == 1 {
			if parsed := parseDefinition(d.dialect, statements[0]); parsed != nil && parsed.isWhole {
				o.definition = parsed
				continue
			}
		}
		// It is common for a role to have a grant on a view, and none on what lies beneath.
		isAbsent := ddl.statements != nil && len(statements) == 0
		isHidden := !o.isWanted && (isAbsent || ddl.isDenied)
		if !isHidden && !ddl.isShared {
			undefined = append(undefined, o.table)
		}
	}

	return d.inBatches(ctx, undefined, maxDDLsPerStatement, func(ctx context.Context, batch []*warehouse.Table) error {
		return d.readOwnDDL(ctx, batch, all)
	})
}

// databaseDDL returns the DDL of a database, which is the only place where tags on the database show without
// a warehouse. That is much to read for a few objects, so they get just the tags of an earlier run, if there are any.
func (d describer) databaseDDL(
	ctx context.Context, database string, objectCount int,
) (ddl *databaseDDL, isOld bool, err error) {
	if known, found := d.memory.databases.get(database); found {
		return known, false, nil
	}
	if tags, found := d.memory.tags.get(database); found && objectCount <= maxDDLsPerStatement {
		return &databaseDDL{tags: tags}, true, nil
	}

	ddl, err = d.readDatabaseDDL(ctx, database)
	if warehouse.IsFatal(err) {
		return nil, false, err
	}
	d.memory.databases.put(database, ddl)
	// After a time-out the next run would only wait as long again. A refusal is cheap, and a grant may soon end it.
	if ddl.tags.isRead || warehouse.IsTimeout(err) {
		d.memory.tags.put(database, ddl.tags)
	}
	return ddl, false, nil
}

// readDatabaseDDL returns a result even with an error. It leaves alone a database whose DDL could take many minutes.
func (d describer) readDatabaseDDL(ctx context.Context, database string) (*databaseDDL, error) {
	name := d.dialect.Quote(database)
	listed, err := d.show(ctx, firstPage("TERSE OBJECTS IN DATABASE "+name))
	if err != nil || len(listed) >= maxShowRows {
		return &databaseDDL{isDenied: warehouse.CauseOf(err) == warehouse.Denied}, err
	}

	r, err := d.readMetadata(ctx, fmt.Sprintf("SELECT GET_DDL('DATABASE', %s, TRUE)", literal(name)))
	if err != nil {
		return &databaseDDL{isShared: r.errorNumber == notOnSharedDatabase}, err
	}
	statements, tags := splitDDL(d.dialect, strings.Join(r.cells, "\n"))
	return &databaseDDL{statements: statements, tags: tags}, nil
}

// readOwnDDL leaves an object undefined if Snowflake refuses, as it does for another role's secure view.
func (d describer) readOwnDDL(ctx context.Context, batch []*warehouse.Table, all objects) error {
	calls := make([]string, len(batch))
	for i, table := range batch {
		// TABLE stands for views too.
		calls[i] = fmt.Sprintf("GET_DDL('TABLE', %s, TRUE) AS d%d", literal(d.dialect.QuotePath(table.Path)), i+1)
	}

	r, err := d.readMetadata(ctx, "SELECT "+strings.Join(calls, ", "))
	if r.lacksWarehouse() || (len(batch) == 1 && isRefusal(err)) {
		return nil
	}
	if err != nil || len(r.cells) != len(batch) {
		return err
	}
	for i, table := range batch {
		all[d.dialect.QuotePath(table.Path)].definition = parseDefinition(d.dialect, r.cells[i])
	}
	return nil
}
