package messages

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"gatewayd/internal/domain/message"
	"gatewayd/internal/platform/db"
)

// usualLifetime is longer than the default validity period plus the default wait for a receipt.
const usualLifetime = 5 * db.Day

// changedLate reports whether a message changed after its usual lifetime. A search by time finds such a message
// only if its day of intake is listed in late_changes.
func changedLate(m *msg) bool { return m.ChangedAt.Sub(m.ID.Time()) > usualLifetime }

func insertLateChanges(ctx context.Context, tx *db.Tx, ms []*msg) error {
	if len(ms) == 0 {
		return nil
	}
	return tx.Write(ctx, db.Write{SQL: `
		INSERT INTO late_changes (taken_on, changed_on)
		SELECT DISTINCT unnest($1::timestamptz[]), unnest($2::timestamptz[]) ORDER BY 1, 2 ON CONFLICT DO NOTHING`,
		Args: []any{
			db.Times(ms, func(m *msg) time.Time { return m.ID.Time().Truncate(db.Day) }),
			db.Times(ms, func(m *msg) time.Time { return m.ChangedAt.Truncate(db.Day) }),
		}})
}

// ForgetEarlierChanges keeps only the latest row of late_changes for each day of intake.
func ForgetEarlierChanges(ctx context.Context, r db.Runner) error {
	return r.Run(ctx, `DELETE FROM late_changes c WHERE changed_on < (SELECT max(changed_on) FROM late_changes WHERE taken_on = c.taken_on)`)
}

// idRange is the ids from first up to end, which is not included.
type idRange struct{ first, end message.ID }

// changedBetween lists, in order, the ranges that hold every message which changed from one time to another.
// There is at least one.
func changedBetween(ctx context.Context, r db.Runner, from, to time.Time) (ranges []idRange, err error) {
	recent := from.Add(-usualLifetime).Truncate(db.Day)
	days, err := db.Column[time.Time](ctx, r,
		`SELECT DISTINCT taken_on FROM late_changes WHERE taken_on < $1 AND changed_on >= $2 ORDER BY 1`, recent, from.Truncate(db.Day))
	for _, day := range days {
		ranges = append(ranges, idRange{message.FirstID(day), message.FirstID(day.Add(db.Day))})
	}
	return append(ranges, idRange{message.FirstID(recent), message.FirstID(to.Add(time.Minute))}), err // clocks differ
}

// EachChanged calls use with the ids of an account's messages whose last change was at or after from and
// before to. The ids come in order, in chunks.
func EachChanged(ctx context.Context, r db.Runner, account int64, from, to time.Time, chunk int, use func([]message.ID) error) error {
	ranges, err := changedBetween(ctx, r, from, to)
	if err != nil {
		return err
	}
	for _, within := range ranges {
		for after := within.first - 1; after < within.end; {
			var ids []message.ID
			if ids, after, err = changedAfter(ctx, r, account, from, to, after, within.end); err != nil {
				return err
			}
			for some := range slices.Chunk(ids, chunk) {
				if err := use(some); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// changedAfter scans the next few thousand messages, and returns the matches and the id to continue after. The query
// limits before it filters. Otherwise a plan that expects few matches would sort all remaining rows at each call.
func changedAfter(ctx context.Context, r db.Runner, account int64, from, to time.Time, after, before message.ID) (ids []message.ID, last message.ID, err error) {
	const window = 5000
	last = before
	err = r.Each(ctx, `
		SELECT id, hit, row_count FROM (
			SELECT id, id < $2 AND account_id = $3 AND changed_at >= $4 AND changed_at < $5 AS hit,
				row_number() OVER (ORDER BY id ROWS UNBOUNDED PRECEDING) AS row_count
			FROM messages WHERE id > $1 ORDER BY id LIMIT $6) scanned
		WHERE hit OR row_count = $6`,
		func(rows *sql.Rows) error {
			var id message.ID
			var hit bool
			var rowCount int
			err := rows.Scan(&id, &hit, &rowCount)
			if hit {
				ids = append(ids, id)
			}
			if rowCount == window {
				last = id
			}
			return err
		}, int64(after), int64(before), account, from, to, window)
	return ids, last, err
}
