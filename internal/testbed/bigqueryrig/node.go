package bigqueryrig

import (
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// node reads one of ZetaSQL's messages. Those model a class hierarchy, with inherited fields under
// "parent" and subclasses wrapped in Any… messages; node hides both. The zero node is an absent one.
type node struct{ message protoreflect.Message }

func newNode(message protoreflect.Message) node {
	for strings.HasPrefix(string(message.Descriptor().Name()), "Any") {
		chosen := message.WhichOneof(message.Descriptor().Oneofs().Get(0))
		if chosen == nil {
			return node{}
		}
		message = message.Get(chosen).Message()
	}
	return node{message}
}

func (n node) exists() bool { return n.message != nil }

// kind is the class's name, such as ResolvedTableScan.
func (n node) kind() string {
	if !n.exists() {
		return ""
	}
	return strings.TrimSuffix(string(n.message.Descriptor().Name()), "Proto")
}

// field finds a field that is set, on the node or on an ancestor class.
func (n node) field(name string) (protoreflect.Value, protoreflect.FieldDescriptor) {
	for message := n.message; message != nil; {
		fields := message.Descriptor().Fields()
		if field := fields.ByName(protoreflect.Name(name)); field != nil && message.Has(field) {
			return message.Get(field), field
		}
		parent := fields.ByName("parent")
		if parent == nil {
			break
		}
		message = message.Get(parent).Message()
	}
	return protoreflect.Value{}, nil
}

func scalar[T any](n node, name string) T {
	value, _ := n.field(name)
	result, _ := value.Interface().(T)
	return result
}

func (n node) text(name string) string  { return scalar[string](n, name) }
func (n node) number(name string) int64 { return scalar[int64](n, name) }
func (n node) flag(name string) bool    { return scalar[bool](n, name) }

func (n node) has(name string) bool {
	_, field := n.field(name)
	return field != nil
}

func (n node) enum(name string) string {
	value, field := n.field(name)
	if field == nil {
		return ""
	}
	return string(field.Enum().Values().ByNumber(value.Enum()).Name())
}

func (n node) child(name string) node {
	value, field := n.field(name)
	if field == nil {
		return node{}
	}
	return newNode(value.Message())
}

func scalars[T any](n node, name string) []T {
	value, field := n.field(name)
	if field == nil {
		return nil
	}
	items := make([]T, value.List().Len())
	for i := range items {
		items[i], _ = value.List().Get(i).Interface().(T)
	}
	return items
}

func (n node) list(name string) []node {
	var items []node
	for _, message := range scalars[protoreflect.Message](n, name) {
		items = append(items, newNode(message))
	}
	return items
}

// children returns the nodes directly below this one, in no particular order.
func (n node) children() []node {
	if !n.exists() {
		return nil
	}
	var children []node
	n.message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil || field.Name() == "signature":
		case field.IsList():
			children = append(children, n.list(string(field.Name()))...)
		case field.Name() == "parent":
			children = append(children, node{value.Message()}.children()...)
		default:
			children = append(children, newNode(value.Message()))
		}
		return true
	})
	return children
}

// walk visits a node and, where visit returns true, what is below it.
func (n node) walk(visit func(node) bool) {
	if visit(n) {
		for _, child := range n.children() {
			child.walk(visit)
		}
	}
}

// span is where a parsed node lies in its statement, in bytes.
func (n node) span() (start, end int) {
	location := n.child("parse_location_range")
	return int(scalar[int32](location, "start")), int(scalar[int32](location, "end"))
}

func (n node) source(sql string) string {
	start, end := n.span()
	return sql[start:end]
}

// object is a message to send. A value is a scalar, an enum's name, an object, a node, a []any of
// those, or a map[string]object.
type object map[string]any

func (o object) fill(message protoreflect.Message) {
	for name, value := range o {
		field := message.Descriptor().Fields().ByName(protoreflect.Name(name))
		switch value := value.(type) {
		case []any:
			list := message.Mutable(field).List()
			for _, item := range value {
				list.Append(protoValue(field, item, list.NewElement))
			}
		case map[string]object:
			for key, item := range value {
				item.fill(message.Mutable(field).Map().Mutable(protoreflect.ValueOfString(key).MapKey()).Message())
			}
		default:
			message.Set(field, protoValue(field, value, func() protoreflect.Value { return message.NewField(field) }))
		}
	}
}

func protoValue(field protoreflect.FieldDescriptor, value any, empty func() protoreflect.Value) protoreflect.Value {
	switch value := value.(type) {
	case node:
		return protoreflect.ValueOfMessage(value.message)
	case object:
		result := empty()
		value.fill(result.Message())
		return result
	case string:
		if field.Enum() != nil {
			return protoreflect.ValueOfEnum(field.Enum().Values().ByName(protoreflect.Name(value)).Number())
		}
	}
	return protoreflect.ValueOf(value)
}

func anys[T any](items []T) []any {
	result := make([]any, len(items))
	for i, item := range items {
		result[i] = item
	}
	return result
}
