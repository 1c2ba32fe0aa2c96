package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync/atomic"
	"time"

	"gatewayd/internal/localenv"
	"gatewayd/internal/sim"
)

// row is a running scenario with a carrier of its own.
type row struct {
	scenario
	lab     *lab
	system  system
	tally   atomic.Pointer[tally] // of the latest round
	sent    int
	results []result
}

// result is one round's rate, and the CPU time that a message took.
type result struct {
	rate float64
	cpu  usage
}

func startRow(ctx context.Context, l *lab, s scenario) (*row, error) {
	r := &row{scenario: s, lab: l}
	r.tally.Store(newTally(0, 0))
	carrier, err := sim.Listen(localenv.Address(0), sim.Habits{CountOnly: true}, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	carrier.OnSubmit(func(s *sim.Submit) { r.tally.Load().submitted(s.To) })
	l.background(carrier.Run)

	if r.system, err = s.start(ctx, l, s.name, carrier.Addr()); err != nil {
		return nil, err
	}
	binding, cancel := context.WithTimeout(ctx, l.Patience)
	defer cancel()
	if record, err := carrier.Wait(binding, func(r sim.Record) bool { return r.Bound == binds }); err != nil {
		return nil, fmt.Errorf("%d of %d binds came up: %w", record.Bound, binds, err)
	}
	_, err = r.measure(ctx, l.WarmUp)
	return r, err
}

// measure times one round from the first request to the last final status, and then checks it.
func (r *row) measure(ctx context.Context, messages int) (result, error) {
	t := newTally(r.sent, messages)
	send, err := r.system.prepare(ctx, t)
	if err != nil {
		return result{}, err
	}
	runtime.GC()
	if err := awaitQuiet(ctx, r.lab.serverPIDs()); err != nil {
		return result{}, err
	}
	if err := r.tally.Swap(t).check(); err != nil {
		return result{}, fmt.Errorf("after the round before: %w", err)
	}
	r.sent += messages

	sending, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go cancelWhenStalled(sending, t, r.lab.Patience, cancel)

	before, err := r.system.processes().usage()
	if err != nil {
		return result{}, err
	}
	began := time.Now()
	err = send(sending)
	elapsed := time.Since(began)
	after, usageErr := r.system.processes().usage()
	if err := errors.Join(err, context.Cause(sending), usageErr, t.check()); err != nil {
		return result{}, err
	}
	return result{float64(messages) / elapsed.Seconds(), after.perMessage(before, messages)}, r.system.verify(ctx, r.sent)
}

func cancelWhenStalled(ctx context.Context, t *tally, patience time.Duration, cancel context.CancelCauseFunc) {
	for {
		left := t.left.Load()
		select {
		case <-ctx.Done():
			return
		case <-time.After(patience):
			if t.left.Load() == left {
				cancel(fmt.Errorf("no final status came for %s; --keep keeps the logs", patience))
			}
		}
	}
}
