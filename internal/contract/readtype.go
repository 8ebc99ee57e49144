package contract

import (
	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/warehouse/sqltext"
)

// ReadType returns a column's declared type, or "" if it has none or the type is over the limit.
func ReadType(v *document.Value) string {
	if err := sqltext.CheckTypeDepth(v.Word()); err != nil {
		v.Errorf("%v", err)
		return ""
	}
	return v.Word()
}
