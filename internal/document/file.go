package document

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/contractd/contractd/internal/problem"
)

// Size limits, in bytes.
const (
	MaxYAMLSize = 16 << 20
	MaxJSONSize = 1 << 30
)

// ReadFile returns a file's text as UTF-8, without a byte-order mark.
func ReadFile(path string, limit int64, problems *problem.List) ([]byte, bool) {
	pos := problem.Pos{File: path}
	if info, err := os.Stat(path); err == nil && info.Size() > limit {
		problems.Errorf(pos, "the file has %d MB, over the limit of %d MB; split it", info.Size()>>20, limit>>20)
		return nil, false
	}
	data, err := os.ReadFile(path)
	if err == nil {
		data, err = AsUTF8(data)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		problems.Errorf(pos, "cannot read the file: %v", err)
	}
	return data, err == nil
}

// AsUTF8 follows and removes a byte-order mark.
func AsUTF8(data []byte) ([]byte, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}
