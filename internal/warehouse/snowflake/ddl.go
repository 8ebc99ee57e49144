package snowflake

import (
	"regexp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
	"github.com/contractd/contractd/internal/warehouse/sqltext"
)

// This file reads the text that GET_DDL returns.

const (
	namePattern = `(?:"(?:[^"]|"")+"|[\w$]+)`
	pathPattern = `(` + namePattern + `(?:\.` + namePattern + `){0,2})`
)

var (
	statementStart = regexp.MustCompile(`(?im)^(?:create|alter)\s`)
	// objectHeader captures the kind and the path, which may follow words such as "secure materialized".
	objectHeader = regexp.MustCompile(
		`(?i)^(?:create|alter)\s+(?:\w+\s+){0,5}?(table|view|schema|database)\s+` + pathPattern)
	tagClause = regexp.MustCompile(`(?i)\bset\s+tag\b|\btag\s*\(`)
	// plainType matches the types that DDL and SHOW COLUMNS are known to spell alike.
	plainType = regexp.MustCompile(`^(NUMBER\(\d+,\d+\)|(VARCHAR|BINARY|TIME|TIMESTAMP_(N?TZ|LTZ))\(\d+\)|` +
		`REAL|BOOLEAN|DATE|VARIANT|OBJECT|ARRAY|GEOGRAPHY|GEOMETRY)$`)
)

// inheritedTags says which of a database's objects inherit a tag, and so perhaps a policy.
type inheritedTags struct {
	// isRead is false if the database's DDL could not be read. Any object may then have a tag.
	isRead     bool
	onDatabase bool
	onSchemas  []string
}

func (t inheritedTags) mayReach(table warehouse.Path) bool {
	return !t.isRead || t.onDatabase || slices.Contains(t.onSchemas, table[1])
}

// splitDDL returns the statements about each of a database's tables and views, by quoted path, and the tags above them.
//
// It cuts at each line that starts like a statement, which a line of a comment or of a task's body can do too.
// An object is then left with several statements or with half of one, and its own DDL has to be asked for.
func splitDDL(dialect *warehouse.Dialect, ddl string) (map[string][]string, inheritedTags) {
	statements := map[string][]string{}
	var tags inheritedTags
	starts := statementStart.FindAllStringIndex(ddl, -1)
	for i, start := range starts {
		end := len(ddl)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		text := ddl[start[0]:end]
		kind, path, rest := cutHeader(dialect, text)

		switch kind {
		case "database":
			tags.isRead = true
			tags.onDatabase = tags.onDatabase || tagClause.MatchString(rest)
		case "schema":
			if tagClause.MatchString(rest) {
				tags.onSchemas = append(tags.onSchemas, path[len(path)-1])
			}
		case "table", "view":
			key := dialect.QuotePath(path)
			statements[key] = append(statements[key], text)
		}
	}
	return statements, tags
}

// cutHeader returns what a statement is about, and the text after the name. The kind is "" for other objects.
func cutHeader(dialect *warehouse.Dialect, statement string) (kind string, path warehouse.Path, rest string) {
	header := objectHeader.FindStringSubmatch(statement)
	if header == nil {
		return "", nil, ""
	}
	tokens, err := dialect.Tokens(header[2])
	if err != nil || !tokens[0].IsName() {
		return "", nil, ""
	}
	return strings.ToLower(header[1]), leadingPath(tokens), statement[len(header[0]):]
}

// leadingPath returns the stored spelling of the dotted name that tokens start with. DB..T means DB.PUBLIC.T.
func leadingPath(tokens []sqltext.Token) warehouse.Path {
	path := warehouse.Path{storedName(tokens[0])}
	for i := 1; i+1 < len(tokens) && tokens[i].Is("."); i += 2 {
		if tokens[i+1].Is(".") {
			path = append(path, "PUBLIC")
			i--
			continue
		}
		path = append(path, storedName(tokens[i+1]))
	}
	return path
}

func storedName(token sqltext.Token) string {
	return fold(contract.Name{Text: token.Name(), Quoted: token.Kind == sqltext.QuotedName})
}

// definition is the DDL of one table or view.
type definition struct {
	text string
	// isWhole means that the text ends as a statement does.
	isWhole bool
	// clauses is all that follows the name, except a view's query.
	clauses []sqltext.Token
	// elements are the columns and constraints in the list that follows the name.
	elements [][]sqltext.Token
	// query is nil for a table. A dynamic table's query runs as its owner, so it is of no interest.
	query []sqltext.Token
}

// parseDefinition returns nil if the text is not understood.
func parseDefinition(dialect *warehouse.Dialect, text string) *definition {
	text = strings.TrimSpace(text)
	kind, _, rest := cutHeader(dialect, text)
	tokens, err := dialect.Tokens(rest)
	if err != nil || len(tokens) == 0 {
		return nil
	}

	d := &definition{text: text, isWhole: tokens[len(tokens)-1].Is(";"), clauses: tokens}
	d.elements = elementsOf(tokens)
	if kind == "view" {
		d.clauses = splitAt("as", tokens)[0]
		d.query = tokens[len(d.clauses):]
	}
	return d
}

// elementsOf finds the list of columns, which a clustering key comes before.
func elementsOf(tokens []sqltext.Token) [][]sqltext.Token {
	if startsWith(tokens, "cluster", "by") {
		key := slices.IndexFunc(tokens, func(token sqltext.Token) bool { return token.Is("(") })
		tokens = tokens[sqltext.Closing(tokens, max(key, 0))+1:]
	}
	end := sqltext.Closing(tokens, 0)
	if !startsWith(tokens, "(") || end < 0 {
		return nil
	}
	return splitAt(",", tokens[1:end])
}

// splitAt cuts tokens at each separator that is not inside parentheses.
func splitAt(separator string, tokens []sqltext.Token) (parts [][]sqltext.Token) {
	start := 0
	for i := 0; i < len(tokens); i++ {
		if tokens[i].Is("(") {
			i = max(i, sqltext.Closing(tokens, i))
		} else if tokens[i].Is(separator) {
			parts = append(parts, tokens[start:i])
			start = i + 1
		}
	}
	return append(parts, tokens[start:])
}

func startsWith(tokens []sqltext.Token, words ...string) bool {
	return len(tokens) >= len(words) && slices.EqualFunc(tokens[:len(words)], words, sqltext.Token.Is)
}

// hasPhrase looks for keywords in a row. Words in a string, a comment or a dotted name don't count.
func hasPhrase(tokens []sqltext.Token, words ...string) bool {
	for i := range tokens {
		if startsWith(tokens[i:], words...) && (i == 0 || !tokens[i-1].Is(".")) {
			return true
		}
	}
	return false
}

func (d *definition) hasTag() bool {
	return hasPhrase(d.clauses, "tag", "(") || hasPhrase(d.clauses, "set", "tag")
}

func (d *definition) hasPolicy(kinds ...string) bool {
	return slices.ContainsFunc(kinds, func(kind string) bool { return hasPhrase(d.clauses, kind, "policy") })
}

// maskedColumns returns the columns whose own definition names a masking policy. If there are any, it adds the virtual
// columns, which may be computed from them.
func (d *definition) maskedColumns() []string {
	var masked, virtual []string
	for _, element := range d.elements {
		if hasPhrase(element, "masking", "policy") {
			masked = append(masked, storedName(element[0]))
		} else if hasPhrase(element, "as", "(") {
			virtual = append(virtual, storedName(element[0]))
		}
	}
	if masked == nil {
		return nil
	}
	return append(masked, virtual...)
}

// columns returns a table's columns as SHOW COLUMNS would list them, or nil if any of them is out of the ordinary.
func (d *definition) columns() (columns []listedColumn) {
	for _, element := range d.elements {
		// A column can be called CONSTRAINT or PRIMARY, so one word doesn't tell.
		isConstraint := hasPhrase(element, "primary", "key", "(") || hasPhrase(element, "foreign", "key", "(") ||
			hasPhrase(element, "unique", "(") || startsWith(element, "check") ||
			(startsWith(element, "constraint") && hasPhrase(element, "check", "("))
		if isConstraint {
			continue
		}
		if len(element) < 2 || !element[0].IsName() {
			return nil
		}

		typeEnd := 2
		if startsWith(element[typeEnd:], "(") {
			typeEnd = sqltext.Closing(element, typeEnd) + 1
		}
		var written strings.Builder
		for _, token := range element[1:typeEnd] {
			written.WriteString(token.Text)
		}
		spelling := strings.Replace(written.String(), "FLOAT", "REAL", 1)
		if !plainType.MatchString(spelling) {
			return nil
		}

		notNull := startsWith(element[typeEnd:], "not", "null")
		columns = append(columns, listedColumn{name: storedName(element[0]), spelling: spelling, notNull: notNull})
	}
	return columns
}

// sources returns the tables and views that a view's query names. Snowflake looks for them in the view's own schema.
func (d *definition) sources(view warehouse.Path) (paths []warehouse.Path) {
	if d.query == nil {
		return nil
	}
	for _, i := range sqltext.TableNames(d.query[1:], storedName) {
		path := leadingPath(d.query[1+i:])
		paths = append(paths, slices.Concat(view[:max(0, len(view)-len(path))], path))
	}
	return paths
}

// hasHiddenSources reports whether a view reads rows through a function, which may read any table.
func (d *definition) hasHiddenSources() bool {
	for i := range d.query {
		rest := d.query[i:]
		callsFunction := startsWith(rest, "table", "(") && !startsWith(rest, "table", "(", "flatten") &&
			!startsWith(rest, "table", "(", "generator")
		if callsFunction || startsWith(rest, "identifier", "(") {
			return true
		}
	}
	return false
}

// mayRead reports whether a view's query can read any of the columns of one of its sources.
func (d *definition) mayRead(columns []string) bool {
	for i, token := range d.query {
		isCountOfRows := i >= 2 && startsWith(d.query[i-2:], "count", "(", "*")
		readsUnnamed := (token.Is("*") && !isCountOfRows) || token.Is("$") || token.Is("natural")
		mayBeColumn := token.IsName() && (i == 0 || !d.query[i-1].Is("as"))
		isNamed := func(column string) bool { return mayBeColumn && strings.EqualFold(column, token.Name()) }
		if readsUnnamed || slices.ContainsFunc(columns, isNamed) {
			return true
		}
	}
	return false
}
