package problem

import (
	"fmt"
	"slices"
	"strings"
)

// Code names a known mistake, so that its warning can be turned off.
type Code string

// The codes. Users list them in configs, so none is renamed.
const (
	ContractOutsideConfig  Code = "contract-outside-config"
	MissingDataType        Code = "missing-data-type"
	BareNumeric            Code = "bare-numeric"
	NotNullOnArray         Code = "not-null-on-array"
	OnSchemaChange         Code = "on-schema-change"
	ContractOnEphemeral    Code = "contract-on-ephemeral"
	ContractOnMaterialized Code = "contract-on-materialized-view"
	ContractOnPython       Code = "contract-on-python"
	ConstraintsOnView      Code = "constraints-on-view"
	DeprecatedInUse        Code = "deprecated-in-use"
)

// Codes lists every code.
func Codes() (names []string) {
	codes := []Code{
		ContractOutsideConfig,
		MissingDataType,
		BareNumeric,
		NotNullOnArray,
		OnSchemaChange,
		ContractOnEphemeral,
		ContractOnMaterialized,
		ContractOnPython,
		ConstraintsOnView,
		DeprecatedInUse,
	}
	for _, code := range codes {
		names = append(names, string(code))
	}
	return names
}

// WarnCode records a warning that has a code.
func (l *List) WarnCode(code Code, pos Pos, format string, args ...any) {
	l.Add(Problem{Pos: pos, Message: fmt.Sprintf(format, args...), Warning: true, Code: code})
}

// Ignore turns off the warnings with a code.
func (l *List) Ignore(code string) error {
	code = strings.ToLower(code)
	if !slices.Contains(Codes(), code) {
		return fmt.Errorf("unknown warning %q %s", code, Hint(code, Codes()))
	}
	l.ignored = append(l.ignored, Code(code))
	return nil
}
