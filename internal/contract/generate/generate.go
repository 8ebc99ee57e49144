// Package generate writes contracts from live tables.
package generate

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/runner"
	"github.com/contractd/contractd/internal/warehouse"
)

// Draft is some tables as the catalog has them.
type Draft struct {
	dialect *warehouse.Dialect
	tables  []*table
}

type table struct {
	*warehouse.Table
	// name is the contract's: a plain word that no other in the draft has.
	name string
	// hints are by column.
	hints map[string]hints
}

// Read describes tables. One with no name stands for every table and view in its schema.
func Read(ctx context.Context, w *runner.Warehouse, wanted []contract.Table, infer bool) (*Draft, error) {
	session, err := w.Open(ctx, warehouse.Purpose{RunID: "generate"})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	var requests []warehouse.Request
	for _, t := range wanted {
		if t.Name.Text != "" {
			requests = append(requests, warehouse.Request{Table: t})
			continue
		}
		names, err := session.List(ctx, t)
		if err != nil {
			return nil, err
		}
		if len(names) == 0 {
			return nil, fmt.Errorf("this login sees no table or view in %s; check the name and the grants", t)
		}
		for _, name := range slices.Sorted(slices.Values(names)) {
			t.Name = contract.Name{Text: name, Quoted: true}
			requests = append(requests, warehouse.Request{Table: t})
		}
	}
	catalog, err := session.Describe(ctx, requests)
	if err != nil {
		return nil, err
	}
	d := &Draft{dialect: w.Platform.Dialect}
	for _, request := range requests {
		t := &table{Table: catalog[request.Table]}
		if err := t.ReadError(); err != nil {
			return nil, err
		}
		if d.find(t.Path) != nil {
			continue
		}
		if infer {
			if t.hints, err = inferHints(ctx, session, d.dialect, t.Table); err != nil {
				return nil, err
			}
		}
		t.name, d.tables = d.unusedName(t.stored()), append(d.tables, t)
	}
	return d, nil
}

var notInWord = regexp.MustCompile(`[^a-z0-9_]+`)

// unusedName makes a plain word that no table in the draft has.
func (d *Draft) unusedName(text string) string {
	name := notInWord.ReplaceAllString(strings.ToLower(text), "_")
	for slices.ContainsFunc(d.tables, func(t *table) bool { return t.name == name }) {
		name += "_"
	}
	return name
}

func (d *Draft) find(path warehouse.Path) *table {
	if i := slices.IndexFunc(d.tables, func(t *table) bool { return slices.Equal(t.Path, path) }); i >= 0 {
		return d.tables[i]
	}
	return nil
}

// Len is the number of tables.
func (d *Draft) Len() int { return len(d.tables) }

func (t *table) stored() string { return t.Path[len(t.Path)-1] }

// constraints leaves out those that hold for only some rows or are on expressions, and a column's not_null, which is written with it.
func (t *table) constraints() []warehouse.Constraint {
	return slices.DeleteFunc(slices.Clone(t.Constraints), func(c warehouse.Constraint) bool {
		if c.Kind == contract.NotNull {
			return t.hasColumn(c.Columns[0])
		}
		return c.Partial || len(c.Columns) == 0 || slices.ContainsFunc(c.Columns, func(name string) bool { return !t.hasColumn(name) })
	})
}

func (t *table) hasColumn(name string) bool {
	return slices.ContainsFunc(t.Columns, func(c warehouse.Column) bool { return c.Name == name })
}

func (t *table) declares(kind contract.Kind, column string) bool {
	return slices.ContainsFunc(t.Constraints, func(c warehouse.Constraint) bool {
		return c.Kind == kind && !c.Partial && slices.Equal(c.Columns, []string{column})
	})
}

func typeOf(c warehouse.Column) string {
	if c.Domain != "" {
		return c.Domain
	}
	return c.Type.Spelling
}

var (
	plainName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	reserved  = regexp.MustCompile(`(?i)^(all|and|any|array|as|asc|at|between|by|case|cast|check|column|constraint|create|cross|current|default|desc|distinct|else|end|exists|false|for|foreign|from|full|grant|group|having|in|inner|interval|into|is|join|left|like|limit|not|null|of|offset|on|or|order|outer|partition|primary|range|references|right|row|rows|select|set|table|then|to|true|union|unique|user|using|values|when|where|window|with)$`)
)

// spell returns a stored name as a contract should write it, and whether it must be quoted to mean that.
func (d *Draft) spell(stored string) (name string, quoted bool) {
	for _, name := range []string{strings.ToLower(stored), stored} {
		folded := d.dialect.Fold(contract.Name{Text: name})
		if plainName.MatchString(name) && !reserved.MatchString(name) && (folded == stored || name == stored && d.dialect.IgnoresCase) {
			return name, false
		}
	}
	return stored, true
}

// quoted is spell with the quotes written in.
func (d *Draft) quoted(stored string) string {
	name, quoted := d.spell(stored)
	if quoted {
		return d.dialect.Quote(name)
	}
	return name
}

// bare is spell without quotes, unless the name would be misread that way.
func (d *Draft) bare(stored string) string {
	if name, _ := d.spell(stored); contract.ParseName(name).Text == name {
		return name
	}
	return warehouse.DoubleQuote(stored)
}

func each(names []string, write func(string) string) []string {
	written := make([]string, len(names))
	for i, name := range names {
		written[i] = write(name)
	}
	return written
}

// lines is YAML in the making. It is written by hand, as suggestions are comments that must be valid once uncommented.
type lines struct{ strings.Builder }

func (l *lines) add(depth int, format string, args ...any) {
	_, _ = fmt.Fprintf(l, strings.Repeat("  ", depth)+format+"\n", args...)
}

// list writes a key with its items, and then those that are only suggested as comments.
func (l *lines) list(depth int, key string, items, suggested []string) {
	switch {
	case len(items) > 0:
		l.add(depth, "%s:", key)
	case len(suggested) > 0:
		l.add(depth, "# %s:", key)
	}
	for _, item := range items {
		l.add(depth+1, "- %s", item)
	}
	for _, item := range suggested {
		l.add(depth, "#   - %s", item)
	}
}

var yamlWord = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null)$`)

// scalar writes text for YAML, of which a JSON string is a part.
func scalar(text string) string {
	if plainName.MatchString(text) && !yamlWord.MatchString(text) {
		return text
	}
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text)
	return strings.TrimSpace(quoted.String())
}

func flow(items []string, write func(string) string) string {
	return "[" + strings.Join(each(items, write), ", ") + "]"
}
