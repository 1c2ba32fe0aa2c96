package daemon

import (
	"context"
	"log/slog"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"gatewayd/carriers"
	"gatewayd/internal/lifecycle"
	"gatewayd/internal/message"
	"gatewayd/internal/phone"
)

// loggedPerSecond bounds the info lines about single messages. The rest are debug lines.
const loggedPerSecond = 100

// metrics observes the daemon. A scrape never waits for the database or the broker.
type metrics struct {
	d        *daemon
	registry *prometheus.Registry
	logged   *rate.Limiter

	requests, finals, receipts *prometheus.CounterVec
	backlog, backlogAge        *prometheus.GaugeVec
}

func newMetrics(d *daemon) *metrics {
	m := &metrics{d: d, registry: prometheus.NewRegistry(), logged: rate.NewLimiter(loggedPerSecond, loggedPerSecond)}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), bindCollector{d})
	auto := promauto.With(m.registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return auto.NewCounterVec(prometheus.CounterOpts{Name: "gatewayd_" + name, Help: help}, labels)
	}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return auto.NewGaugeVec(prometheus.GaugeOpts{Name: "gatewayd_" + name, Help: help}, labels)
	}
	flag := func(name, help string, is func() bool) {
		auto.NewGaugeFunc(prometheus.GaugeOpts{Name: "gatewayd_" + name, Help: help}, func() float64 { return oneIf(is()) })
	}
	m.requests = counter("requests_total", "Requests taken in, by what became of them.", "class", "result")
	m.finals = counter("messages_final_total", "Messages that reached a final state.", "carrier", "class", "state", "reason")
	m.receipts = counter("receipts_total", "Receipts, each time that one got a new result.", "carrier", "result")
	m.backlog = gauge("backlog_messages", "Queued messages in the whole cluster.", "carrier", "class")
	m.backlogAge = gauge("backlog_oldest_seconds", "Age of the oldest queued message, rounded up to ten seconds.", "carrier", "class")
	flag("database_up", "Whether PostgreSQL answers.", func() bool { return d.databaseReady() == nil })
	flag("broker_up", "Whether RabbitMQ takes messages.", func() bool { return d.broker.Ready() == nil })
	flag("profiles_invalid", "Whether the last reload of the profiles was refused.", d.profiles.invalid.Load)
	return m
}

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func (m *metrics) request(class, result string) { m.requests.WithLabelValues(class, result).Inc() }

func (m *metrics) receipt(carrier string, result message.ReceiptResult) {
	m.receipts.WithLabelValues(carrier, string(result)).Inc()
}

func (m *metrics) messageChanged(before message.State, msg *message.Message) {
	level := slog.LevelDebug
	if msg.State.Final() {
		if !before.Final() {
			m.finals.WithLabelValues(msg.Carrier, msg.Class.String(), string(msg.State), string(msg.Reason)).Inc()
		}
		if m.logged.AllowN(msg.ChangedAt, 1) {
			level = slog.LevelInfo
		}
	}
	if ctx := context.Background(); m.d.log.Enabled(ctx, level) {
		m.d.log.Log(ctx, level, "message "+string(msg.State), "id", msg.ID, "class", msg.Class,
			"to", phone.Mask(msg.To), "carrier", msg.Carrier, "reason", msg.Reason)
	}
}

func (m *metrics) countBacklog(ctx context.Context) error {
	backlogs, err := lifecycle.Backlogs(ctx, m.d.db)
	if err != nil {
		return err
	}
	m.backlog.Reset()
	m.backlogAge.Reset()
	for _, b := range backlogs {
		m.backlog.WithLabelValues(b.Carrier, b.Class.String()).Set(float64(b.Messages))
		m.backlogAge.WithLabelValues(b.Carrier, b.Class.String()).Set(time.Since(b.First.Time()).Seconds())
	}
	return nil
}

// bindCollector reads this node's binds at each scrape.
type bindCollector struct{ d *daemon }

type bindMetric struct {
	desc  *prometheus.Desc
	kind  prometheus.ValueType
	value func(*carriers.BindStatus) float64
}

func perBind[N int | int64 | float64](name, help string, kind prometheus.ValueType, value func(*carriers.BindStatus) N) bindMetric {
	return bindMetric{
		prometheus.NewDesc("gatewayd_bind_"+name, help, []string{"carrier", "slot"}, nil), kind,
		func(s *carriers.BindStatus) float64 { return float64(value(s)) },
	}
}

var bindMetrics = func() []bindMetric {
	type status = *carriers.BindStatus
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
	return []bindMetric{
		perBind("up", "Whether the bind is bound and answering.", gauge, func(s status) float64 { return oneIf(s.Healthy) }),
		perBind("in_flight", "Unanswered submits.", gauge, func(s status) int { return s.InFlight }),
		perBind("window", "Unanswered submits allowed.", gauge, func(s status) int { return s.Window }),
		perBind("rate_limit", "Segments a second that this node may send to the carrier; 0 for no limit.", gauge, func(s status) float64 { return s.RateLimit }),
		perBind("response_seconds", "Usual time to a submit's answer.", gauge, func(s status) float64 { return s.ResponseTime.Seconds() }),
		perBind("heartbeat_seconds", "Time to the last enquire_link's answer.", gauge, func(s status) float64 { return s.HeartbeatTime.Seconds() }),
		perBind("flaps_total", "Links lost.", counter, func(s status) int { return s.Flaps }),
		perBind("submitted_total", "Submits written.", counter, func(s status) int64 { return s.Submitted }),
		perBind("accepted_total", "Submits accepted.", counter, func(s status) int64 { return s.Accepted }),
		perBind("refused_total", "Submits refused, other than throttled.", counter, func(s status) int64 { return s.Refused }),
		perBind("throttled_total", "Submits throttled.", counter, func(s status) int64 { return s.Throttled }),
		perBind("in_doubt_total", "Submits left unanswered.", counter, func(s status) int64 { return s.InDoubt }),
		perBind("receipts_total", "Receipts stored.", counter, func(s status) int64 { return s.Receipts }),
		perBind("inbound_total", "Inbound parts stored.", counter, func(s status) int64 { return s.Inbound }),
		perBind("deferred_total", "Receipts and inbound parts that the carrier was told to keep.", counter, func(s status) int64 { return s.Deferred }),
	}
}()

func (bindCollector) Describe(out chan<- *prometheus.Desc) {
	for _, m := range bindMetrics {
		out <- m.desc
	}
}

func (c bindCollector) Collect(out chan<- prometheus.Metric) {
	if !c.d.started.Load() {
		return
	}
	for _, s := range c.d.fleet.Status() {
		for _, m := range bindMetrics {
			out <- prometheus.MustNewConstMetric(m.desc, m.kind, m.value(&s), s.Carrier, strconv.Itoa(s.Slot))
		}
	}
}
