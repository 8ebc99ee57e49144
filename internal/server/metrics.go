package server

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/server/web"
	"github.com/contractd/contractd/internal/store"
)

// Metrics counts this process's work. The gauges are read from the store at each scrape, so every replica reports the same.
type Metrics struct {
	handler                            http.Handler
	runs, results, attempts            *prometheus.CounterVec
	statements, reused, seconds, bytes *prometheus.CounterVec
	missed                             prometheus.Counter
	duration                           prometheus.Histogram
}

func newMetrics(s *store.Store, state func() web.State) *Metrics {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: "contractd_" + name, Help: help}, labels)
	}
	m := &Metrics{
		runs:       counter("runs_total", "Runs recorded.", "trigger", "verdict"),
		results:    counter("results_total", "Results recorded.", "status"),
		attempts:   counter("alert_attempts_total", "Attempts to deliver an alert.", "channel", "outcome"),
		statements: counter("statements_total", "Statements sent to read data.", "warehouse"),
		reused:     counter("results_reused_total", "Results that needed no statement, as their tables were unchanged.", "warehouse"),
		seconds:    counter("query_seconds_total", "Time in statements, spent or saved by reuse.", "warehouse", "use"),
		bytes:      counter("bytes_billed_total", "Bytes billed, spent or saved by reuse.", "warehouse", "use"),
		missed:     prometheus.NewCounter(prometheus.CounterOpts{Name: "contractd_missed_slots_total", Help: "Slots that a catch-up run stood in for."}),
		duration: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "contractd_run_duration_seconds", Help: "How long runs took.", Buckets: prometheus.ExponentialBuckets(0.1, 4, 8),
		}),
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.runs, m.results, m.attempts, m.statements, m.reused, m.seconds, m.bytes, m.missed, m.duration, gauges{s, state},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.handler = promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
	return m
}

// Ran counts a recorded run.
func (m *Metrics) Ran(run store.Run, outcomes []checks.Outcome) {
	for _, o := range outcomes {
		m.statements.WithLabelValues(o.Suite.Warehouse).Add(float64(o.Statements))
		m.reused.WithLabelValues(o.Suite.Warehouse).Add(float64(o.Reused))
		for use, cost := range map[string]checks.Cost{"spent": o.Cost, "saved": o.Saved} {
			m.seconds.WithLabelValues(o.Suite.Warehouse, use).Add(cost.Seconds)
			m.bytes.WithLabelValues(o.Suite.Warehouse, use).Add(float64(cost.Bytes))
		}
	}
	m.runs.WithLabelValues(run.Trigger, string(run.Verdict)).Inc()
	m.missed.Add(float64(run.Missed))
	m.duration.Observe(run.FinishedAt.Sub(run.StartedAt).Seconds())
	for status, n := range run.Counts {
		m.results.WithLabelValues(string(status)).Add(float64(n))
	}
}

// Attempted counts an attempt at delivery.
func (m *Metrics) Attempted(channel string, attempt alert.Attempt) {
	outcome := "retry"
	if attempt.Error == "" {
		outcome = store.Delivered
	} else if attempt.RetryAt.IsZero() {
		outcome = store.Failed
	}
	m.attempts.WithLabelValues(channel, outcome).Inc()
}

type gauges struct {
	store *store.Store
	state func() web.State
}

// Describe sends nothing, as which series exist depends on the store.
func (gauges) Describe(chan<- *prometheus.Desc) {}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, labels ...string) func(value float64, values ...string) {
		desc := prometheus.NewDesc("contractd_"+name, help, labels, nil)
		return func(value float64, values ...string) {
			if metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, value, values...); err == nil {
				out <- metric
			}
		}
	}
	number := map[bool]float64{true: 1}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	state := g.state()
	latest, latestErr := g.store.Latest(ctx)
	open, openErr := g.store.Current(ctx, time.Now().Add(time.Hour))
	backlogs, backlogErr := g.store.Backlogs(ctx)
	queued, queueErr := g.store.Queued(ctx)
	storeUp := errors.Join(latestErr, openErr, backlogErr, queueErr) == nil

	gauge("leader", "1 on the replica that schedules.")(number[state.Leading])
	gauge("config_ok", "0 while the config or a contract file is broken.")(number[state.LoadError == ""])
	gauge("contracts", "Contracts being checked.")(float64(len(state.Project.Suites)))
	gauge("store_up", "1 if the store answered this scrape.")(number[storeUp])
	if !storeUp {
		return
	}
	gauge("runs_queued", "Requested runs that have not finished.")(float64(len(queued)))
	for _, w := range state.Project.Config.Warehouses {
		if budget := w.CostPolicy.Budget; budget != (checks.Cost{}) {
			spent, err := g.store.Spent(ctx, w.Name, w.CostPolicy.Day(time.Now()))
			used := spent.Seconds / budget.Seconds
			if budget.Bytes > 0 {
				used = float64(spent.Bytes) / float64(budget.Bytes)
			}
			if err == nil {
				gauge("budget_used_ratio", "The share of today's budget that is spent.", "warehouse")(used, w.Name)
			}
		}
	}
	bySeverity := map[contract.Severity]float64{contract.Warn: 0, contract.Error: 0}
	worst := map[string]checks.Status{}
	for _, incident := range open {
		worst[incident.Key] = incident.Worst()
		bySeverity[incident.Severity]++
	}
	for severity, n := range bySeverity {
		gauge("incidents_open", "Open incidents.", "severity")(n, string(severity))
	}
	for _, b := range backlogs {
		gauge("alerts_undelivered", "Messages that are pending, or failed for good.", "channel", "state")(float64(b.Count), b.Channel, b.State)
	}
	status := gauge("contract_status", "A contract's worst status in its last run or open incident: 0 fine, 1 warn, 2 error, 3 fail.", "contract", "warehouse", "table")
	ranAt := gauge("contract_last_run_timestamp_seconds", "When a contract was last checked.", "contract", "warehouse", "table")
	for _, suite := range state.Project.Suites {
		if last, ran := latest[suite.Key]; ran {
			labels := []string{suite.Contract.Name, suite.Warehouse, suite.Dialect.Path(suite.Contract.Table).String()}
			status(map[checks.Status]float64{checks.StatusWarn: 1, checks.StatusError: 2, checks.StatusFail: 3}[checks.Worse(last.Status, worst[suite.Key])], labels...)
			ranAt(float64(last.FinishedAt.Unix()), labels...)
		}
	}
}
