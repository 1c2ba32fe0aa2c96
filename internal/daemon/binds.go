package daemon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"gatewayd/carriers"
	"gatewayd/internal/cluster"
	"gatewayd/internal/lifecycle"
	"gatewayd/internal/run"
	"gatewayd/routing"
)

const (
	// connectGrace is how long a bind may connect or drain before its carrier counts as down.
	connectGrace = 2 * time.Second
	// strandedAfter keeps a quick reconnect from moving a whole backlog.
	strandedAfter = 750 * time.Millisecond
	// staleBeat is how long after the last heartbeat the database counts as unreachable.
	staleBeat = 3 * time.Second
)

// binds ties leases to binds: at each heartbeat it reports the binds' health, runs those whose
// lease this node holds, and tells routing which carriers are up anywhere in the cluster.
type binds struct {
	life     *lifecycle.Lifecycle
	fleet    *carriers.Fleet
	profiles *profiles
	wake     run.Signal
	joined   chan struct{} // closed by the first heartbeat

	failing map[string]bool // by lease; belongs to beat
	state   atomic.Pointer[bindsState]
}

type bindsState struct {
	at        time.Time
	err       error
	downSince map[string]time.Time // by carrier
	wanted    map[string]bool      // leases that any node has a profile for
}

func newBinds(life *lifecycle.Lifecycle, fleet *carriers.Fleet, p *profiles) *binds {
	b := &binds{life: life, fleet: fleet, profiles: p, wake: run.NewSignal(), joined: make(chan struct{})}
	b.state.Store(&bindsState{err: errors.New("starting")})
	life.Routes.Store(routing.NewTable(nil))
	return b
}

func lease(carrier string, slot int) string { return carrier + "/" + strconv.Itoa(slot) }

func (b *binds) followFleet(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-b.fleet.Changed():
			b.wake.Raise()
			run.Sleep(ctx, 20*time.Millisecond) // binds tend to change together
		}
	}
}

func (b *binds) beat(ctx context.Context) error {
	profiles := b.profiles.get()
	err := b.life.Node.Beat(ctx, b.report(profiles), func(view *cluster.View) { b.apply(view, profiles) })
	if err != nil {
		failed := *b.state.Load()
		failed.err = err
		b.state.Store(&failed)
		return err
	}
	select {
	case <-b.joined:
	default:
		close(b.joined)
	}
	return nil
}

func (b *binds) report(profiles []*carriers.Profile) cluster.Report {
	report := cluster.Report{Wants: slices.Clone(jobs)}
	for _, p := range profiles {
		for slot := range p.Slots() {
			report.Wants = append(report.Wants, lease(p.Name, slot))
		}
	}
	failing := map[string]bool{}
	for _, s := range b.fleet.Status() {
		name := lease(s.Carrier, s.Slot)
		report.InUse = append(report.InUse, name)
		inPassing := s.State == carriers.StateConnecting || s.State == carriers.StateDraining
		if !s.Healthy && (!inPassing || b.failing[name] || time.Since(s.Since) > connectGrace) {
			failing[name] = true
		}
	}
	b.failing, report.Failing = failing, slices.Sorted(maps.Keys(failing))
	return report
}

func (b *binds) apply(view *cluster.View, profiles []*carriers.Profile) {
	now, earlier := time.Now(), b.state.Load()
	state := &bindsState{at: now, downSince: map[string]time.Time{}, wanted: map[string]bool{}}
	failing := map[string]bool{}
	for _, m := range view.Members {
		for _, name := range m.Failing {
			failing[name] = true
		}
		for _, name := range m.Wants {
			state.wanted[name] = true
		}
	}
	var assignments []carriers.Assignment
	candidates := make([]routing.Carrier, len(profiles))
	for i, p := range profiles {
		candidates[i].Profile = p
		mine := carriers.Assignment{Profile: p}
		for slot := range p.Slots() {
			name := lease(p.Name, slot)
			candidates[i].Up = candidates[i].Up || (p.SlotSends(slot) && !failing[name])
			if _, held := slices.BinarySearch(view.Mine, name); held {
				mine.Slots = append(mine.Slots, slot)
			}
		}
		if len(mine.Slots) > 0 {
			assignments = append(assignments, mine)
		}
		if since, was := earlier.downSince[p.Name]; !candidates[i].Up && was {
			state.downSince[p.Name] = since
		} else if !candidates[i].Up {
			state.downSince[p.Name] = now
		}
	}
	b.life.Routes.Store(routing.NewTable(candidates))
	b.state.Store(state)
	b.fleet.Apply(assignments)
}

// stranded says why a carrier's waiting messages should move, or "" if they should not.
func (b *binds) stranded(carrier string) string {
	state := b.state.Load()
	if !state.wanted[lease(carrier, 0)] {
		return carrier + " was removed or disabled"
	}
	if since, down := state.downSince[carrier]; down && time.Since(since) > strandedAfter {
		return carrier + " was down"
	}
	return ""
}

// databaseReady judges the database by the heartbeat.
func (b *binds) databaseReady() error {
	state := b.state.Load()
	if age := time.Since(state.at); state.err == nil && age > staleBeat {
		return fmt.Errorf("no answer for %s", age.Round(time.Second))
	}
	return state.err
}
