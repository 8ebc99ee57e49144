package project

import (
	"crypto/sha256"
	"fmt"
	"os"
)

// Stamp returns text that changes when any of the files does.
// Links are followed, because Kubernetes updates a ConfigMap by moving a link.
func Stamp(paths ...string) string {
	sum := sha256.New()
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			_, _ = fmt.Fprintln(sum, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return string(sum.Sum(nil))
}
