package lifecycle

import (
	"context"
	"slices"
	"strconv"
	"time"

	"gatewayd/internal/cluster"
	"gatewayd/internal/db"
	"gatewayd/internal/due"
	"gatewayd/internal/message"
)

// A paused account's messages stay queued, and claims drop their hints. Release is the due work
// that dispatches them anew. Its key is the account's id.
const Release due.Kind = "release"

// ReleaseWork books that for the end of a pause.
func ReleaseWork(account int64, at time.Time) due.Work {
	return due.Work{Kind: Release, Key: strconv.FormatInt(account, 10), At: at, Items: 1}
}

// PausedAccounts is as this node last heard.
func (l *Lifecycle) PausedAccounts(now time.Time) []int64 {
	return l.Orders.Get().InForce(now).Accounts()
}

// noteHeld finds which of the messages' accounts are paused. The database has the last word: a node
// that has not yet heard of a resume would otherwise drop the very hints that the resume sends.
func (b *Batch) noteHeld(ctx context.Context, waiting []*message.Message) error {
	paused := b.life.PausedAccounts(b.Now)
	if len(paused) == 0 || !slices.ContainsFunc(waiting, func(m *message.Message) bool { return slices.Contains(paused, m.Account) }) {
		return nil
	}
	controls, err := cluster.ControlsInForce(ctx, b.tx)
	b.held = controls.Accounts()
	return err
}

// EachQueued hands over the ids of a carrier's queued messages of a class, oldest first, in chunks.
// An account of 0 stands for all.
func EachQueued(ctx context.Context, r db.Runner, carrier string, class message.Class, account int64, chunk int, use func([]message.ID) error) error {
	stretches, err := Stretches(ctx, r, carrier, class)
	if err != nil {
		return err
	}
	for _, s := range stretches {
		for from, end := s.First, message.FirstID(s.First.Time().Add(stretchTime)); ; {
			ids, err := db.Column[message.ID](ctx, r, `
				SELECT id FROM messages
				WHERE id >= $1 AND id < $2 AND carrier = $3 AND class = $4 AND state = 'queued' AND $5::int8 IN (0, account_id)
				ORDER BY id LIMIT $6`, int64(from), int64(end), carrier, int(class), account, chunk)
			if err != nil {
				return err
			} else if len(ids) == 0 {
				break
			}
			from = ids[len(ids)-1] + 1
			if err := use(ids); err != nil {
				return err
			}
		}
	}
	return nil
}
