package daemon

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gatewayd/carriers"
	"gatewayd/internal/config"
	"gatewayd/internal/db"
	"gatewayd/internal/ops"
	"gatewayd/internal/run"
	"gatewayd/routing"
)

// declarePatience is how long a reload waits for the queues of a new carrier.
const declarePatience = 2 * time.Second

// profiles is the carrier profiles and routing rules in force. A reload swaps all of them or none.
type profiles struct {
	cfg     *config.Config
	current atomic.Pointer[routing.Files]
	next    atomic.Pointer[routing.Files] // the last that were read; ahead of current while their queues are declared
	invalid atomic.Bool                   // the last reload was refused
	asked   run.Signal
	orders  *db.Live[struct{}]

	unreviewed sync.Map // carriers whose stored receipts have not met their present profile
}

func loadProfiles(cfg *config.Config) (*profiles, error) {
	p := &profiles{cfg: cfg, asked: run.NewSignal()}
	p.current.Store(new(routing.Files))
	_, err := p.reload(func() {})
	return p, err
}

func (p *profiles) get() []*carriers.Profile { return p.current.Load().Profiles }

// needingQueues lists the carriers that are in force or about to be. One may come twice.
func (p *profiles) needingQueues() []*carriers.Profile {
	return slices.Concat(p.next.Load().Profiles, p.get())
}

func (p *profiles) byName(name string) *carriers.Profile {
	all := p.get()
	if i := slices.IndexFunc(all, func(c *carriers.Profile) bool { return c.Name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// reload keeps each unchanged profile's own value, and names the new and changed ones. It calls
// declare before it puts a new carrier in force.
func (p *profiles) reload(declare func()) (changed []string, err error) {
	loaded, err := routing.LoadFiles(p.cfg)
	if p.invalid.Store(err != nil); err != nil {
		return nil, err
	}
	for i, next := range loaded.Profiles {
		if old := p.byName(next.Name); old != nil && old.Equal(next) {
			loaded.Profiles[i] = old
		} else {
			changed = append(changed, next.Name)
			p.unreviewed.Store(next.Name, next)
		}
	}
	p.next.Store(loaded)
	if slices.ContainsFunc(changed, func(name string) bool { return p.byName(name) == nil }) {
		declare()
	}
	p.current.Store(loaded)
	return changed, nil
}

// watch starts to notice the reload command.
func (p *profiles) watch(ctx context.Context, d *db.DB) error {
	p.orders = db.NewLive(d, ops.ReloadTopic, func(context.Context, *db.DB) (*struct{}, error) {
		if p.orders.Get() != nil {
			p.asked.Raise()
		}
		return new(struct{}), nil
	})
	return p.orders.Refresh(ctx)
}

// follow reloads on each signal and each command, and then wakes the reconciler.
func (p *profiles) follow(ctx context.Context, signals <-chan os.Signal, declare func(context.Context) error, reconcile run.Signal) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		case <-p.asked:
		}
		changed, err := p.reload(func() {
			ctx, cancel := context.WithTimeout(ctx, declarePatience)
			defer cancel()
			_ = declare(ctx) // the regular declaration goes on trying, and logs what is wrong
		})
		if err != nil {
			slog.ErrorContext(ctx, "profiles were not reloaded; the running ones stay in force", "err", err)
			continue
		}
		slog.InfoContext(ctx, "profiles reloaded", "carriers", len(p.get()), "rules", len(p.current.Load().Rules.List), "new_or_changed", changed)
		reconcile.Raise()
	}
}

// reviewReceipts has the stored receipts of each new or changed carrier read again, once routing
// has its new profile.
func (d *daemon) reviewReceipts(ctx context.Context) error {
	var names []string
	for name, profile := range d.profiles.unreviewed.Range {
		if d.life.Routes.Load().Profile(name.(string)) == profile && d.profiles.unreviewed.CompareAndDelete(name, profile) {
			names = append(names, name.(string))
		}
	}
	if len(names) == 0 {
		return nil
	}
	return d.receipts.Review(ctx, names)
}
