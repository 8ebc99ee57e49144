package project

import (
	"fmt"
	"slices"

	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/contract"
)

// RefuseOtherTarget returns an error if the config states a target, and a build made the tables of another.
// A run after that build would check tables that it hasn't touched.
func (p *Project) RefuseOtherTarget(build contract.Build) error {
	statesTarget := func(source config.Source) bool { return source.Stated.Name != "" }
	if !slices.ContainsFunc(p.Config.Sources, statesTarget) {
		return nil
	}

	placesOf := map[string][]contract.Place{}
	for _, suite := range p.Suites {
		if c := suite.Contract; c.IsBuiltByDBT() && c.NoTableReason == "" {
			placesOf[c.Name] = append(placesOf[c.Name], c.Table.Place())
		}
	}
	for _, name := range build.Built {
		builtIn := build.Places[name]
		places := placesOf[name]
		if len(places) > 0 && !slices.ContainsFunc(places, builtIn.Fits) {
			return fmt.Errorf("these results are of another target: dbt built %s in %s, but its contract is for %s; "+
				"use a config for that target", name, builtIn, places[0])
		}
	}
	return nil
}
