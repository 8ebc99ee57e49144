package project

import (
	"crypto/sha256"
	"fmt"
	"os"

	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/problem"
)

// Stamp returns text that changes when any of the files does. It follows links, as Kubernetes updates a ConfigMap by moving one.
func Stamp(paths ...string) string {
	sum := sha256.New()
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			_, _ = fmt.Fprintln(sum, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return string(sum.Sum(nil))
}

// Files lists the files that a config's contracts are read from.
func Files(cfg *config.Config) (paths []string) {
	for _, source := range cfg.Sources {
		listed, _ := listFiles(source, &problem.List{})
		paths = append(paths, listed...)
	}
	return paths
}
