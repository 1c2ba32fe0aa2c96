package events

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"gatewayd/internal/account"
	"gatewayd/internal/db"
	"gatewayd/internal/due"
	"gatewayd/queue"
)

// Jams knows the accounts whose event queue is full and for which too many more events wait in
// the outbox. The zero value knows of none.
type Jams struct {
	full atomic.Pointer[[]string]
	next time.Time // belongs to Refresh
}

// Full reports whether the account must not cause more events for now. It is cheap.
func (j *Jams) Full(account string) bool {
	full := j.full.Load()
	return full != nil && slices.Contains(*full, account)
}

// Unwanted reports whether an account does without its full event queue.
type Unwanted func(ctx context.Context, account string) (bool, error)

// UnwantedQueue holds for a queue without a consumer whose account learns its results over HTTP:
// it has a webhook, or no RabbitMQ user.
func UnwantedQueue(broker *queue.Broker, accounts *db.Live[account.Directory]) Unwanted {
	return func(ctx context.Context, name string) (bool, error) {
		a := accounts.Get().ByName(name)
		if a == nil || !a.EventQueue || a.Webhook == nil && a.AMQPUser != "" {
			return false, nil
		}
		_, consumers, err := broker.Depth(ctx, queue.EventsQueue(name))
		return err == nil && consumers == 0, err
	}
}

// Refresh counts the waiting events of accounts that the broker has refused, and discards those
// that are too many for an unwanted queue. However often it is called, it spends at most a
// hundredth of the time on that. Calls must not overlap.
func (j *Jams) Refresh(ctx context.Context, r db.Runner, limit int, unwanted Unwanted) error {
	started := time.Now()
	if started.Before(j.next) {
		return nil
	}
	jammed, err := db.Column[string](ctx, r, `SELECT account FROM event_jams`)
	if err != nil {
		return err
	}
	var full []string
	for _, account := range jammed {
		waiting, err := Waiting(ctx, r, account)
		if err == nil && waiting == 0 {
			err = r.Run(ctx, `DELETE FROM event_jams WHERE account = $1`, account)
		} else if err == nil && waiting >= limit {
			waiting, err = discardUnwanted(ctx, r, account, waiting, unwanted)
		}
		if err != nil {
			return err
		}
		if waiting >= limit {
			full = append(full, account)
		}
		if waiting >= limit && !j.Full(account) {
			slog.WarnContext(ctx, "intake pauses for an account whose events nobody reads", "account", account, "waiting", waiting)
		} else if waiting < limit && j.Full(account) {
			slog.InfoContext(ctx, "intake goes on for an account whose events are read again", "account", account)
		}
	}
	j.full.Store(&full)
	j.next = started.Add(min(100*time.Since(started), 10*time.Second))
	return nil
}

func discardUnwanted(ctx context.Context, r db.Runner, account string, waiting int, unwanted Unwanted) (left int, err error) {
	if yes, err := unwanted(ctx, account); !yes {
		return waiting, err
	}
	slog.WarnContext(ctx, "events are left out of a full queue that nobody reads; turn it off with --no-event-queue", "account", account, "events", waiting)
	return 0, due.Discard(ctx, r, Kind, account+".")
}

// Waiting counts an account's events in the outbox.
func Waiting(ctx context.Context, r db.Runner, account string) (int, error) {
	return due.Overdue(ctx, r, Kind, account+".")
}

func noteJam(ctx context.Context, r db.Runner, account string) error {
	return r.Run(ctx, `INSERT INTO event_jams VALUES ($1) ON CONFLICT DO NOTHING`, account)
}
