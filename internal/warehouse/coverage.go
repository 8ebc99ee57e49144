package warehouse

import (
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse/sqltext"
)

// CoverageOnly describes a platform that contractd has no driver for.
// The platform's dialect reads contracts, but writes no SQL to run.
func CoverageOnly(name string, syntax sqltext.Syntax, enforces ...contract.Kind) Platform {
	return Platform{Name: name, Enforces: enforces, Dialect: &Dialect{
		Syntax:      syntax,
		Fold:        func(name contract.Name) string { return strings.ToLower(name.Text) },
		IgnoresCase: true,
		Quote:       DoubleQuote,
		Canonical:   func(t Type) Type { return t },
	}}
}
