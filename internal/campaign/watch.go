package campaign

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/lib/pq"

	"gatewayd/internal/db"
	"gatewayd/internal/lifecycle"
	"gatewayd/internal/message"
)

const (
	// What one look takes: a bounded share of what is due, or all that a cancel must withdraw.
	dueBatches     = `look_at <= now() ORDER BY look_at LIMIT 60`
	waitingBatches = `(counted->>'waiting')::int > 0`
)

// batch is messages whose share of a funnel may still change. The campaign looks at them again and
// again, ever more rarely, so the way of a message knows nothing of campaigns.
type batch struct {
	id       int64
	run      int
	messages pq.Int64Array // in order
	counted  Funnel
}

// keepIfOpen keeps a message for as long as a receipt may change its state or its charge. One that
// has failed for good still owes for each further part that proves to have reached the carrier.
func (b *batch) keepIfOpen(id message.ID, p *message.Progress) {
	if !p.State.Final() || p.State.Correctable() || p.State != message.Delivered && p.Parts.Count(message.Open) > 0 {
		b.messages = append(b.messages, int64(id))
		b.counted.count(p)
	}
}

func (b *batch) nextLook(now time.Time) time.Time {
	age := max(now.Sub(message.ID(b.messages[0]).Time()), 0)
	switch {
	case b.counted.Waiting > 0:
		return now.Add(min(age/10, leadTime))
	case b.counted.Pending > 0:
		return now.Add(min(Interval+age/4, time.Hour))
	}
	return now.Add(time.Second + age)
}

func (b *batch) insert(ctx context.Context, tx *db.Tx, campaign int64, now time.Time) error {
	if len(b.messages) == 0 {
		return nil
	}
	return tx.Run(ctx, `INSERT INTO campaign_batches (campaign_id, run, messages, counted, look_at) VALUES ($1, $2, $3::int8[], $4, $5)`,
		campaign, b.run, db.IDs(b.messages), asJSON{b.counted}, b.nextLook(now))
}

func (c *Campaign) batches(ctx context.Context, tx *db.Tx, where string) (found []batch, err error) {
	err = tx.Each(ctx, `SELECT id, run, messages, counted FROM campaign_batches WHERE campaign_id = $1 AND `+where,
		func(rows *sql.Rows) error {
			var b batch
			err := rows.Scan(&b.id, &b.run, &b.messages, asJSON{&b.counted})
			found = append(found, b)
			return err
		}, c.ID)
	return found, err
}

func (r *Runner) lookAtAll(ctx context.Context) error {
	names, err := db.Column[string](ctx, r.Life.DB, `
		SELECT name FROM campaigns WHERE id = ANY(ARRAY(SELECT DISTINCT campaign_id + 0 FROM campaign_batches WHERE look_at <= now()))`)
	for _, name := range names {
		err = errors.Join(err, r.change(ctx, name, func(ctx context.Context, tx *db.Tx, c *Campaign, now time.Time) error {
			return c.look(ctx, tx, r.Life, dueBatches, now)
		}))
	}
	return err
}

// LookSoon makes the next look due at the batches that may hold the messages. It reads all batches,
// so d should have no time limit.
func LookSoon(ctx context.Context, d *db.DB, ids []message.ID) error {
	batches, err := db.Column[int64](ctx, d, `
		SELECT id FROM campaign_batches -- one of the ids lies between the first message and the last
		WHERE width_bucket(messages[1] - 1, $1::int8[]) < width_bucket(messages[cardinality(messages)], $1::int8[])`,
		db.IDs(slices.Sorted(slices.Values(ids))))
	if err != nil || len(batches) == 0 {
		return err
	}
	return d.Tx(ctx, func(tx *db.Tx) error {
		err := tx.Run(ctx, `
			SELECT FROM campaigns WHERE id IN (SELECT campaign_id FROM campaign_batches WHERE id = ANY($1::int8[]))
			ORDER BY id FOR NO KEY UPDATE`, db.IDs(batches))
		if err != nil {
			return err
		}
		return tx.Run(ctx, `UPDATE campaign_batches SET look_at = least(look_at, now()) WHERE id = ANY($1::int8[])`, db.IDs(batches))
	})
}

// look brings the funnels up to date with some batches. In a cancelled campaign it first withdraws
// what waits, which includes a message that a carrier has handed back since.
func (c *Campaign) look(ctx context.Context, tx *db.Tx, life *lifecycle.Lifecycle, which string, now time.Time) error {
	batches, err := c.batches(ctx, tx, which)
	if err == nil && c.State == Cancelled {
		err = withdraw(ctx, tx, life, batches)
	}
	if err != nil {
		return err
	}
	waited, lead := c.Funnel.Waiting, c.progress.lead(now)
	for _, b := range batches {
		difference, err := b.recount(ctx, tx, now)
		if err != nil {
			return err
		}
		if b.run == c.Number {
			c.Funnel.add(difference, 1)
			c.progress.noteTaken(-difference.Waiting, now)
		} else if err := c.addToEarlierRun(ctx, tx, b.run, difference); err != nil {
			return err
		}
	}
	if waited >= lead && c.Funnel.Waiting == 0 { // a whole lead went between two looks, so carriers can take far more
		c.progress.noteTaken(quickStart*waited, now)
	}
	return nil
}

// recount stores what is left of the batch, and returns the change to its funnel.
func (b *batch) recount(ctx context.Context, tx *db.Tx, now time.Time) (difference Funnel, err error) {
	var found Funnel
	var left batch
	err = tx.Each(ctx, `
		SELECT id, state, reason, attempt, parts, charged FROM messages WHERE id = ANY($1::int8[]) AND id BETWEEN $2 AND $3 ORDER BY id`,
		func(rows *sql.Rows) error {
			var id message.ID
			var p message.Progress
			err := rows.Scan(&id, &p.State, &p.Reason, &p.Attempt, &p.Parts, &p.Charged)
			found.count(&p)
			left.keepIfOpen(id, &p)
			return err
		}, db.IDs(b.messages), b.messages[0], b.messages[len(b.messages)-1])
	if err != nil {
		return Funnel{}, err
	}
	if found.Read < len(b.messages) && b.counted.Waiting+b.counted.Pending == 0 { // archived, so the last count stands
		found, left = b.counted, batch{}
	}
	difference.add(found, 1)
	difference.add(b.counted, -1)
	if len(left.messages) == 0 {
		return difference, tx.Run(ctx, `DELETE FROM campaign_batches WHERE id = $1`, b.id)
	}
	return difference, tx.Run(ctx, `UPDATE campaign_batches SET messages = $2::int8[], counted = $3, look_at = $4 WHERE id = $1`,
		b.id, db.IDs(left.messages), asJSON{left.counted}, left.nextLook(now))
}

func (c *Campaign) addToEarlierRun(ctx context.Context, tx *db.Tx, run int, difference Funnel) error {
	var f Funnel
	err := tx.Each(ctx, `SELECT funnel FROM campaign_runs WHERE campaign_id = $1 AND run = $2`,
		func(rows *sql.Rows) error { return rows.Scan(asJSON{&f}) }, c.ID, run)
	if err != nil {
		return err
	}
	f.add(difference, 1)
	return tx.Run(ctx, `UPDATE campaign_runs SET funnel = $3 WHERE campaign_id = $1 AND run = $2`, c.ID, run, asJSON{f})
}

func withdraw(ctx context.Context, tx *db.Tx, life *lifecycle.Lifecycle, batches []batch) error {
	var ids []message.ID
	for _, b := range batches {
		if b.counted.Waiting+b.counted.Pending == 0 {
			continue
		}
		for _, id := range b.messages {
			ids = append(ids, message.ID(id))
		}
	}
	locked, err := life.Lock(ctx, tx, ids)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if m := locked.Get(id); m != nil {
			m.Cancel(locked.Now)
		}
	}
	return locked.Write(ctx)
}
