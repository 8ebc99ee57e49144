package dbt

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/nikolalohinski/gonja/v2/exec"
)

// anySetting stands for the settings of an argument that could hold any, as in config(**settings).
const anySetting = "*"

// configCall is one call of config() in a model or a macro.
type configCall struct {
	arguments []jinjaText
	// isCertain means that the call is a whole tag, outside any condition, loop or macro.
	isCertain bool
	// start is the offset of the call's tag in the file.
	start int
}

var (
	// configOpening matches config( and config.set(, but not a method that is named config.
	configOpening = regexp.MustCompile(`(?:^|[^.\w])config(\.set)?\s*\(`)
	keywordName   = regexp.MustCompile(`^\s*(\w+)\s*=`)
	quotedKey     = regexp.MustCompile(`^\s*['"]([\w-]+)['"]\s*:`)

	// branchingKeywords open a block whose content may not run.
	branchingKeywords = []string{"if", "for", "macro", "call"}
)

func findConfigCalls(tags []jinjaTag) []configCall {
	var calls []configCall
	openBlocks := 0
	for _, tag := range tags {
		opener, isEnd := strings.CutPrefix(tag.keyword, "end")
		if slices.Contains(branchingKeywords, opener) {
			if isEnd {
				openBlocks--
			} else {
				openBlocks++
			}
		}
		if call, found := findConfigCall(tag); found {
			call.isCertain = call.isCertain && openBlocks == 0
			calls = append(calls, call)
		}
	}
	return calls
}

func findConfigCall(tag jinjaTag) (configCall, bool) {
	openings := configOpening.FindAllStringSubmatchIndex(tag.masked, 2)
	if openings == nil {
		return configCall{}, false
	}
	at := openings[0]
	arguments, rest, isClosed := tag.slice(at[1], len(tag.text)).splitArguments()

	isSetter := at[2] >= 0
	if isSetter || !isClosed || len(openings) > 1 {
		// The tag as a whole is no keyword argument, and so counts as one that could hold any setting.
		return configCall{arguments: []jinjaText{{text: anySetting, masked: anySetting}}, start: tag.start}, true
	}
	around := strings.Trim(tag.masked[:at[0]]+rest.masked, "-+ \t\r\n")
	return configCall{arguments: arguments, isCertain: around == "" || around == "do", start: tag.start}, true
}

// settingNames returns the settings that one argument of config() gives, without working out their values.
func settingNames(argument jinjaText) []string {
	if keyword := keywordName.FindStringSubmatch(argument.masked); keyword != nil {
		return []string{keyword[1]}
	}

	before, _, isDict := strings.Cut(argument.masked, "{")
	if !isDict || strings.TrimSpace(before) != "" {
		return []string{anySetting}
	}
	pairs, rest, _ := argument.slice(len(before)+1, len(argument.text)).splitArguments()
	if strings.TrimSpace(rest.masked) != "" {
		return []string{anySetting}
	}

	var names []string
	for _, pair := range pairs {
		key := quotedKey.FindStringSubmatch(pair.text)
		if key == nil {
			return []string{anySetting}
		}
		names = append(names, key[1])
	}
	return names
}

// evaluateConfig returns the settings that arguments of config() give.
func evaluateConfig(j Jinja, arguments ...jinjaText) (map[string]any, error) {
	settings := map[string]any{}
	isUnderstood := true
	collect := func(call *exec.VarArgs) *exec.Value {
		for name, value := range call.KwArgs {
			settings[name] = value.ToGoSimpleType(false)
		}
		for _, argument := range call.Args {
			given, isDict := argument.ToGoSimpleType(false).(map[string]any)
			isUnderstood = isUnderstood && isDict
			maps.Copy(settings, given)
		}
		return exec.AsValue("")
	}

	texts := make([]string, len(arguments))
	for i, argument := range arguments {
		texts[i] = strings.TrimSpace(argument.text)
	}
	call := "{{ config(" + strings.Join(texts, ", ") + ") }}"
	result := j.evaluate(jinjaInput{text: call}, map[string]any{"config": collect})
	if result.err == nil && !isUnderstood {
		return nil, errNeedsDbt
	}
	return settings, result.err
}
