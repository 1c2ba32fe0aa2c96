package messages

import (
	"context"
	"database/sql"
	"time"

	"gatewayd/dlr"
	"gatewayd/internal/domain/message"
	"gatewayd/internal/platform/db"
)

// insertAttempts records the submits that reached the wire.
func insertAttempts(ctx context.Context, tx *db.Tx, submits []*message.Submit) error {
	if len(submits) == 0 {
		return nil
	}
	type row = *message.Submit
	return tx.Write(ctx, db.Write{SQL: `
		INSERT INTO attempts (message_id, sent_at, answered_at, match_key, attempt, part, bind, carrier, outcome, status, carrier_id, recipient)
		SELECT unnest($1::int8[]), unnest($2::timestamptz[]), unnest($3::timestamptz[]), nullif(unnest($4::int8[]), 0),
			unnest($5::int8[]), unnest($6::int8[]), unnest($7::int8[]), unnest($8::text[]), unnest($9::text[]),
			unnest($10::text[]), unnest($11::text[]), unnest($12::text[])`,
		Args: []any{
			db.Int8s(submits, func(s row) message.ID { return s.Message }),
			db.Times(submits, func(s row) time.Time { return s.SentAt }),
			db.Times(submits, func(s row) time.Time { return s.At }),
			db.Int8s(submits, func(s row) int64 {
				if s.CarrierID == "" {
					return 0
				}
				return dlr.Key(s.CarrierID)
			}),
			db.Int8s(submits, func(s row) int { return s.Attempt }),
			db.Int8s(submits, func(s row) int { return s.Part }),
			db.Int8s(submits, func(s row) int { return s.Bind }),
			db.Texts(submits, func(s row) string { return s.Carrier }),
			db.Texts(submits, func(s row) message.Outcome { return s.Outcome }),
			db.Texts(submits, func(s row) string { return s.Status }),
			db.Texts(submits, func(s row) string { return s.CarrierID }),
			db.Texts(submits, func(s row) string { return s.WireTo }),
		}})
}

// AcceptedUnder lists up to limit of a carrier's attempts for each match key. It searches from the start of
// since's day, because the index is not ordered by time within a day and a finer bound would save nothing.
// It reads only the fields that matching needs.
func AcceptedUnder(ctx context.Context, r db.Runner, carrier string, keys []int64, since time.Time, limit int) (found []*message.Submit, err error) {
	if len(keys) == 0 {
		return nil, nil
	}
	err = r.Each(ctx, `
		SELECT a.* FROM unnest($1::int8[]) asked(key), LATERAL (
			SELECT `+acceptedColumns+` FROM attempts
			WHERE match_key = asked.key AND carrier = $2 AND sent_at BETWEEN $3 AND $4 AND `+db.TimesFrom("sent_at", since)+` LIMIT $5) a`,
		func(rows *sql.Rows) error {
			s, err := scanAccepted(rows, carrier)
			found = append(found, s)
			return err
		}, db.IDs(keys), carrier, since.Truncate(db.Day), time.Now().Add(time.Minute), limit)
	return found, err
}

// NumberLookup asks for the attempts under one key that went to one number.
type NumberLookup struct {
	Key    int64
	Ending string // the number's dlr.NumberEnding
	SentBy time.Time
}

// LatestAccepted lists up to limit of a carrier's latest attempts for each lookup.
func LatestAccepted(ctx context.Context, r db.Runner, carrier string, lookups []NumberLookup, since time.Time, limit int) ([][]*message.Submit, error) {
	found := make([][]*message.Submit, len(lookups))
	err := r.Each(ctx, `
		SELECT n, a.* FROM unnest($1::int8[], $2::text[], $3::timestamptz[]) WITH ORDINALITY asked(key, ending, sent_by, n), LATERAL (
			SELECT `+acceptedColumns+` FROM attempts
			WHERE match_key = asked.key AND carrier = $4 AND right(recipient, 7) COLLATE "C" = ending AND sent_at BETWEEN $5 AND sent_by
				AND `+db.TimesFrom("sent_at", since)+`
			ORDER BY sent_at DESC LIMIT $6) a`,
		func(rows *sql.Rows) error {
			var n int
			s, err := scanAccepted(rows, carrier, &n)
			if err == nil {
				found[n-1] = append(found[n-1], s)
			}
			return err
		},
		db.Int8s(lookups, func(l NumberLookup) int64 { return l.Key }),
		db.Texts(lookups, func(l NumberLookup) string { return l.Ending }),
		db.Times(lookups, func(l NumberLookup) time.Time { return l.SentBy }), carrier, since, limit)
	return found, err
}

const acceptedColumns = `message_id, part, carrier_id, recipient, timestamptz_send(sent_at)`

// scanAccepted reads acceptedColumns, after any leading ones.
func scanAccepted(rows *sql.Rows, carrier string, leading ...any) (*message.Submit, error) {
	s := &message.Submit{Carrier: carrier, Outcome: message.Accepted}
	return s, rows.Scan(append(leading, &s.Message, &s.Part, &s.CarrierID, &s.WireTo, (*db.Time)(&s.SentAt))...)
}

// WithCarrierID lists the messages that any carrier accepted under this id.
func WithCarrierID(ctx context.Context, r db.Runner, carrierID string, p Page) ([]message.ID, error) {
	return db.Column[message.ID](ctx, r, // OFFSET 0 keeps the planner from walking all attempts in order
		`SELECT DISTINCT message_id FROM (SELECT message_id FROM attempts WHERE match_key = $1 OFFSET 0) a WHERE message_id < $2
		ORDER BY 1 DESC LIMIT $3`, dlr.Key(carrierID), p.before(), p.Limit)
}

// Attempts lists a message's submits in order of time.
func Attempts(ctx context.Context, r db.Runner, id message.ID) (all []message.Submit, err error) {
	earliest := id.Time().Add(-db.Day) // the nodes' clocks may differ
	err = r.Each(ctx, `
		SELECT attempt, part, bind, carrier, outcome, status, carrier_id, recipient, sent_at, answered_at
		FROM attempts WHERE message_id = $1 AND `+db.TimesFrom("sent_at", earliest)+` ORDER BY answered_at, part`,
		func(rows *sql.Rows) error {
			s := message.Submit{Message: id}
			err := rows.Scan(&s.Attempt, &s.Part, &s.Bind, &s.Carrier, &s.Outcome, &s.Status, &s.CarrierID, &s.WireTo, &s.SentAt, &s.At)
			all = append(all, s)
			return err
		}, int64(id))
	return all, err
}
