package httpserver

import (
	"net/http"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"bole/common/connlimit"
	"bole/common/status"
	"bole/http_server/internal/admission"
)

// metrics is one node's registry. Only requests are counted as they happen; the
// rest is read when it is scraped.
type metrics struct {
	handler  http.Handler
	requests *prometheus.HistogramVec
	refusals *prometheus.CounterVec
	slow     prometheus.Counter
}

// maxScrapes bounds the memory of scrapers that do not read.
const maxScrapes = 16

func newMetrics(node Node, t *traffic, connections *connlimit.Listener) *metrics {
	registry := prometheus.NewRegistry()
	add := promauto.With(registry)
	m := &metrics{
		handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes}),
		requests: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "bole_request_duration_seconds", Help: "Time from a request's header to the end of its reply.",
			Buckets: []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 60},
		}, []string{"method", "route", "status"}),
		refusals: add.NewCounterVec(prometheus.CounterOpts{Name: "bole_refusals_total", Help: "Requests that got 429."}, []string{"lane", "reason"}),
		slow:     add.NewCounter(prometheus.CounterOpts{Name: "bole_slow_queries_total", Help: "Requests that worked for -slow_query or longer."}),
	}
	gauge := func(name, help string, labels prometheus.Labels, read func() int) {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels}, func() float64 { return float64(read()) })
	}
	for _, l := range []*lane{t.searches, t.writes, t.lookups, t.states, t.streams} {
		gauge("bole_requests_running", "Requests that have a slot.", prometheus.Labels{"lane": l.name}, l.Running)
		gauge("bole_requests_waiting", "Requests in the queue.", prometheus.Labels{"lane": l.name}, l.Waiting)
		// A rate misses the first refusals of a series that was absent before them.
		m.refusals.WithLabelValues(l.name, "full")
		m.refusals.WithLabelValues(l.name, "late")
	}
	for name, budget := range map[string]*admission.Budget{"bodies": &t.bodies, "replies": &t.replies} {
		gauge("bole_buffered_bytes", "Large bodies and replies in memory.", prometheus.Labels{"lane": name}, func() int { return int(budget.Held()) })
		m.refusals.WithLabelValues(name, "full")
	}
	m.refusals.WithLabelValues(logsBusy, "full")
	if connections != nil {
		gauge("bole_connections", "Open HTTP connections.", nil, connections.Open)
		add.NewCounterFunc(prometheus.CounterOpts{Name: "bole_connections_dropped_total", Help: "HTTP connections closed at -max_connections."},
			func() float64 { return float64(connections.Dropped()) })
	}
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.CollectorFunc(func(out chan<- prometheus.Metric) { collectNode(node, out) }))
	return m
}

// count keeps the client's own words out of the labels, whose number would have no bound.
func (m *metrics) count(c *gin.Context, whole bool, took time.Duration) {
	method, route, code := c.Request.Method, c.FullPath(), strconv.Itoa(c.Writer.Status())
	if route == "" {
		method, route = "other", "other"
	}
	if !whole {
		code = "broken"
	}
	m.requests.WithLabelValues(method, route, code).Observe(took.Seconds())
}

func (m *metrics) serve(c *gin.Context) { m.handler.ServeHTTP(c.Writer, c.Request) }

// collectNode asks no peer and no database, so it answers whatever is frozen.
func collectNode(node Node, out chan<- prometheus.Metric) {
	gauge := func(name, help string, value float64, labels prometheus.Labels) {
		var names, values []string
		for _, label := range []string{"collection", "shard", "state", "peer"} {
			if text, has := labels[label]; has {
				names, values = append(names, label), append(values, text)
			}
		}
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, names, nil), prometheus.GaugeValue, value, values...)
	}
	one := map[bool]float64{true: 1}
	gauge("bole_ready", "1 if /readyz answers 200.", one[node.Ready() == nil], nil)
	if free, err := node.FreeDisk(); err == nil {
		gauge("bole_disk_free_bytes", "Free space on the disk of the data folder.", float64(free), nil)
	}
	own := node.OwnStatus()
	for _, peer := range own.Nodes {
		if peer.Node != own.Node {
			gauge("bole_peer_up", "0 if the last call to the peer failed.", one[peer.Up], prometheus.Labels{"peer": strconv.Itoa(peer.Node)})
		}
	}
	for _, shard := range own.Shards {
		labels := prometheus.Labels{"collection": shard.Collection, "shard": strconv.Itoa(shard.Shard)}
		gauge("bole_shard_records", "Records in this node's copy.", float64(shard.Records), labels)
		gauge("bole_shard_lag_seconds", "How long ago the copy last held all that it knows of.", float64(shard.LagMS)/1000, labels)
		for _, state := range []status.State{status.Ready, status.Behind, status.Loading} {
			labels["state"] = string(state)
			gauge("bole_shard_state", "1 for the state that the copy is in.", one[shard.State == state], labels)
		}
	}
}
