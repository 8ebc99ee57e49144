package document

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/contractd/contractd/internal/config/problem"
)

// A slip of the keyboard can turn a secret into a key, or into part of another key's value.
// The messages about such slips name the cause and the place, and never quote the text.

const missingSpaceRemedy = "a colon or a space is missing after a key; write it as key: value"

var (
	// joinedKey matches "key:value", "key=value" and "key value".
	joinedKey = regexp.MustCompile(`^[\w-]+(:[^\s/]|:/[^/]|\s*=|\s+[^\s:#])`)
	// secretStart matches text up to where a secret may start: a URL's scheme, a secret's key, or any joined key.
	secretStart = regexp.MustCompile(`(?i)://|` +
		`(pass(word|phrase|wd)?|pwd|secret|token|key|dsn|url|authorization)(\s*=|:|\s)|` +
		`\s[a-z_]{3,}:\b|^\w+:(?:\S+@)`)
	plainKey    = regexp.MustCompile(`^\+?[a-z_-]{1,30}$`)
	lettersOnly = regexp.MustCompile(`^[\pL_ -]+$`)
	longWord    = regexp.MustCompile(`[\pL\pN]{3,}`)
)

// splitSecret splits text where a secret may start. The secret is "" if text seems to hold none.
func splitSecret(text string) (safe, secret string) {
	at := secretStart.FindStringIndex(text)
	if at == nil {
		return text, ""
	}
	end := at[1]
	if strings.HasSuffix(text[:end], "@") {
		// In user:password@host, the password is inside the match.
		end = strings.Index(text, ":") + 1
	}
	return text[:end], text[end:]
}

// HideSecret cuts text short where a secret may start, as in a URL or after "password=".
func HideSecret(text string) string {
	safe, secret := splitSecret(text)
	if secret == "" {
		return text
	}
	return safe + "[hidden]"
}

// hideInErrors returns a message's arguments, with the words of v's secret hidden in those that are errors.
// A parser's error can quote any piece of its input, in any letter case.
func (v *Value) hideInErrors(args []any) []any {
	_, secret := splitSecret(v.text)
	if secret == "" {
		return args
	}
	isSecret := map[string]bool{}
	for _, word := range longWord.FindAllString(strings.ToLower(secret), -1) {
		isSecret[word] = true
	}
	hide := func(word string) string {
		if isSecret[strings.ToLower(word)] {
			return "[hidden]"
		}
		return word
	}

	args = slices.Clone(args)
	for i, arg := range args {
		if err, ok := arg.(error); ok {
			args[i] = longWord.ReplaceAllStringFunc(err.Error(), hide)
		}
	}
	return args
}

// isSafeToShow reports whether a key was meant as one: it is a plain word, and it has a value.
func isSafeToShow(key string, value *Value) bool { return plainKey.MatchString(key) && value.IsSet() }

// findJoinedKey returns the number of the line that starts with a joined key, or 0. It looks at the line where the
// parser's key started, at the line where the parser stopped, and at the line above that.
func findJoinedKey(lines []string, keyLine, errorLine int) int {
	for _, line := range []int{keyLine, errorLine - 1, errorLine} {
		if line >= 1 && line <= len(lines) && joinedKey.MatchString(strings.TrimLeft(lines[line-1], " -")) {
			return line
		}
	}
	return 0
}

func isBareTag(node *yaml.Node) bool {
	hasOwnTag := node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.ShortTag(), "!!")
	isQuoted := node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
	return node.Kind == yaml.ScalarNode && node.Value == "" && !isQuoted && hasOwnTag
}

// DropMistyped removes and reports the entries at or below v that a slip has made of a secret.
// Left in, such a key could become the name of a warehouse, a channel or a header, and be shown as that.
func (v *Value) DropMistyped(report func(pos problem.Pos, format string, args ...any)) {
	if v == nil {
		return
	}
	v.entries = slices.DeleteFunc(v.entries, func(entry Entry) bool {
		mistake := describeMistyped(entry)
		if mistake != "" {
			report(entry.Pos, "%s", mistake)
		}
		return mistake != ""
	})
	for _, item := range v.items {
		item.DropMistyped(report)
	}
	for _, entry := range v.entries {
		entry.Value.DropMistyped(report)
	}
}

// describeMistyped says what is wrong with an entry, or "" if nothing is.
func describeMistyped(entry Entry) string {
	switch {
	case !entry.Value.IsSet() && joinedKey.MatchString(entry.Key):
		return missingSpaceRemedy
	case strings.Contains(entry.Key, "://"):
		return "a URL stands where a key should; write it as key: value, with a space after the colon"
	case entry.Value.isBareTag:
		return "this key's value starts with !, which YAML reads as a tag; put the value in quotes"
	}
	return ""
}
