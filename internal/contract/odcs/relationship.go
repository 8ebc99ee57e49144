package odcs

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/contract"
)

// relationship is a foreign key as written, kept until every file has been read.
type relationship struct {
	*document.Value
	// columns is set if the relationship stands on a property.
	columns []contract.Name
}

// resolveRelationships adds each of an object's relationships to the contract of its child table.
func (r *reader) resolveRelationships(o *object) {
	for _, rel := range o.relationships {
		to := rel.Get("to").Words()
		from := rel.Get("from").Words()
		clause := contract.Clause{Kind: contract.ForeignKey, Label: "relationship", Pos: rel.Pos, Columns: rel.columns}

		child := o
		if rel.columns == nil {
			child, clause.Columns = r.findAll(o, from)
		}
		parent, parentColumns := r.findAll(o, to)
		if parent != nil && child != nil {
			clause.Parent = &contract.Parent{Table: parent.Table, Columns: parentColumns}
		} else {
			child = o
			clause.Expression = fmt.Sprint(from, to)
			clause.UntestableReason = strings.Join(slices.Concat(from, to), ", ") +
				" names no property in the files that were read; check it, or add the file that has it"
			rel.Warnf("this relationship is not tested: %s", clause.UntestableReason)
		}

		rel.WarnMisspelt("type", "id")
		child.Clauses = append(child.Clauses, clause)
	}
}

// findAll resolves references that must all be to one object. It returns nil if they aren't.
func (r *reader) findAll(from *object, references []string) (found *object, columns []contract.Name) {
	for _, reference := range references {
		o, column := r.find(from, reference)
		if o == nil || (found != nil && o != found) {
			return nil, nil
		}
		found = o
		columns = append(columns, column)
	}
	return found, columns
}

// find resolves "object.property" or "schema/ID/properties/ID", after an optional "file#".
func (r *reader) find(from *object, reference string) (*object, contract.Name) {
	file, path, hasFile := strings.Cut(reference, "#")
	if !hasFile {
		file = ""
		path = reference
	}

	// The object's own document comes first, since another in the same file may use the same names.
	var near, far []*object
	for _, o := range r.objects {
		switch {
		case !o.isInFile(file, from):
		case o.document == from.document:
			near = append(near, o)
		default:
			far = append(far, o)
		}
	}

	for _, objects := range [][]*object{near, far} {
		found, property := findProperty(objects, path)
		if found == nil {
			continue
		}
		if column, isID := found.properties["/"+property]; isID {
			return found, column
		}
		return found, found.columns([]string{property})[0]
	}
	return nil, contract.Name{}
}

// findProperty splits a path into one of the objects and its property, or returns nil. Either name may hold dots, so
// a split at a declared property wins, and otherwise the one with the longest object name.
func findProperty(objects []*object, path string) (found *object, property string) {
	separator := "."
	if ids, isByID := strings.CutPrefix(strings.TrimPrefix(path, "/"), "schema/"); isByID {
		separator = "/properties/"
		path = ids
	}

	parts := strings.Split(path, separator)
	for cut := 1; cut < len(parts); cut++ {
		name := strings.Join(parts[:cut], separator)
		rest := strings.Join(parts[cut:], separator)
		i := slices.IndexFunc(objects, func(o *object) bool { return o.hasName(name) || o.id == name })
		if i < 0 || rest == "" {
			continue
		}
		found = objects[i]
		property = rest
		if _, isDeclared := found.properties[strings.ToLower(rest)]; isDeclared {
			break
		}
	}
	return found, property
}

// isInFile reports whether the object is in a file that from refers to: by URL, by relative path, or as "" for its own.
func (o *object) isInFile(file string, from *object) bool {
	switch {
	case file == "":
		return o.file == from.file
	case strings.Contains(file, "://"):
		return filepath.Base(o.file) == filepath.Base(file)
	}
	return o.file == filepath.Join(filepath.Dir(from.file), file)
}

// hasName reports whether name is the object's or its table's, in any letter case. A table's may be qualified.
func (o *object) hasName(name string) bool {
	endsPath := strings.HasSuffix(strings.ToLower("."+o.Table.String()), strings.ToLower("."+name))
	return strings.EqualFold(o.Name, name) || endsPath
}
