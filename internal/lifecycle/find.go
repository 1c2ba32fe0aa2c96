package lifecycle

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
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

// LatelyUnanswered lists messages whose submit to a carrier has no answer, some maybe twice. No index
// leads to them, so it looks where submits are being made: among the newest messages and, if a
// backlog may hide them, around the oldest that waits in each of the carrier's classes and in all.
func LatelyUnanswered(ctx context.Context, r db.Runner, carrier string) ([]Awaiting, error) {
	return unansweredWithin(ctx, r, carrier, 20_000)
}

const (
	newest = `SELECT * FROM (SELECT * FROM messages ORDER BY id DESC LIMIT 3 * $3::int8) m WHERE state <> 'queued' LIMIT $3`
	around = `(SELECT * FROM messages WHERE id < $4 ORDER BY id DESC LIMIT $3) UNION ALL (SELECT * FROM messages WHERE id >= $4 ORDER BY id LIMIT $3)`
)

// unansweredWithin reads a few times reach messages, however many wait.
func unansweredWithin(ctx context.Context, r db.Runner, carrier string, reach int) ([]Awaiting, error) {
	heads, err := backlogHeads(ctx, r, carrier, 2*reach)
	if err != nil {
		return nil, err
	}
	found, err := awaiting(ctx, r, newest, carrier, message.Unanswered, reach)
	if err != nil {
		return nil, err
	}
	for _, head := range heads {
		more, err := awaiting(ctx, r, around, carrier, message.Unanswered, reach, int64(head))
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return found, nil
}

// backlogHeads gives none if fewer than least messages wait.
func backlogHeads(ctx context.Context, r db.Runner, carrier string, least int) (heads []message.ID, err error) {
	lanes, err := Backlogs(ctx, r)
	waiting := 0
	for _, lane := range lanes {
		waiting += lane.Messages
	}
	if err != nil || waiting < least {
		return nil, err
	}
	oldest := slices.MinFunc(lanes, func(a, b Backlog) int { return cmp.Compare(a.First, b.First) })
	for _, lane := range lanes {
		if lane.Carrier == carrier || lane == oldest {
			head, err := lane.Queued(ctx, r, 0, 0, 1)
			if err != nil {
				return nil, err
			} else if len(head) == 0 { // it has just been sent
				head = []message.ID{lane.First}
			}
			heads = append(heads, head...)
		}
	}
	return heads, nil
}
