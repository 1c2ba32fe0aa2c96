package ops

import (
	"context"
	"errors"
	"time"

	"gatewayd/internal/account"
	"gatewayd/internal/db"
	"gatewayd/internal/due"
	"gatewayd/internal/events"
	"gatewayd/internal/inbound"
	"gatewayd/internal/lifecycle"
	"gatewayd/internal/message"
	"gatewayd/internal/run"
)

const (
	republishChunk = 500
	// republishAhead keeps old events from standing long in front of new ones.
	republishAhead = 5000
)

// Republish orders an account's events of a time range to be published again: each message's
// latest status, and inbound messages. They keep their id and sequence.
type Republish struct {
	Account  *account.Account
	From, To time.Time // To is left out
	DryRun   bool
}

// Run goes only as fast as the daemons publish, and calls progress with the count so far.
func (r Republish) Run(ctx context.Context, d *db.DB, progress func(events int)) (total int, err error) {
	if !r.From.Before(r.To) {
		return 0, errors.New("the time range is empty: from must be before to")
	}
	for _, source := range []func(context.Context, *db.DB, message.ID, *due.Plan) (message.ID, int, error){r.statuses, r.inbound} {
		for after := message.ID(0); ; {
			var plan due.Plan
			last, planned, err := source(ctx, d, after, &plan)
			if err == nil && !r.DryRun {
				err = r.store(ctx, d, &plan)
			}
			if err != nil {
				return total, err
			}
			if last == 0 {
				break
			}
			after, total = last, total+planned
			progress(total)
		}
	}
	return total, nil
}

func (r Republish) statuses(ctx context.Context, d *db.DB, after message.ID, plan *due.Plan) (last message.ID, planned int, err error) {
	ids, err := lifecycle.ChangedBetween(ctx, d, r.Account.ID, r.From, r.To, after, republishChunk)
	if err != nil || len(ids) == 0 {
		return 0, 0, err
	}
	messages, err := lifecycle.Read(ctx, d, ids)
	for _, m := range messages {
		if m.State.Final() || r.Account.AllEvents {
			planned++
			err = errors.Join(err, events.AddStatus(plan, r.Account, m))
		}
	}
	return ids[len(ids)-1], planned, err
}

func (r Republish) inbound(ctx context.Context, d *db.DB, after message.ID, plan *due.Plan) (last message.ID, planned int, err error) {
	messages, err := inbound.Between(ctx, d, r.Account.ID, r.From, r.To, after, republishChunk)
	for _, m := range messages {
		last, err = m.ID, errors.Join(err, events.AddNotice(plan, m.Event(r.Account)))
	}
	return last, len(messages), err
}

func (r Republish) store(ctx context.Context, d *db.DB, plan *due.Plan) error {
	for len(plan.Work) > 0 {
		waiting, err := events.Waiting(ctx, d, r.Account.Name)
		if err != nil {
			return err
		}
		if waiting < republishAhead {
			return d.Tx(ctx, func(tx *db.Tx) error { return due.New(d, 0).Add(ctx, tx, plan.Work...) })
		}
		run.Sleep(ctx, 200*time.Millisecond)
	}
	return nil
}
