package sqltext

import (
	"regexp"
	"slices"
	"strings"
)

// pureWords may stand before a parenthesis.
// They are keywords, types, and the built-in functions that read only their arguments.
var pureWords = strings.Fields(`
	and or not in is like ilike rlike between case when then else as any all distinct interval
	abs ceil ceiling floor round trunc mod div sign sqrt pow power exp ln log greatest least
	safe_divide div0 is_nan isnan is_inf isinf
	coalesce nullif ifnull nvl nvl2 if iff zeroifnull equal_null cast try_cast safe_cast
	length len char_length character_length octet_length byte_length
	lower upper trim ltrim rtrim substr substring left right lpad rpad
	concat concat_ws replace split_part position strpos instr contains startswith endswith starts_with ends_with md5
	regexp_like regexp_contains regexp_matches regexp_full_match
	regexp_count regexp_replace regexp_extract regexp_substr
	date datetime timestamp date_trunc date_part datediff date_diff dateadd date_add date_sub
	timestamp_add timestamp_sub timestamp_diff timestamp_trunc
	year month day hour minute array_length array_size varchar char decimal numeric number`)

// varyingKeywords read another table, the clock, a sequence or the session, with no parentheses after them.
var varyingKeywords = strings.Fields(`
	select from table summarize pivot unpivot describe show
	current_date current_time current_timestamp current_datetime localtime localtimestamp sysdate systimestamp
	current_user current_role current_catalog current_database current_schema session_user system_user user
	nextval currval`)

// varyingFunction matches the names that vary only when they are called. Otherwise they are columns.
var varyingFunction = regexp.MustCompile(
	`current_|random|uuid|_timestamp$|^(now|today|tomorrow|yesterday|age|ago|getdate|rand|getenv|getvariable)$`)

// relativeTime matches the words that make a string depend on the clock when it is read as a time.
var relativeTime = regexp.MustCompile(`(?i)\b(now|today|tomorrow|yesterday)\b`)

// Pure reports whether sql is sure to depend on its row alone. An unknown
// function makes sql impure, since a user's own function can read other tables.
func (s Syntax) Pure(sql string) bool {
	if sql == "" {
		return true
	}

	tokens, _ := s.Tokens(sql)
	for i, t := range tokens {
		isSessionVariable := strings.HasPrefix(t.Text, "$") || strings.HasPrefix(t.Text, "@")
		if isSessionVariable || isUnknownCall(tokens, i) {
			return false
		}
	}
	return !s.Varies(sql)
}

// isUnknownCall reports whether tokens[i] is a name before a parenthesis, and not one of the pureWords.
func isUnknownCall(tokens []Token, i int) bool {
	t := tokens[i]
	isName := t.Kind == Word || t.Kind == QuotedName
	isCall := isName && i+1 < len(tokens) && tokens[i+1].Is("(")
	isQualified := i > 0 && tokens[i-1].Is(".")
	isBuiltIn := t.Kind == Word && !isQualified && slices.Contains(pureWords, strings.ToLower(t.Text))
	return isCall && !isBuiltIn
}

// Varies reports whether sql can give another answer for the same row, because it reads
// the clock, a random source, the session or another table. When in doubt the answer is yes.
func (s Syntax) Varies(sql string) bool {
	tokens, err := s.Tokens(sql)
	for i := range tokens {
		if isVarying(tokens, i) {
			return true
		}
	}
	return err != nil
}

func isVarying(tokens []Token, i int) bool {
	if tokens[i].Kind == String {
		return relativeTime.MatchString(tokens[i].Text)
	}

	// Quotes make no difference: DuckDB reads "current_date" as the keyword if no column has that name.
	name := strings.ToLower(tokens[i].Name())
	isCall := i+1 < len(tokens) && tokens[i+1].Is("(")
	// PostgreSQL reads (born).age as age(born).
	isFieldCall := i > 1 && tokens[i-1].Is(".") && tokens[i-2].Is(")")
	return slices.Contains(varyingKeywords, name) || ((isCall || isFieldCall) && varyingFunction.MatchString(name))
}
