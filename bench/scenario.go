package main

import (
	"context"
	"slices"
	"strings"
)

// What both sides are given.
const (
	binds  = 8
	window = 100
	sender = "Shop"
	text   = "Your order has shipped and arrives tomorrow."
)

// baseline names the scenario that ratios are taken against.
const baseline = "kannel"

// scenario is one row of the report. To add one, list it here.
type scenario struct {
	name, title string
	// start brings up a system that sends to the carrier at address. It registers what must be
	// stopped with the lab.
	start func(ctx context.Context, l *lab, name, address string) (system, error)
}

var scenarios = []scenario{
	{baseline, "Kannel, nothing stored", startKannel},
	{"single", "gatewayd, one request and one event a message", amqpGateway{batch: 1}.start},
	{"batched", "gatewayd, requests and events in batches of 100", amqpGateway{batch: 100}.start},
	{"http", "gatewayd, one HTTP request and one event a message", httpGateway{batch: 1}.start},
	{"http_batched", "gatewayd, HTTP requests and events in batches of 100", httpGateway{batch: 100}.start},
	{"campaign", "gatewayd, a campaign's file and events in batches of 100", startCampaign},
}

// system is something that sends SMS, with its client.
type system interface {
	// prepare connects and encodes the requests for t's messages, off the clock. The function that it
	// returns sends them, reports each final status to t, and ends when t is complete or ctx ends.
	prepare(ctx context.Context, t *tally) (send func(context.Context) error, err error)
	// verify checks the system's own books after it has sent this many messages in all.
	verify(ctx context.Context, sent int) error
	// processes are those whose CPU time counts, with their descendants.
	processes() processes
}

func scenarioNames() string {
	var names []string
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	return strings.Join(names, ",")
}

func chosenScenarios(names []string) []scenario {
	return slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool { return !slices.Contains(names, s.name) })
}
