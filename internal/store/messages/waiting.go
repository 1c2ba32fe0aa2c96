package messages

import (
	"context"
	"database/sql"
	"fmt"

	"gatewayd/internal/domain/message"
	"gatewayd/internal/platform/db"
	"gatewayd/internal/platform/jobs"
)

// bundlePage is the bundles that one step has read.
type bundlePage struct {
	bundles, messages []message.ID
}

// readBundles takes whole bundles from a query of id and message_ids, until they list at least limit messages.
func readBundles(ctx context.Context, r db.Runner, limit int, query string, args ...any) (page bundlePage, err error) {
	query = fmt.Sprintf(`
		SELECT id, message_ids FROM (
			SELECT id, message_ids, sum(length(message_ids) / 8) OVER (ROWS UNBOUNDED PRECEDING) - length(message_ids) / 8 AS before
			FROM (%s LIMIT $%[2]d) found) counted
		WHERE before < $%[2]d`, query, len(args)+1)
	err = r.Each(ctx, query, func(rows *sql.Rows) error {
		var id message.ID
		var ids sql.RawBytes
		err := rows.Scan(&id, &ids)
		page.bundles, page.messages = append(page.bundles, id), append(page.messages, jobs.IDs(ids)...)
		return err
	}, append(args, limit)...)
	return page, err
}

// members lists, in order, the page's messages that still belong to its bundles and are in one of the states.
func (p bundlePage) members(ctx context.Context, r db.Runner, states ...message.State) ([]message.ID, error) {
	if len(p.messages) == 0 {
		return nil, nil
	}
	ids := sortedIDs(p.messages)
	return db.Column[message.ID](ctx, r, `
		SELECT id FROM unnest($1::int8[]) AS listed(id), LATERAL (
			SELECT bundle, state FROM messages WHERE id = listed.id AND `+db.IDsFrom("id", ids[0])+` OFFSET 0) m
		WHERE bundle = ANY($2::int8[]) AND state = ANY($3::text[]) ORDER BY id`,
		db.IDs(ids), db.IDs(p.bundles), db.Texts(states, func(s message.State) message.State { return s }))
}

// Waiting selects the queued messages of a lane, or the scheduled messages of all lanes.
type Waiting struct {
	State   message.State // Queued or Scheduled
	Lane                  // of queued messages
	Account int64         // 0: all
}

// Next returns about limit of the messages, from the bundles made after the given one, oldest first.
// last is the bundle to go on from, and equals after at the end.
func (w Waiting) Next(ctx context.Context, r db.Runner, after message.ID, limit int) (ids []message.ID, last message.ID, err error) {
	page, err := readBundles(ctx, r, limit, `
		SELECT id, message_ids FROM bundles
		WHERE id > $1 AND $2::int8 IN (0, account_id) AND CASE WHEN $3 THEN scheduled ELSE queued > 0 AND carrier = $4 AND class = $5 END
		ORDER BY id`, int64(after), w.Account, w.State == message.Scheduled, w.Carrier, int(w.Class))
	if err != nil || len(page.bundles) == 0 {
		return nil, after, err
	}
	ids, err = page.members(ctx, r, w.State)
	return ids, page.bundles[len(page.bundles)-1], err
}

// Each calls use with all the messages, about limit at a time.
func (w Waiting) Each(ctx context.Context, r db.Runner, limit int, use func([]message.ID) error) error {
	for after := message.ID(0); ; {
		ids, last, err := w.Next(ctx, r, after, limit)
		if err == nil && len(ids) > 0 {
			err = use(ids)
		}
		if err != nil || last == after {
			return err
		}
		after = last
	}
}
