package server

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics are labelled only by route and status, so no client can add a series or learn of another.
type metrics struct {
	handler   http.Handler
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

func newMetrics(inFlight func() int, memoryInUse func() int64) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	add.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "grotto_requests_in_flight", Help: "Requests that are at work now."},
		func() float64 { return float64(inFlight()) })
	add.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "grotto_sandbox_memory_bytes", Help: "Memory that counts against the budget."},
		func() float64 { return float64(memoryInUse()) })
	requests := prometheus.CounterOpts{Name: "grotto_requests_total", Help: "Requests answered."}
	durations := prometheus.HistogramOpts{
		Name:    "grotto_request_duration_seconds",
		Help:    "Time to answer a request.",
		Buckets: prometheus.ExponentialBuckets(0.0005, 4, 10),
	}
	return &metrics{
		handler:   promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}),
		requests:  add.NewCounterVec(requests, []string{"route", "status"}),
		durations: add.NewHistogramVec(durations, []string{"route"}),
	}
}

func (m *metrics) serve(x *exchange) error {
	x.warnOfQuery()
	m.handler.ServeHTTP(x, x.Request)
	return nil
}

func (m *metrics) observe(route string, status int, took time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
	m.durations.WithLabelValues(route).Observe(took.Seconds())
}
