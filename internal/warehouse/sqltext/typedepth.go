package sqltext

import "fmt"

// MaxTypeDepth limits the nesting of a type such as array<struct<…>>.
const MaxTypeDepth = 32

// CheckTypeDepth refuses a type's name that is nested past the limit. It needs no dialect, so readers can call it.
func CheckTypeDepth(name string) error {
	// Each [] wraps the type before it, so it adds a level until the next comma.
	open := 0
	suffixes := 0
	for _, r := range name {
		switch r {
		case '<', '(':
			open++
		case '>', ')':
			open = max(0, open-1)
		case '[':
			suffixes++
		case ',':
			suffixes = 0
		}
		if open+suffixes > MaxTypeDepth {
			return fmt.Errorf("this type is nested more than %d levels deep; declare only its outer levels",
				MaxTypeDepth)
		}
	}
	return nil
}
