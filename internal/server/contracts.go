package server

import (
	"net/http"
	"time"

	"github.com/contractd/contractd/internal/config/selector"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/store"
)

type contractView struct {
	Name      string        `json:"name"`
	Warehouse string        `json:"warehouse"`
	Table     string        `json:"table"`
	Owners    []string      `json:"owners"`
	Tags      []string      `json:"tags"`
	Checks    int           `json:"checks"`
	Schedule  string        `json:"schedule"`
	NextRun   time.Time     `json:"next_run,omitzero"`
	Last      *store.Latest `json:"last"`
}

func (s *Server) listContracts(r *http.Request) (any, error) {
	limit, offset, err := page(r)
	if err != nil {
		return nil, err
	}
	selection, err := selector.Parse(r.URL.Query()["select"]...)
	if err != nil {
		return nil, failure{http.StatusBadRequest, err}
	}
	latest, err := s.store.Latest(r.Context())
	if err != nil {
		return nil, err
	}
	slots, err := s.store.Slots(r.Context())
	state := s.state()
	suites, _ := selection.Filter(state.Project.Suites)
	views, rest := []contractView{}, suites[min(offset, len(suites)):]
	for _, suite := range rest[:min(limit, len(rest))] {
		c := suite.Contract
		view := contractView{
			Name: c.Name, Warehouse: suite.Warehouse, Table: suite.Dialect.Path(c.Table).String(), Owners: contract.Union(c.Owners), Tags: contract.Union(c.Tags),
			Checks: len(suite.Checks), Schedule: state.Project.Schedules[suite.Key].String(), NextRun: slots[suite.Key].Due,
		}
		if last, ran := latest[suite.Key]; ran {
			view.Last = &last
		}
		views = append(views, view)
	}
	return map[string]any{"contracts": views, "total": len(suites), "problems": state.LoadError}, err
}
