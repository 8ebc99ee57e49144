package document

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/contractd/contractd/internal/config/problem"
)

var errTooDeep = fmt.Errorf("a value is nested more than %d levels deep; flatten it", maxDepth)

// UnmarshalJSON keeps the order of keys. It lets a reader of a large generated
// file build trees for only the fields it needs; Place must follow.
func (v *Value) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return v.decodeJSON(decoder, 0)
}

func (v *Value) decodeJSON(decoder *json.Decoder, depth int) error {
	if depth > maxDepth {
		return errTooDeep
	}
	token, err := decoder.Token()
	if err != nil || token == nil {
		return err
	}
	if _, opens := token.(json.Delim); !opens {
		v.kind = scalar
		v.text, v.isString = token.(string)
		if !v.isString {
			v.text = fmt.Sprint(token)
		}
		return nil
	}

	v.kind = list
	if token == json.Delim('{') {
		v.kind = mapping
	}
	for decoder.More() {
		child := &Value{}
		if v.kind == list {
			v.items = append(v.items, child)
		} else {
			key, err := decoder.Token()
			if err != nil {
				return err
			}
			v.entries = append(v.entries, Entry{Key: fmt.Sprint(key), Value: child})
		}
		if err := child.decodeJSON(decoder, depth+1); err != nil {
			return err
		}
	}

	// Read the closing bracket.
	_, err = decoder.Token()
	return err
}

// Place gives a decoded tree its position and the list that takes its problems.
func (v *Value) Place(pos problem.Pos, problems *problem.List) *Value {
	if v == nil {
		return nil
	}
	v.Pos = pos
	v.problems = problems
	for _, item := range v.items {
		item.Place(pos, problems)
	}
	for i := range v.entries {
		v.entries[i].Pos = pos
		v.entries[i].Value.Place(pos, problems)
	}
	return v
}
