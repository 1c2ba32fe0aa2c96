package intake

import (
	"context"
	"fmt"

	"gatewayd/internal/db"
	"gatewayd/internal/message"
)

// pagesAtOnce hold about 20,000 request ids.
const pagesAtOnce = 200

// ForgetRequestIDs frees the ids of final messages below before, in some pages of the table from
// page on. It returns the page to go on with, or 0 after the last. Walking the pages spares
// intake an index by time.
func ForgetRequestIDs(ctx context.Context, r db.Runner, before message.ID, page int64) (next int64, err error) {
	next = page + pagesAtOnce
	more, err := db.Column[bool](ctx, r, `
		WITH forgotten AS (
			DELETE FROM requests r WHERE ctid >= $1::text::tid AND ctid < $2::text::tid AND message_id < $3
				AND coalesce((SELECT state NOT IN ('scheduled', 'queued', 'submitted') FROM messages WHERE id = r.message_id), true))
		SELECT pg_relation_size('requests') / current_setting('block_size')::int8 > $4`,
		fmt.Sprintf("(%d,0)", page), fmt.Sprintf("(%d,0)", next), int64(before), next)
	if err != nil || !more[0] {
		return 0, err
	}
	return next, nil
}
