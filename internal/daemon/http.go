package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"gatewayd/carriers"
)

// listen starts both listeners and returns this node's name. Only one process on a host can have
// the admin address, so a node that finds its name taken knows that the other is dead.
func (d *daemon) listen(s *stage) (name string, err error) {
	admin := http.NewServeMux()
	admin.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	admin.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := d.ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
	admin.Handle("GET /metrics", promhttp.HandlerFor(d.metrics.registry, promhttp.HandlerOpts{}))
	address, err := d.serveHTTP(s, "admin.listen", d.cfg.Admin.Listen, admin)
	if err != nil {
		return "", err
	}

	api := http.NewServeMux()
	api.Handle("/v1/carriers/{carrier}/receipts", carriers.CallbackHandler(d.profiles.byName, func(delivery carriers.Delivery) {
		if d.databaseReady() != nil {
			delivery.Done(false)
			return
		}
		d.deliver(delivery)
	}))
	if _, err := d.serveHTTP(s, "api.listen", d.cfg.API.Listen, api); err != nil {
		return "", err
	}
	host, err := os.Hostname()
	return host + " " + address, err
}

func (d *daemon) serveHTTP(s *stage, key, address string, handler http.Handler) (string, error) {
	listener, err := new(net.ListenConfig).Listen(s.ctx, "tcp", address)
	if err != nil {
		return "", fmt.Errorf("%s: %w", key, err)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute}
	s.start(func(ctx context.Context) {
		defer context.AfterFunc(ctx, func() { _ = server.Close() })()
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			d.log.ErrorContext(ctx, "a listener failed", "listener", key, "err", err)
		}
	})
	return listener.Addr().String(), nil
}

func (d *daemon) databaseReady() error {
	if !d.started.Load() {
		return errors.New("PostgreSQL: not reached yet")
	}
	if err := d.binds.databaseReady(); err != nil {
		return fmt.Errorf("PostgreSQL: %w", err)
	}
	return nil
}

func (d *daemon) ready() error { return errors.Join(d.working(), d.databaseReady(), d.broker.Ready()) }
