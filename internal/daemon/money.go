package daemon

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"gatewayd/internal/account"
	"gatewayd/internal/billing"
	"gatewayd/internal/money"
	"gatewayd/internal/stats"
)

// foldInterval trades the work of folding against the changes that each report must add up itself.
const foldInterval = 5 * time.Second

func (d *daemon) startMoney(s *stage) {
	s.every("fold the traffic counts", foldInterval, nil, func(ctx context.Context) error { return stats.Fold(ctx, d.patient) })
	s.every("forget old counts by the minute", stats.Quarter, nil, func(ctx context.Context) error {
		return stats.ForgetMinutes(ctx, d.patient, time.Now())
	})
	s.every("watch the balances", time.Second, nil, d.balanceWatcher())
}

func (d *daemon) balanceWatcher() func(context.Context) error {
	gauge := func(name, help string) *prometheus.GaugeVec {
		opts := prometheus.GaugeOpts{Name: "gatewayd_account_" + name, Help: help}
		return promauto.With(d.metrics.registry).NewGaugeVec(opts, []string{"account", "currency"})
	}
	balance := gauge("balance", "The balance, in the account's currency.")
	frozen := gauge("frozen", "The part of the balance that is held for messages under way.")
	low := gauge("low_balance", "Whether the balance is below the account's --low-balance.")
	return func(ctx context.Context) error {
		balances, err := billing.Balances(ctx, d.db)
		if err != nil {
			return err
		}
		for _, a := range d.life.Accounts.Get().All() {
			if b, known := balances[a.ID]; known && a.Currency != "" {
				balance.WithLabelValues(a.Name, a.Currency).Set(float64(b.Balance) / float64(money.Unit))
				frozen.WithLabelValues(a.Name, a.Currency).Set(float64(b.Frozen) / float64(money.Unit))
				low.WithLabelValues(a.Name, a.Currency).Set(oneIf(a.Billing != account.Unbilled && billing.IsLow(a, b.Balance)))
			}
		}
		return nil
	}
}
