package dbt

import (
	"errors"
	"regexp"

	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/tokens"
)

var (
	errNotSimple    = errors.New("it is not simple Jinja")
	errInvalidJinja = errors.New("it is not valid Jinja")
)

// inspectJinja returns how deeply text is nested, or an error if gonja's parser must not see it.
// That parser recurses without a limit, and Go can't recover from a stack overflow.
func inspectJinja(text string) (depth int, err error) {
	list, isValid := lexJinja(text)
	depth = jinjaDepth(list)
	switch {
	case depth > maxJinjaDepth:
		return depth, overLimitf("this Jinja is nested more than %d levels deep, counting brackets, if blocks "+
			"and chains of operators; simplify it, or read the project's manifest", maxJinjaDepth)
	case !isValid:
		return depth, errInvalidJinja
	case canMultiplyWork(list):
		return depth, errNotSimple
	}
	return depth, nil
}

// wideAfterNumber matches what can make gonja's lexer loop for ever: it steps back over the dot by the width of the
// character after it.
var wideAfterNumber = regexp.MustCompile(`(\p{Nd}\.)[^\x00-\x7f]`)

// lexJinja returns the tokens of text, up to its first mistake. It has one if isValid is false.
func lexJinja(text string) (list []*tokens.Token, isValid bool) {
	defer func() { _ = recover() }()

	// "!!" is a mistake in an expression, and harmless in a string or outside the tags.
	stream := tokens.LexAll(wideAfterNumber.ReplaceAllString(text, "$1!!"), config.New())
	for !stream.End() {
		list = append(list, stream.Next())
	}
	return list, !stream.IsError()
}

// bracketLevel measures one tag or pair of brackets. Its items are what commas separate.
type bracketLevel struct {
	// operators and inner describe the current item: its chain of operators, and the depth of its deepest brackets.
	operators int
	inner     int
	// finished is the depth of the deepest item before the current one.
	finished int
}

func (l bracketLevel) depth() int { return max(l.finished, l.operators+l.inner) }

// jinjaDepth estimates the depth of the syntax tree, to within a small factor. Each operator in a chain adds a level.
func jinjaDepth(list []*tokens.Token) (deepest int) {
	openIfs := 0
	levels := []bracketLevel{{}}
	for i, token := range list {
		last := len(levels) - 1
		switch token.Type {
		case tokens.VariableBegin, tokens.BlockBegin:
			levels = []bracketLevel{{}}
		case tokens.LeftParenthesis, tokens.LeftBracket, tokens.LeftBrace:
			levels[last].operators++
			levels = append(levels, bracketLevel{})
		case tokens.RightParenthesis, tokens.RightBracket, tokens.RightBrace:
			if last > 0 {
				levels[last-1].inner = max(levels[last-1].inner, levels[last].depth())
				levels = levels[:last]
			}
		case tokens.Comma:
			levels[last] = bracketLevel{finished: levels[last].depth()}
		case tokens.Name:
			startsTag := i > 0 && list[i-1].Type == tokens.BlockBegin
			switch {
			case startsTag && token.Val == "if":
				openIfs++
			case startsTag && token.Val == "endif":
				openIfs = max(0, openIfs-1)
			case token.Val == "if", token.Val == "not":
				levels[last].operators++
			}
		case tokens.String, tokens.Integer, tokens.Float, tokens.Colon, tokens.Assign,
			tokens.Data, tokens.VariableEnd, tokens.BlockEnd, tokens.CommentBegin, tokens.CommentEnd:
		default:
			levels[last].operators++
		}

		last = len(levels) - 1
		deepest = max(deepest, openIfs+last+levels[last].depth())
	}
	return deepest
}

// canMultiplyWork reports whether a few tokens could ask for gigabytes or hours. * repeats a string,
// and gonja evaluates the receiver of a method twice, so that each call in a chain doubles the work.
func canMultiplyWork(list []*tokens.Token) bool {
	const maxMethodCalls = 4
	isAt := func(i int, kind tokens.Type) bool { return i >= 0 && list[i].Type == kind }

	methodCalls := 0
	for i := range list {
		// The 0 of "names.0" is an index, not a number.
		followsNumber := isAt(i-1, tokens.Integer) && !isAt(i-2, tokens.Dot)
		if isAt(i, tokens.Power) || (isAt(i, tokens.Multiply) && !followsNumber) {
			return true
		}
		if isAt(i, tokens.LeftParenthesis) && isAt(i-2, tokens.Dot) {
			methodCalls++
		}
	}
	return methodCalls > maxMethodCalls
}
