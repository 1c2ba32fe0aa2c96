package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"golang.org/x/sync/errgroup"
)

const (
	parallelDeclares = 8
	// sweepInterval is how often one group is checked unasked, in turn. That finds a deleted queue
	// which no one consumes or publishes to.
	sweepInterval = 3 * time.Second
)

var errUndeclared = errors.New("the RabbitMQ queues are not declared yet")

// Declare makes t the topology, and waits until the broker has had all of it. It returns at once
// if that is already so. Whatever it returns, Run keeps t declared from then on: after a reconnect,
// a cancelled consumer or a returned publish.
//
// It fails only when ctx ends or with ErrConfiguration, and then the rest of t is declared. An
// event queue that exists with other settings is used as it is, and only logged as an error.
func (b *Broker) Declare(ctx context.Context, t Topology) error {
	d := b.declarer
	version := d.want(t)
	for {
		d.mu.Lock()
		declared, tried, err, changed := d.declared, d.tried, d.err, d.changed.next()
		d.mu.Unlock()
		if declared >= version {
			return nil
		}
		if tried >= version && errors.Is(err, ErrConfiguration) {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return errors.Join(ctx.Err(), b.Ready())
		}
	}
}

// declarer brings the broker in line with the wanted topology.
type declarer struct {
	log  *slog.Logger
	wake chan struct{}

	mu       sync.Mutex
	topology Topology
	groups   []*tracked
	byQueue  map[string]*tracked
	// Versions of the topology: the latest, the last that a pass ended on, the last that succeeded.
	wanted, tried, declared int
	err                     error // of the last pass on this connection
	changed                 signal
	swept                   int
}

type tracked struct {
	group
	doubted  bool   // guarded by the declarer's mutex
	tried    bool   // a declaration has ended, well or not; guarded likewise
	compared bool   // its settings have been found right
	logged   string // the last tolerated error
}

func newDeclarer(log *slog.Logger) *declarer {
	return &declarer{log: log, wake: make(chan struct{}, 1), err: errUndeclared}
}

func (d *declarer) want(t Topology) (version int) {
	t.Carriers = slices.Compact(slices.Sorted(slices.Values(t.Carriers)))
	t.EventQueues = slices.Compact(slices.Sorted(slices.Values(t.EventQueues)))
	d.mu.Lock()
	defer d.mu.Unlock()
	same := d.wanted > 0 && t.sameQueues(d.topology)
	d.topology = t
	if same {
		return d.wanted
	}
	known := d.byQueue
	d.groups, d.byQueue = nil, map[string]*tracked{}
	for _, g := range t.groups() {
		entry := known[g.queues[0].name]
		if entry == nil {
			entry = &tracked{group: g, doubted: true}
		}
		d.groups = append(d.groups, entry)
		for _, q := range g.queues {
			d.byQueue[q.name] = entry
		}
	}
	d.wanted++
	d.nudge()
	return d.wanted
}

func (d *declarer) nudge() {
	select {
	case d.wake <- struct{}{}:
	default:
	}
}

// ready stays nil while a pass adds to a declared topology, so a new account is no outage.
func (d *declarer) ready() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.err
}

func (d *declarer) wants(queue string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.byQueue[queue] != nil
}

// isNew reports whether a queue of the topology still awaits its first declaration.
func (d *declarer) isNew(queue string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	g := d.byQueue[queue]
	return g != nil && !g.tried
}

// doubt has a queue declared again, if it is part of the topology.
func (d *declarer) doubt(queue string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if g := d.byQueue[queue]; g != nil {
		g.doubted = true
		d.nudge()
	}
}

func (d *declarer) doubtAll() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, g := range d.groups {
		g.doubted = true
	}
	d.nudge()
}

// forget assumes nothing about the broker at the other end of a new connection.
func (d *declarer) forget() {
	d.doubtAll()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.err = errUndeclared
}

func (d *declarer) doubtNext() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.groups) > 0 {
		d.swept = (d.swept + 1) % len(d.groups)
		d.groups[d.swept].doubted = true
	}
}

func (d *declarer) run(ctx context.Context, c *connection) {
	sweep := time.NewTicker(sweepInterval)
	defer sweep.Stop()
	keepTrying(ctx, d.log, "cannot declare the RabbitMQ topology", func(working func()) error {
		for {
			if err := d.pass(ctx, c); err != nil {
				return err
			}
			working()
			select {
			case <-ctx.Done():
				return nil
			case <-d.wake:
			case <-sweep.C:
				d.doubtNext()
			}
		}
	})
}

// pass declares every doubted group.
func (d *declarer) pass(ctx context.Context, c *connection) error {
	d.mu.Lock()
	version, groups, onCreate := d.wanted, d.groups, d.topology.OnCreate
	d.mu.Unlock()
	if version == 0 {
		return nil
	}
	if hasCode(c.withChannel(inspectExchanges), amqp.NotFound) {
		d.doubtAll() // bindings go with their exchange
	}

	failures := make([]error, len(groups))
	if failures[0] = d.settle(ctx, c, groups[0], nil); failures[0] == nil {
		var workers errgroup.Group
		workers.SetLimit(parallelDeclares)
		for i := 1; i < len(groups); i++ {
			workers.Go(func() error {
				failures[i] = d.settle(ctx, c, groups[i], onCreate)
				return nil
			})
		}
		_ = workers.Wait() // the failures are in the slice
	}
	err := summarize(failures)

	d.mu.Lock()
	defer d.mu.Unlock()
	d.tried, d.err = version, err
	if err == nil {
		d.declared = version
	}
	d.changed.notify()
	return err
}

// settle declares a group if it is in doubt. A doubt raised meanwhile stands for the next pass.
func (d *declarer) settle(ctx context.Context, c *connection, g *tracked, onCreate func(context.Context, string) error) error {
	if !d.setDoubted(g, false) {
		return nil
	}
	err := g.declare(ctx, c, !g.compared, onCreate)
	d.mu.Lock()
	g.tried = true
	d.mu.Unlock()
	g.compared = g.compared || err == nil
	if g.account != "" && errors.Is(err, ErrConfiguration) {
		if g.logged != err.Error() {
			g.logged = err.Error()
			d.log.Error("an account's event queue is not as the gateway would declare it", "account", g.account, "error", err)
		}
		return nil
	}
	if err != nil {
		d.setDoubted(g, true)
	}
	return err
}

func (d *declarer) setDoubted(g *tracked, doubted bool) (was bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	was, g.doubted = g.doubted, doubted
	return was
}

// summarize keeps one failure of many, a passing one first: it may hide further faults.
func summarize(failures []error) error {
	failures = slices.DeleteFunc(failures, func(err error) bool { return err == nil })
	if len(failures) < 2 {
		return errors.Join(failures...)
	}
	passing := slices.IndexFunc(failures, func(err error) bool { return !errors.Is(err, ErrConfiguration) })
	return fmt.Errorf("%w (and %d more)", failures[max(passing, 0)], len(failures)-1)
}
