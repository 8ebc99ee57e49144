package project

import (
	"path/filepath"
	"sync"

	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/dbt"
)

// Earlier is what a load may draw on besides the files.
type Earlier struct {
	// Project is the one in use, or nil. The two share the checks that haven't changed.
	Project *Project
	// Recall, if set, reads the stored memory. It is called at most once, and only if a manifest needs it.
	Recall func() (contract.Memory, error)
}

// recaller returns a function that gives all that is remembered. If the store can't be read, that is a warning at pos.
func (e Earlier) recaller(pos problem.Pos, problems *problem.List) func() contract.Memory {
	return sync.OnceValue(func() contract.Memory {
		memory := contract.Memory{}
		if e.Recall != nil {
			stored, err := e.Recall()
			if err != nil {
				problems.Warnf(pos, "what earlier manifests said, such as tests' compiled SQL, is not at hand: %v", err)
			}
			memory.Add(stored)
		}
		if e.Project != nil {
			memory.Add(e.Project.Memory)
		}
		return memory
	})
}

// applyMemory sets the sources' manifests against their targets, and gives them the compiled SQL that they have lost.
func applyMemory(sources []readSource, recall func() contract.Memory, problems *problem.List) {
	manifestsOn := map[string]int{}
	for _, source := range sources {
		manifestsOn[source.Warehouse] += len(source.manifests)
	}
	for _, source := range sources {
		for _, manifest := range source.manifests {
			check := targetCheck{
				warehouse: source.Warehouse,
				stated:    source.Stated,
				manifest:  manifest,
				isAlone:   manifestsOn[source.Warehouse] == 1,
				recall:    recall,
			}
			check.run(problems)
			if !source.SkipTests {
				settings := filepath.Join(filepath.Dir(manifest.Path), "..", dbt.ProjectFile)
				manifest.Recall(recall, newestFileTime(settings))
			}
		}
	}
}
