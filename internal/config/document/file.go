package document

import (
	"bytes"
	"errors"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/contractd/contractd/internal/config/problem"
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

	data, err := readText(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		problems.Errorf(pos, "cannot read the file: %v", err)
	}
	return data, err == nil
}

// readText converts as it reads, so that a large manifest is held in memory only once.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()

	var text bytes.Buffer
	if info, err := file.Stat(); err == nil {
		text.Grow(int(info.Size()) + bytes.MinRead)
	}
	_, err = text.ReadFrom(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	return text.Bytes(), err
}

// AsUTF8 converts text from the encoding that its byte-order mark names, and removes the mark.
func AsUTF8(data []byte) ([]byte, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}
