package channel

import (
	"bytes"
	"encoding/json"
)

// object is a JSON object.
type object = map[string]any

// fitJSON renders n items, then fewer and fewer, and returns the first JSON that is within maxBytes.
// If none is, it returns the rendering with no items.
func fitJSON(n, maxBytes int, render func(n int) any) []byte {
	for ; ; n-- {
		body := compactJSON(render(n))
		if len(body) <= maxBytes || n <= 0 {
			return body
		}
	}
}

// compactJSON leaves <, > and & as they are, since their escapes take six bytes each.
func compactJSON(value any) []byte {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	// Only maps, strings and our own structs are rendered, which cannot fail to encode.
	_ = encoder.Encode(value)
	return bytes.TrimSpace(body.Bytes())
}
