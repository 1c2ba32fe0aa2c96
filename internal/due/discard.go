package due

import (
	"context"

	"gatewayd/internal/db"
)

// Discard deletes the work that Overdue counts, but for rows that a worker is just striking off.
func Discard(ctx context.Context, r db.Runner, kind Kind, keyPrefix string) error {
	return r.Run(ctx, `
		DELETE FROM due WHERE id = ANY(ARRAY(
			SELECT id FROM due WHERE (node <> 0 OR node = 0 AND due_at <= now()) AND kind = $1 AND starts_with(key, $2)
			FOR UPDATE SKIP LOCKED))`, string(kind), keyPrefix)
}
