package messages

import (
	"context"
	"database/sql"
	"time"

	"gatewayd/internal/domain/message"
	"gatewayd/internal/domain/phone"
	"gatewayd/internal/platform/db"
)

// ToNumber lists the latest messages to a phone, in any spelling of its number, newest first.
func ToNumber(ctx context.Context, r db.Runner, digits string, limit int) ([]message.ID, error) {
	return ToAnyOf(ctx, r, phone.Spellings(digits), Page{Limit: limit})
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

// AwaitingAt lists a carrier's messages to the given phones, in any spelling, that have a part in one of the states.
// It may leave out those that were claimed before since.
func AwaitingAt(ctx context.Context, r db.Runner, carrier string, numbers []string, states message.PartStates, since time.Time) ([]Awaiting, error) {
	ranges, err := changedBetween(ctx, r, since, time.Now().Add(db.Day)) // a claim is a change, and clocks differ
	if err != nil {
		return nil, err
	}
	var spellings []string
	for _, digits := range numbers {
		spellings = append(spellings, phone.Spellings(digits)...)
	}
	return awaiting(ctx, r, `SELECT m.* FROM unnest($4::int8[], $5::int8[]) within(first_id, last_id), LATERAL (
			SELECT id, recipient, sender, node, parts, claimed_at, carrier FROM messages
			WHERE recipient = ANY($3::text[]) AND `+db.AtLeast("id", "first_id")+` AND `+db.AtLeast("last_id", "id")+`
				AND `+db.IDsFrom("id", ranges[0].first)+` OFFSET 0) m`,
		carrier, states, db.Strings(spellings),
		db.Int8s(ranges, func(r idRange) message.ID { return r.first }),
		db.Int8s(ranges, func(r idRange) message.ID { return r.end - 1 }))
}

// UnansweredScan says how far Unanswered searches.
type UnansweredScan struct {
	DoubtedSince time.Time // parts in doubt that were claimed earlier are left out
	OverdueBy    time.Time // claims whose response is not overdue by then may be left out
	Limit        int       // of the messages that it may read to find the claims
}

// Unanswered lists the messages whose submit to a carrier has no response, or reports false if there are too
// many to read. A claimed message's bundle is due when the response is overdue, which is how it is found.
func Unanswered(ctx context.Context, r db.Runner, carrier string, scan UnansweredScan) (found []Awaiting, all bool, err error) {
	// An overdue claim is checked again every few seconds. slack covers that interval, rounding and clock differences.
	const slack = 3 * time.Second
	by := scan.OverdueBy
	if now := time.Now(); by.Before(now) {
		by = now
	}
	// Claims are read before doubts. A claim that becomes a doubt in between is then seen twice, and never missed.
	page, err := readBundles(ctx, r, scan.Limit+1, `
		SELECT id, message_ids FROM bundles
		WHERE class + 0 = ANY('{0,1,2}') AND check_at <= $2 AND carrier = $1 AND open > queued AND NOT scheduled`,
		carrier, by.Add(slack))
	ids := page.messages
	if err != nil || len(ids) > scan.Limit {
		return nil, false, err
	}
	doubted, err := doubtedSince(ctx, r, carrier, scan.DoubtedSince)
	if ids = sortedIDs(append(ids, doubted...)); err != nil || len(ids) == 0 {
		return nil, true, err
	}
	found, err = awaiting(ctx, r, `SELECT m.* FROM unnest($3::int8[]) asked(id), LATERAL (
			SELECT id, recipient, sender, node, parts, claimed_at, carrier FROM messages WHERE id = asked.id AND `+db.IDsFrom("id", ids[0])+` OFFSET 0) m`,
		carrier, message.Unanswered, db.IDs(ids))
	return found, true, err
}
