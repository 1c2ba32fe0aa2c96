package lifecycle

import (
	"context"
	"database/sql"
	"time"

	"gatewayd/internal/db"
	"gatewayd/internal/message"
)

// ToNumber lists the latest messages to a number, newest first.
func ToNumber(ctx context.Context, r db.Runner, digits string, limit int) ([]message.ID, error) {
	return db.Column[message.ID](ctx, r,
		`SELECT id FROM messages WHERE recipient = $1 ORDER BY id + 0 DESC LIMIT $2`, digits, limit)
}

// Awaiting is a message with parts for which a receipt may come.
type Awaiting struct {
	ID        message.ID
	To, From  string
	Node      int64
	Parts     message.Parts
	ClaimedAt time.Time
}

func awaiting(ctx context.Context, r db.Runner, from, carrier string, states message.PartStates, args ...any) (found []Awaiting, err error) {
	err = r.Each(ctx, `
		SELECT id, recipient, sender, node, parts, claimed_at FROM (`+from+`) m
		WHERE carrier = $1 AND translate(lower(parts), $2, '') <> lower(parts)`,
		func(rows *sql.Rows) error {
			var a Awaiting
			err := rows.Scan(&a.ID, &a.To, &a.From, &a.Node, &a.Parts, &a.ClaimedAt)
			found = append(found, a)
			return err
		}, append([]any{carrier, string(states)}, args...)...)
	return found, err
}

// AwaitingAt lists a carrier's messages to the given numbers that have a part in one of the states.
func AwaitingAt(ctx context.Context, r db.Runner, carrier string, numbers []string, states message.PartStates) ([]Awaiting, error) {
	return awaiting(ctx, r, `SELECT * FROM messages WHERE recipient = ANY($3::text[])`, carrier, states, db.Strings(numbers))
}

// LatelyUnanswered lists those of the latest messages whose submit to a carrier has no answer.
func LatelyUnanswered(ctx context.Context, r db.Runner, carrier string) ([]Awaiting, error) {
	return awaiting(ctx, r, `SELECT * FROM messages WHERE state <> 'queued' ORDER BY id DESC LIMIT 20000`, carrier, message.Unanswered)
}
