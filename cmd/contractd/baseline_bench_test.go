//go:build bench

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
)

// baselineBinary returns the contractd that BASELINE names, or "" if it is unset.
// BASELINE is the path of a binary, absolute or from the repository's root, or else a git revision to build.
func baselineBinary(b *testing.B) string {
	baseline := os.Getenv("BASELINE")
	if baseline == "" || filepath.IsAbs(baseline) {
		return baseline
	}
	if file, err := os.Stat(testbed.Path(baseline)); err == nil && !file.IsDir() {
		return testbed.Path(baseline)
	}

	dir := b.TempDir()
	archive := filepath.Join(dir, "source.tar")
	binary := filepath.Join(dir, "contractd")
	runAll(b, [][]string{
		{"git", "-C", testbed.Path(), "archive", "-o", archive, baseline},
		{"tar", "-x", "-C", dir, "-f", archive},
		{"go", "build", "-C", dir, "-o", binary, "./cmd/contractd"},
	})
	return binary
}

// timeBesideBaseline times a round of contractd's command, and of the baseline's if that has a binary.
// They take turns at going first. The round's speed-up is the baseline's time over contractd's.
func (m measurements) timeBesideBaseline(b *testing.B, name string, code int, own, baseline []string) {
	if baseline[0] == "" {
		m.timeProcess(b, name, code, own...)
		return
	}

	round := len(m[name+"-s"])
	if round%2 == 0 {
		m.timeProcess(b, name, code, own...)
		m.timeProcess(b, name+"-baseline", code, baseline...)
	} else {
		m.timeProcess(b, name+"-baseline", code, baseline...)
		m.timeProcess(b, name, code, own...)
	}
	m.add(name+"-speed-up", m[name+"-baseline-s"][round]/m[name+"-s"][round])
}

// writeBaselineConfig copies a config, with a store of its own, since the baseline may have another format.
func writeBaselineConfig(b *testing.B, config string) string {
	text, err := os.ReadFile(config)
	testbed.Must(b, err)
	return testbed.WriteFile(b, filepath.Dir(config), "baseline.yaml", "store: baseline.db\n"+string(text))
}
