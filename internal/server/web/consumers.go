package web

import (
	"slices"

	"github.com/contractd/contractd/internal/contract"
)

const maxConsumers = 30

// consumerList is the first few consumers of a contract, with exposures first.
type consumerList struct {
	Shown []contract.Consumer
	// More counts the consumers that are left out.
	More int
}

func newConsumerList(consumers []contract.Consumer) consumerList {
	var exposures, others []contract.Consumer
	for _, consumer := range consumers {
		if consumer.IsExposure() {
			exposures = append(exposures, consumer)
		} else {
			others = append(others, consumer)
		}
	}

	ordered := slices.Concat(exposures, others)
	shown := ordered[:min(len(ordered), maxConsumers)]
	return consumerList{Shown: shown, More: len(ordered) - len(shown)}
}
