package bigqueryrig

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	bq "google.golang.org/api/bigquery/v2"
)

const (
	defaultLocation = "US"
	partitionTime   = "_PARTITIONTIME"
	partitionDate   = "_PARTITIONDATE"
	// keptCatalogs bounds the server's memory: each catalog has its own copy of the built-in functions.
	keptCatalogs = 24
)

// warehouse holds the datasets and tables, and runs one statement at a time.
type warehouse struct {
	mu       sync.Mutex
	engine   *zetaSQL
	datasets map[string]*bq.Dataset
	tables   map[tableName]*storedTable
	catalogs map[string]int64 // by the handles of their tables
	versions int
}

type storedTable struct {
	name     tableName
	meta     *bq.Table
	rows     [][]node // a cell for each of columns()
	policies []rowPolicy
	// handle is the table's name in ZetaSQL, whose catalogs ignore case and hold rows only for
	// one-part names. It changes with every write, so no stale catalog is used.
	handle string
}

// request is a statement with the settings of its job.
type request struct {
	sql                string
	project            string
	location           string // if empty, set from the first dataset used
	defaultDataset     *bq.DatasetReference
	account            string
	may                rights
	maximumBytesBilled int64
	dryRun             bool
	isCached           func(key string) bool // nil outside a job
}

type result struct {
	statementType               string
	schema                      *bq.TableSchema
	rows                        [][]node
	affected                    int64
	referenced                  []tableName
	bytesProcessed, bytesBilled int64
	cacheKey                    string
	cacheHit                    bool
	rowSecurity                 bool
	masked                      bool
}

func newWarehouse(engine *zetaSQL) *warehouse {
	return &warehouse{
		engine:   engine,
		datasets: map[string]*bq.Dataset{},
		tables:   map[tableName]*storedTable{},
		catalogs: map[string]int64{},
	}
}

func (w *warehouse) execute(req *request) (*result, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	tree, err := w.engine.parse(req.sql)
	if err != nil {
		return nil, err
	}
	s := &statement{warehouse: w, request: req, tree: tree, used: map[string]*storedTable{}}
	switch tree.kind() {
	case "ASTQueryStatement":
		err = s.query()
	case "ASTInsertStatement":
		err = s.insert()
	case "ASTDeleteStatement":
		err = s.change("DELETE")
	case "ASTUpdateStatement":
		err = s.change("UPDATE")
	case "ASTCreateSchemaStatement":
		err = s.createSchema()
	case "ASTCreateTableStatement":
		err = s.createTable()
	case "ASTCreateViewStatement":
		err = s.createView()
	case "ASTCreateRowAccessPolicyStatement":
		err = s.createRowPolicy()
	case "ASTDropStatement":
		err = s.drop()
	default:
		err = unsupported(strings.TrimPrefix(tree.kind(), "AST"))
	}
	return &s.result, err
}

func (w *warehouse) dataset(name tableName) (*bq.Dataset, error) {
	if dataset := w.datasets[name.datasetID()]; dataset != nil {
		return dataset, nil
	}
	return nil, notFound("Dataset %s", name.datasetID())
}

func (w *warehouse) table(name tableName) (*storedTable, error) {
	if _, err := w.dataset(name); err != nil {
		return nil, err
	}
	if name.isWildcard() {
		return w.wildcard(name)
	}
	t := w.tables[name]
	if t == nil || t.expired() {
		return nil, notFound("Table %s", name)
	}
	return t, nil
}

func (w *warehouse) edit(project, path string, change func(*storedTable)) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	name, err := (&request{project: project}).tableName([]string{path})
	if err != nil {
		return err
	}
	t, err := w.table(name)
	if err != nil {
		return err
	}
	change(t)
	w.renew(t)
	return nil
}

func (w *warehouse) renew(t *storedTable) {
	w.versions++
	t.handle = fmt.Sprintf("%s.%s#%d", t.name.dataset, t.name.table, w.versions)
}

// store replaces a table's rows.
func (w *warehouse) store(t *storedTable, rows [][]node) {
	t.rows = rows
	t.meta.NumRows = uint64(len(rows))
	t.meta.NumBytes = 0
	for i := range t.meta.Schema.Fields {
		t.meta.NumBytes += t.columnBytes(i)
	}
	// Two writes within a millisecond must still look like two.
	t.meta.LastModifiedTime = max(uint64(time.Now().UnixMilli()), t.meta.LastModifiedTime+1)
	w.tables[t.name] = t
	w.renew(t)
}

// catalog returns the id of a catalog of these tables. Building one costs more than a small query.
func (w *warehouse) catalog(tables map[string]*storedTable) (int64, error) {
	key := strings.Join(slices.Sorted(maps.Keys(tables)), "\n")
	if id, ok := w.catalogs[key]; ok {
		return id, nil
	}
	if len(w.catalogs) >= keptCatalogs {
		for old, id := range w.catalogs {
			delete(w.catalogs, old)
			if _, err := w.engine.call("UnregisterCatalog", object{"registered_id": id}); err != nil {
				return 0, err
			}
		}
	}
	var definitions []any
	content := map[string]object{}
	for handle, t := range tables {
		var columns, rows []any
		for i, field := range t.columns() {
			columns = append(columns, object{
				"name":             field.Name,
				"type":             zetaType(field),
				"is_pseudo_column": i >= len(t.meta.Schema.Fields),
			})
		}
		for _, row := range t.rows {
			rows = append(rows, object{"cell": anys(row)})
		}
		definitions = append(definitions, object{"name": handle, "column": columns})
		content[handle] = object{"table_data": object{"row": rows}}
	}

	catalog := object{
		"name":       "bigquery",
		"table":      definitions,
		"named_type": integerAliases(),
		"builtin_function_options": object{
			"language_options":     w.engine.language,
			"exclude_function_ids": foreignFunctions(),
		},
	}
	reply, err := w.engine.call("RegisterCatalog", object{"table_content": content, "simple_catalog": catalog})
	if err != nil {
		return 0, err
	}
	w.catalogs[key] = reply.number("registered_id")
	return w.catalogs[key], nil
}

func (t *storedTable) expired() bool {
	return t.meta.ExpirationTime != 0 && t.meta.ExpirationTime <= time.Now().UnixMilli()
}

// columns are the schema's fields followed by any pseudo-columns.
func (t *storedTable) columns() []*bq.TableFieldSchema {
	columns := slices.Clone(t.meta.Schema.Fields)
	if by := t.meta.TimePartitioning; by != nil && by.Field == "" {
		columns = append(columns, &bq.TableFieldSchema{Name: partitionTime, Type: "TIMESTAMP"})
		if by.Type == "DAY" {
			columns = append(columns, &bq.TableFieldSchema{Name: partitionDate, Type: "DATE"})
		}
	}
	if t.name.isWildcard() {
		columns = append(columns, &bq.TableFieldSchema{Name: tableSuffix, Type: "STRING"})
	}
	return columns
}

// hive returns an external table's Hive partitioning, or nil.
func (t *storedTable) hive() *bq.HivePartitioningOptions {
	if t.meta.ExternalDataConfiguration == nil {
		return nil
	}
	return t.meta.ExternalDataConfiguration.HivePartitioningOptions
}

func (t *storedTable) requiresFilter() bool {
	return t.meta.RequirePartitionFilter || (t.hive() != nil && t.hive().RequirePartitionFilter)
}

// partitionColumns names the columns on which a filter can eliminate partitions.
func (t *storedTable) partitionColumns() []string {
	switch byTime := t.meta.TimePartitioning; {
	case t.hive() != nil:
		return t.hive().Fields
	case t.meta.RangePartitioning != nil:
		return []string{t.meta.RangePartitioning.Field}
	case byTime == nil:
		return nil
	case byTime.Field == "":
		return []string{"_PARTITION_LOAD_TIME", partitionDate, partitionTime}
	default:
		return []string{byTime.Field}
	}
}

// columnBytes is a column's logical size. Pseudo-columns are free.
func (t *storedTable) columnBytes(index int) (size int64) {
	if index >= len(t.meta.Schema.Fields) {
		return 0
	}
	for _, row := range t.rows {
		size += logicalSize(row[index])
	}
	return size
}
