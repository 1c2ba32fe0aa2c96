package daemon

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"gatewayd/carriers"
	"gatewayd/internal/config"
	"gatewayd/internal/db"
	"gatewayd/internal/ops"
	"gatewayd/internal/run"
	"gatewayd/routing"
)

// profiles is the carrier profiles and routing rules in force. A reload swaps all of them or none.
type profiles struct {
	cfg     *config.Config
	current atomic.Pointer[routing.Files]
	invalid atomic.Bool // the last reload was refused
	asked   run.Signal
	orders  *db.Live[struct{}]

	unreviewed sync.Map // carriers whose stored receipts have not met their present profile
}

func loadProfiles(cfg *config.Config) (*profiles, error) {
	p := &profiles{cfg: cfg, asked: run.NewSignal()}
	p.current.Store(new(routing.Files))
	_, err := p.reload()
	return p, err
}

func (p *profiles) get() []*carriers.Profile { return p.current.Load().Profiles }

func (p *profiles) byName(name string) *carriers.Profile {
	all := p.get()
	if i := slices.IndexFunc(all, func(c *carriers.Profile) bool { return c.Name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// reload keeps each unchanged profile's own value, and names the new and changed ones.
func (p *profiles) reload() (changed []string, err error) {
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
func (p *profiles) follow(ctx context.Context, signals <-chan os.Signal, reconcile run.Signal) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		case <-p.asked:
		}
		changed, err := p.reload()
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
