package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
)

const pagerKey = "0123456789abcdef0123456789abcdef"

// pager stands in for PagerDuty's Events API, with one routing key and one alert.
type pager struct {
	isDown   atomic.Bool
	isFiring atomic.Bool
}

func (p *pager) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var event struct {
		Key    string `json:"routing_key"`
		Action string `json:"event_action"`
	}
	err := json.NewDecoder(request.Body).Decode(&event)
	switch {
	case p.isDown.Load():
		http.Error(w, "Try later", http.StatusServiceUnavailable)
	case err != nil || event.Key != pagerKey:
		http.Error(w, "Invalid routing key", http.StatusBadRequest)
	default:
		p.isFiring.Store(event.Action == "trigger")
		w.WriteHeader(http.StatusAccepted)
	}
}

func TestAPageFollowsItsChannelThroughEdits(t *testing.T) {
	s := newSite(t, "", "")
	p := &pager{}
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	configure := func(name, key string) {
		const template = `listen: 127.0.0.1:0
schedule: '@every 1s'
warehouses: {w: {type: postgres, dsn: %q}}
contracts: [models]
alerts: {channels: {%s: {type: pagerduty, url: %q, routing_key: %s}}}`
		s.write("contractd.yaml", fmt.Sprintf(template, s.warehouse.DSN("postgres"), name, server.URL, key))
	}

	configure("oncall", strings.ToUpper(pagerKey))
	s.addDuplicate("a")
	daemon := serve(t, s.config)
	daemon.await("Invalid routing key", 1)

	configure("oncall", pagerKey)
	testbed.Eventually(t, "the page, once the key is mended", p.isFiring.Load)

	p.isDown.Store(true)
	s.resetRows("a")
	daemon.await("Try later", 1)
	configure("renamed", pagerKey)
	daemon.await(`"reloaded"`, 2)
	p.isDown.Store(false)
	testbed.Eventually(t, "the page to close", func() bool { return !p.isFiring.Load() })
}
