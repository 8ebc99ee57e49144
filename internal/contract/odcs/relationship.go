package odcs

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/contract"
)

// link is a relationship, kept until every file has been read.
type link struct {
	*document.Value
	// columns is set if it stands on a property.
	columns []contract.Name
}

func (r *reader) resolve(o *object) {
	for _, l := range o.links {
		to := l.Get("to").Words()
		clause := contract.Clause{Kind: contract.ForeignKey, Label: "relationship", Pos: l.Pos, Columns: l.columns}
		child := o
		if from := l.Get("from").Words(); l.columns == nil {
			child, clause.Columns = r.findAll(o, from)
		}
		if parent, columns := r.findAll(o, to); parent != nil && child != nil {
			clause.Parent = &contract.Parent{Table: parent.Table, Columns: columns}
		} else {
			child, clause.Expression = o, fmt.Sprint(l.Get("from").Words(), to)
			clause.Untestable = fmt.Sprintf("%s names no property in the files that were read; check it, or add the file that has it", strings.Join(append(l.Get("from").Words(), to...), ", "))
			l.Warnf("this relationship is not tested: %s", clause.Untestable)
		}
		l.WarnMisspelt("type", "id")
		child.Clauses = append(child.Clauses, clause)
	}
}

// findAll resolves references that must all be to one object.
func (r *reader) findAll(from *object, references []string) (found *object, columns []contract.Name) {
	for _, reference := range references {
		o, column := r.find(from, reference)
		if o == nil || found != nil && o != found {
			return nil, nil
		}
		found, columns = o, append(columns, column)
	}
	return found, columns
}

// find reads "object.property" or "schema/ID/properties/ID", after an optional "file#".
func (r *reader) find(from *object, reference string) (*object, contract.Name) {
	inFile := func(o *object) bool { return o.file == from.file }
	if file, rest, elsewhere := strings.Cut(reference, "#"); elsewhere {
		if reference = rest; strings.Contains(file, "://") {
			inFile = func(o *object) bool { return filepath.Base(o.file) == filepath.Base(file) }
		} else if file != "" {
			inFile = func(o *object) bool { return o.file == filepath.Join(filepath.Dir(from.file), file) }
		}
	}
	name, property, _ := strings.Cut(reference, ".")
	if byID, isPath := strings.CutPrefix(strings.TrimPrefix(reference, "/"), "schema/"); isPath {
		name, property, _ = strings.Cut(byID, "/properties/")
	}
	i := slices.IndexFunc(r.objects, func(o *object) bool {
		return inFile(o) && (strings.EqualFold(o.Name, name) || o.id == name || strings.EqualFold(o.Table.Name.Text, name))
	})
	if i < 0 || property == "" {
		return nil, contract.Name{}
	}
	if column, isID := r.objects[i].properties["/"+property]; isID {
		return r.objects[i], column
	}
	return r.objects[i], r.objects[i].columns([]string{property})[0]
}
