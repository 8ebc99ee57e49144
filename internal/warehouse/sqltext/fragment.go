package sqltext

import (
	"errors"
	"fmt"
	"slices"
)

// Expression returns sql without comments if it is one expression, which is
// then safe to put in parentheses inside a larger statement.
func (s Syntax) Expression(sql string) (string, error) {
	tokens, err := s.fragmentTokens(sql, false)
	return Join(tokens), err
}

// Query is Expression for one SELECT, which may end in a semicolon.
func (s Syntax) Query(sql string) (string, error) {
	tokens, err := s.fragmentTokens(sql, true)
	if err != nil {
		return "", err
	}

	afterParentheses := slices.IndexFunc(tokens, func(t Token) bool { return !t.Is("(") })
	first := tokens[max(0, afterParentheses)]
	if !first.Is("select") && !first.Is("with") {
		return "", fmt.Errorf("it starts with %s, but only one SELECT is allowed", first.Text)
	}
	return Join(tokens), nil
}

// fragmentTokens returns the tokens of sql, or an error if sql could not stand alone inside parentheses.
func (s Syntax) fragmentTokens(sql string, isQuery bool) ([]Token, error) {
	tokens, err := s.Tokens(sql)
	if err != nil {
		return nil, err
	}
	if last := len(tokens) - 1; isQuery && last >= 0 && tokens[last].Is(";") {
		tokens = tokens[:last]
	}
	if len(tokens) == 0 {
		return nil, errors.New("it is empty")
	}

	for i, t := range tokens {
		if t.Is(";") {
			return nil, errors.New("it holds a semicolon, which would end the statement")
		}
		if startsJinja(tokens[i:]) {
			return nil, errors.New("it holds Jinja that only dbt can render; use the manifest that dbt compile writes")
		}
	}
	if err := checkTopLevel(tokens, isQuery); err != nil {
		return nil, err
	}
	return tokens, nil
}

// startsJinja reports whether tokens start with "{{" or "{%".
func startsJinja(tokens []Token) bool {
	if len(tokens) < 2 || !tokens[0].Is("{") || tokens[1].Spaced {
		return false
	}
	return tokens[1].Is("{") || tokens[1].Is("%")
}

// checkTopLevel refuses unbalanced brackets and, except in a query, a comma outside all brackets.
func checkTopLevel(tokens []Token, isQuery bool) error {
	for i := 0; i < len(tokens); i++ {
		switch t := tokens[i]; {
		case t.Is("("), t.Is("["), t.Is("{"):
			i = Closing(tokens, i)
			if i < 0 {
				return fmt.Errorf("a %s is never closed", t.Text)
			}
		case t.Is(")"), t.Is("]"), t.Is("}"):
			return fmt.Errorf("a %s closes nothing", t.Text)
		case t.Is(",") && !isQuery:
			return errors.New("it is a list, not one expression; join the parts with AND")
		}
	}
	return nil
}

// Unwrap removes parentheses that enclose all of tokens.
func Unwrap(tokens []Token) []Token {
	for len(tokens) > 2 && tokens[0].Is("(") && Closing(tokens, 0) == len(tokens)-1 {
		tokens = tokens[1 : len(tokens)-1]
	}
	return tokens
}
