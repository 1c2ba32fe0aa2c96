package daemon

import (
	"context"
	"net/http"
	"time"

	"gatewayd/carriers"
	"gatewayd/internal/api"
	"gatewayd/internal/events"
)

// apiHandler serves accounts, and the carriers that report over HTTP.
func (d *daemon) apiHandler(s *stage) http.Handler {
	server := api.New(d.apiBackend)
	server.Refused = d.metrics.refusal
	s.every("tell waiting requests of an outage", 100*time.Millisecond, nil, func(context.Context) error {
		if d.databaseReady() != nil {
			server.Interrupt()
		}
		return nil
	})

	mux := http.NewServeMux()
	mux.Handle("/", server)
	mux.Handle("/v1/carriers/{carrier}/receipts", carriers.CallbackHandler(d.profiles.byName, func(delivery carriers.Delivery) {
		if d.databaseReady() != nil {
			delivery.Done(false)
			return
		}
		d.deliver(delivery)
	}))
	return mux
}

// apiBackend needs the database, but not the broker.
func (d *daemon) apiBackend() *api.Backend {
	if d.databaseReady() != nil || d.working() != nil || d.life.Routes.Load() == nil {
		return nil
	}
	return &api.Backend{Life: d.life, Intake: d.intake}
}

func (d *daemon) startWebhooks() {
	webhooks := &events.Webhooks{
		DB: d.db, Due: d.life.Due, Accounts: d.life.Accounts,
		Counted: d.metrics.webhook,
	}
	webhooks.Start()
}
