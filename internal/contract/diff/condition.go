package diff

import (
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
	"github.com/contractd/contractd/internal/warehouse/sqltext"
)

// conditionTerms splits an SQL condition at each AND, and reads the parts that compare a value with constants.
func conditionTerms(d *warehouse.Dialect, sql string) []Term {
	if sql == "" {
		return nil
	}
	tokens, err := d.Tokens(sql)
	if err != nil {
		return []Term{{Subject: sql, Test: testHolds}}
	}
	return tokenTerms(d, tokens)
}

func tokenTerms(d *warehouse.Dialect, tokens []sqltext.Token) []Term {
	tokens = sqltext.Unwrap(tokens)
	parts := splitAtAnd(tokens)
	if len(parts) > 1 {
		var terms []Term
		for _, part := range parts {
			terms = append(terms, tokenTerms(d, part)...)
		}
		return terms
	}

	if terms := comparisonTerms(d, tokens); terms != nil {
		return terms
	}
	return []Term{{Subject: d.Normalize(sqltext.Join(tokens)), Test: testHolds}}
}

// splitAtAnd returns the conditions that must all hold. A condition with OR or CASE outside its brackets stays whole.
func splitAtAnd(tokens []sqltext.Token) [][]sqltext.Token {
	var parts [][]sqltext.Token
	start := 0
	inBetween := false
	for i := 0; i < len(tokens); i++ {
		switch t := tokens[i]; {
		case t.Is("or"), t.Is("case"):
			return [][]sqltext.Token{tokens}
		case t.Is("("), t.Is("["), t.Is("{"):
			i = max(i, sqltext.Closing(tokens, i))
		case t.Is("between"):
			inBetween = true
		case t.Is("and") && inBetween:
			inBetween = false
		case t.Is("and"):
			parts = append(parts, tokens[start:i])
			start = i + 1
		}
	}
	return append(parts, tokens[start:])
}

// comparisonTerms reads a column or a call, followed by a comparison, BETWEEN or IN with constants. Else it is nil.
func comparisonTerms(d *warehouse.Dialect, tokens []sqltext.Token) []Term {
	subject, rest := cutSubject(d, tokens)
	term := func(test string, values ...string) Term { return Term{Subject: subject, Test: test, Values: values} }

	if list, isBetween := cutSymbols(rest, "between"); isBetween {
		if ends := constants(list, "and"); len(ends) == 2 {
			return []Term{term(">=", ends[0]), term("<=", ends[1])}
		}
	}
	for _, test := range []contract.RuleKind{contract.In, contract.NotIn} {
		list, isList := cutSymbols(rest, strings.Fields(string(test))...)
		if values := constants(sqltext.Unwrap(list), ","); isList && values != nil {
			return []Term{term(string(test), values...)}
		}
	}
	for _, op := range []string{"<=", ">=", "<", ">", "="} {
		limit, isComparison := cutSymbols(rest, strings.Split(op, "")...)
		if values := constants(limit, ","); isComparison && len(values) == 1 {
			return []Term{term(op, values...)}
		}
	}
	return nil
}

// cutSubject reads a column or a call from the start of tokens. rest is nil if they start with neither.
func cutSubject(d *warehouse.Dialect, tokens []sqltext.Token) (subject string, rest []sqltext.Token) {
	if len(tokens) < 2 || !tokens[0].IsName() || tokens[0].Is("not") {
		return "", nil
	}
	if tokens[1].Is("(") {
		end := sqltext.Closing(tokens, 1) + 1
		return "(" + d.Normalize(sqltext.Join(tokens[:end])) + ")", tokens[end:]
	}
	column := contract.Name{Text: tokens[0].Name(), Quoted: tokens[0].Kind == sqltext.QuotedName}
	return subjectsOf(d, []contract.Name{column})[0], tokens[1:]
}

// cutSymbols removes the given keywords or symbols from the start of tokens, if they are there.
func cutSymbols(tokens []sqltext.Token, symbols ...string) ([]sqltext.Token, bool) {
	if len(tokens) < len(symbols) || !slices.EqualFunc(tokens[:len(symbols)], symbols, sqltext.Token.Is) {
		return nil, false
	}
	return tokens[len(symbols):], true
}

// constants reads a list of numbers, strings and dates. It returns nil if the list holds anything else.
func constants(tokens []sqltext.Token, separator string) []string {
	var values []string
	for {
		end := slices.IndexFunc(tokens, func(t sqltext.Token) bool { return t.Is(separator) })
		if end < 0 {
			end = len(tokens)
		}
		value := constant(tokens[:end])
		if value == "" {
			return nil
		}
		values = append(values, value)
		if end == len(tokens) {
			return values
		}
		tokens = tokens[end+1:]
	}
}

func constant(tokens []sqltext.Token) string {
	switch {
	case len(tokens) == 1 && (tokens[0].Kind == sqltext.Number || tokens[0].Kind == sqltext.String):
		return tokens[0].Text
	case len(tokens) != 2:
		return ""
	case tokens[0].Is("-") && tokens[1].Kind == sqltext.Number:
		return "-" + tokens[1].Text
	case (tokens[0].Is("date") || tokens[0].Is("timestamp")) && tokens[1].Kind == sqltext.String:
		return tokens[1].Text
	}
	return ""
}
