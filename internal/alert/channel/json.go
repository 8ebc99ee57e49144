package channel

import (
	"encoding/json"
)

// object is a JSON object.
type object = map[string]any

// fitJSON renders n items, then fewer and fewer, and returns the first JSON that is within maxBytes.
// If none is, it returns the rendering with no items.
func fitJSON(n, maxBytes int, render func(n int) any) []byte {
	for ; ; n-- {
		// Only maps, strings and our own structs are rendered, which cannot fail to encode.
		body, _ := json.Marshal(render(n))
		if len(body) <= maxBytes || n <= 0 {
			return body
		}
	}
}
