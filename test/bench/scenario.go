package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"gatewayd/internal/dev/sim"
)

// What both sides are given.
const (
	binds  = 8
	window = 100
	sender = "Shop"
	text   = "Your order has shipped and arrives tomorrow."
)

// baseline names the scenario that most targets are set against.
const baseline = "kannel"

// scenario is a system with its carriers and its traffic.
type scenario struct {
	name, title string
	// start brings up a system that sends to the row's carriers. It registers what must be stopped
	// with the row's lab, and may replace the row's traffic.
	start   func(ctx context.Context, r *row) (system, error)
	network network
	// The rate should be at least target times that of the scenario named against.
	target  float64
	against string
}

// network describes a scenario's carriers, which are all alike, and the distance to its database.
type network struct {
	carriers, binds, window int
	quirks                  sim.Quirks
	profile, smpp           []string // more lines for each profile, and for its smpp section
	// The round trips that delay proxies add. Zero means no proxy.
	carrierRTT, databaseRTT time.Duration
}

var (
	oneCarrier  = network{carriers: 1, binds: binds, window: window}
	tenCarriers = network{carriers: 10, binds: 1, window: window, quirks: sim.Quirks{
		IDs: "uuid", ReceiptDelay: time.Second, ReceiptJitter: time.Second,
	}}
	startSingle = amqpGateway{batch: 1}.start
)

// rateScenarios take turns, round by round.
var rateScenarios = []scenario{
	{baseline, "Kannel, nothing stored", startKannel, oneCarrier, 0, ""},
	{"single", "one request and one event a message", startSingle, oneCarrier, 2.5, baseline},
	{"batched", "requests and events in batches of 100", amqpGateway{batch: 100}.start, oneCarrier, 6, baseline},
	{"http", "one HTTP request and one event a message", httpGateway{batch: 1}.start, oneCarrier, 2, baseline},
	{"http_batched", "HTTP requests and events in batches of 100", httpGateway{batch: 100}.start, oneCarrier, 3, baseline},
	{"sendsms", "sendsms with callbacks, under Kannel's client", startSendsms, oneCarrier, 1.5, baseline},
	{"smpp", "a customer's binds, with receipts", smppGateway{binds}.start, oneCarrier, 4, baseline},
	{"campaign", "a campaign's file, and events in batches of 100", startCampaign, oneCarrier, 3, baseline},
	{"mix", "a realistic mix, one request and one event a message", startMix, tenCarriers, 0.8, "single"},
}

func measureLateReceipts(ctx context.Context, l *lab) error {
	late := oneCarrier
	late.quirks = sim.Quirks{IDs: "uuid", ReceiptDelay: time.Second}
	messages := l.scaled(30_000)
	rows, err := runRounds(ctx, l, []scenario{
		{"kannel_late", "Kannel, receipts a second late, UUID ids", startKannel, late, 0, ""},
		{"late", "gatewayd on the same", startSingle, late, 2.2, "kannel_late"},
	}, l.WarmUp/2+1, messages)
	if err != nil {
		return err
	}
	return reportRates(ctx, l, rows, messages)
}

// step is a part of the run that has the machine to itself.
type step struct {
	name string
	run  func(context.Context, *lab) error
}

// laterSteps follow the rates. Idle is last, since it leaves the broker with hundreds of queues.
var laterSteps = []step{
	{"late", measureLateReceipts},
	{"ported", measurePorted},
	{"latency", measureLatency},
	{"otp", measureOTP},
	{"otp_db_2ms", measureDistantOTP},
	{"window", measureWindow},
	{"db_2ms", measureDatabase2ms},
	{"db_10ms", measureDatabase10ms},
	{"carrier_2ms", measureCarrier2ms},
	{"year", measureYear},
	{"fair", measureFairness},
	{"kill", measureKills},
	{"snapshot", measureSnapshot},
	{"soak", soak},
	{"idle_binds", measureIdleCustomers},
	{"idle", measureIdle},
}

// longSteps run only when they are named.
var longSteps = []string{"snapshot", "soak"}

// sendFunc hands requests over. It does not wait for their statuses.
type sendFunc func(context.Context) error

// system is something that sends SMS, with a client that reports final statuses to the row's tallies.
type system interface {
	// prepare connects and encodes the requests, off the clock.
	prepare(ctx context.Context, orders []order) (sendFunc, error)
	// gateway is nil if the system is not gatewayd.
	gateway() *gateway
	// processes are those whose CPU time counts, with their descendants.
	processes() processes
}

func usualScenarios() string {
	var names []string
	for _, s := range rateScenarios {
		names = append(names, s.name)
	}
	for _, s := range laterSteps {
		if !slices.Contains(longSteps, s.name) {
			names = append(names, s.name)
		}
	}
	return strings.Join(names, ",")
}
