package sqltext

import (
	"slices"
	"strings"
)

// pureWords may stand before a parenthesis: keywords, types, and the built-in functions that read only their arguments.
const pureWords = `and or not in is like ilike rlike between case when then else as any all distinct interval
	abs ceil ceiling floor round trunc mod div sign sqrt pow power exp ln log greatest least safe_divide div0 is_nan isnan is_inf isinf
	coalesce nullif ifnull nvl nvl2 if iff zeroifnull equal_null cast try_cast safe_cast
	length len char_length character_length octet_length byte_length lower upper trim ltrim rtrim substr substring left right lpad rpad
	concat concat_ws replace split_part position strpos instr contains startswith endswith starts_with ends_with md5
	regexp_like regexp_contains regexp_matches regexp_full_match regexp_count regexp_replace regexp_extract regexp_substr
	date datetime timestamp date_trunc date_part datediff date_diff dateadd date_add date_sub timestamp_add timestamp_sub timestamp_diff timestamp_trunc
	year month day hour minute array_length array_size varchar char decimal numeric number`

// Pure reports whether sql is sure to depend on its row alone. Any function
// that isn't known counts against it, since a user's own can read other tables.
func (s Syntax) Pure(sql string) bool {
	if sql == "" {
		return true
	}
	tokens, _ := s.Tokens(sql)
	known := strings.Fields(pureWords)
	for i, t := range tokens {
		isCall := i+1 < len(tokens) && tokens[i+1].Is("(") && (t.Kind == Word || t.Kind == QuotedName)
		isBuiltIn := t.Kind == Word && slices.Contains(known, strings.ToLower(t.Text)) && (i == 0 || !tokens[i-1].Is("."))
		// These mark a session's variables.
		if isCall && !isBuiltIn || strings.HasPrefix(t.Text, "$") || strings.HasPrefix(t.Text, "@") {
			return false
		}
	}
	return !s.Varies(sql)
}
