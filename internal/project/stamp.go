package project

import (
	"crypto/sha256"
	"encoding/binary"
	"os"
)

// Stamp returns text that changes when any of the files does.
// Links are followed, because Kubernetes updates a ConfigMap by moving a link.
func Stamp(paths ...string) string {
	sum := sha256.New()
	var record []byte
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		record = append(record[:0], path...)
		record = binary.AppendVarint(record, info.Size())
		record = binary.AppendVarint(record, info.ModTime().UnixNano())
		record = binary.AppendUvarint(record, uint64(info.Mode()))
		_, _ = sum.Write(record)
	}
	return string(sum.Sum(nil))
}
