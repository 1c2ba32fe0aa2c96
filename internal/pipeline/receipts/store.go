package receipts

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"gatewayd/internal/domain/message"
	"gatewayd/internal/platform/db"
)

// Stored is a receipt as it is kept.
type Stored struct {
	ID      message.ID
	At      time.Time
	Carrier string
	Fields  string // storedFields; empty in a row from schema 14 or earlier that still has Raw
	Raw     []byte // the carrier's own bytes, or none: for operators alone
	Result  message.ReceiptResult
	Message message.ID // 0 until it is matched
	Part    int
}

// unresolved selects the receipts that another try may change. It must repeat the predicate of their partial
// index.
const unresolved = `result IN ('unmatched', 'ambiguous', 'unmapped', 'contradicting') AND result <> 'contradicting'`

func insert(ctx context.Context, tx *db.Tx, receipts []receipt) error {
	if len(receipts) == 0 {
		return nil
	}
	rows := pointers(receipts)
	return tx.Write(ctx, db.Write{SQL: `
		INSERT INTO receipts (id, received_at, message_id, part, carrier, result, raw, fields)
		SELECT unnest($1::int8[]), unnest($2::timestamptz[]), nullif(unnest($3::int8[]), 0), unnest($4::int8[]),
			unnest($5::text[]), unnest($6::text[]), unnest($7::bytea[]), unnest($8::text[])`,
		Args: []any{
			db.Int8s(rows, func(r *Stored) message.ID { return r.ID }),
			db.Times(rows, func(r *Stored) time.Time { return r.At }),
			db.Int8s(rows, func(r *Stored) message.ID { return r.Message }),
			db.Int8s(rows, func(r *Stored) int { return r.Part }),
			db.Texts(rows, func(r *Stored) string { return r.Carrier }),
			db.Texts(rows, func(r *Stored) message.ReceiptResult { return r.Result }),
			db.Byteas(rows, func(r *Stored) []byte { return r.Raw }),
			db.Texts(rows, func(r *Stored) string { return r.Fields }),
		}})
}

// update takes receipts in order of id. It passes their range so that a query plan made for an empty partition
// stays cheap.
func update(ctx context.Context, tx *db.Tx, carrier string, receipts []receipt) error {
	if len(receipts) == 0 {
		return nil
	}
	rows := pointers(receipts)
	return tx.Run(ctx, `
		UPDATE receipts r SET message_id = nullif(u.message_id, 0), part = u.part, result = u.new_result, raw = u.new_raw, fields = u.new_fields
		FROM unnest($2::int8[], $3::int8[], $4::int8[], $5::text[], $8::bytea[], $9::text[]) AS u(id, message_id, part, new_result, new_raw, new_fields)
		WHERE r.carrier = $1 AND r.id = u.id AND r.id BETWEEN $6 AND $7 AND `+db.IDsFrom("r.id", rows[0].ID)+`
			AND (result, fields) <> (new_result, new_fields) AND `+unresolved, carrier,
		db.Int8s(rows, func(r *Stored) message.ID { return r.ID }),
		db.Int8s(rows, func(r *Stored) message.ID { return r.Message }),
		db.Int8s(rows, func(r *Stored) int { return r.Part }),
		db.Texts(rows, func(r *Stored) message.ReceiptResult { return r.Result }),
		int64(rows[0].ID), int64(rows[len(rows)-1].ID),
		db.Byteas(rows, func(r *Stored) []byte { return r.Raw }),
		db.Texts(rows, func(r *Stored) string { return r.Fields }))
}

func pointers(receipts []receipt) []*Stored {
	rows := make([]*Stored, len(receipts))
	for i := range receipts {
		rows[i] = &receipts[i].Stored
	}
	return rows
}

func selectStored(ctx context.Context, r db.Runner, where string, args ...any) (all []Stored, err error) {
	err = r.Each(ctx, `SELECT id, received_at, carrier, fields, raw, result, coalesce(message_id, 0), part FROM receipts WHERE `+where,
		func(rows *sql.Rows) error {
			var s Stored
			err := rows.Scan(&s.ID, &s.At, &s.Carrier, &s.Fields, &s.Raw, &s.Result, &s.Message, &s.Part)
			all = append(all, s)
			return err
		}, args...)
	return all, err
}

// forUpdate makes selectUnresolved lock the rows.
const forUpdate = ` FOR UPDATE`

// selectUnresolved also passes the range of the ids, because PostgreSQL would not search the index by the array alone.
func selectUnresolved(ctx context.Context, tx *db.Tx, carrier string, ids []message.ID, lock string) ([]Stored, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	oldest := slices.Min(ids)
	return selectStored(ctx, tx,
		`carrier = $1 AND id = ANY($2::int8[]) AND id BETWEEN $3 AND $4 AND `+db.IDsFrom("id", oldest)+` AND `+unresolved+` ORDER BY id`+lock,
		carrier, db.IDs(ids), int64(oldest), int64(slices.Max(ids)))
}

func unresolvedAfter(ctx context.Context, r db.Runner, carrier string, after message.ID, limit int) ([]message.ID, error) {
	return db.Column[message.ID](ctx, r,
		`SELECT id FROM receipts WHERE carrier = $1 AND id > $2 AND `+db.IDsFrom("id", after)+` AND `+unresolved+` ORDER BY id LIMIT $3`,
		carrier, int64(after), limit)
}

// Of lists the receipts that were matched to a message, in order of time.
func Of(ctx context.Context, r db.Runner, id message.ID) ([]Stored, error) {
	return selectStored(ctx, r, `message_id = $1 ORDER BY id`, int64(id))
}

// ForReview lists a carrier's latest receipts that were unmatched, ambiguous, unmapped or contradicting.
func ForReview(ctx context.Context, r db.Runner, carrier string, limit int) ([]Stored, error) {
	return selectStored(ctx, r, `carrier = $1 AND result IN ('unmatched', 'ambiguous', 'unmapped', 'contradicting')
		ORDER BY id DESC LIMIT $2`, carrier, limit)
}
