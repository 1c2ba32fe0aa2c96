package due

import (
	"context"

	"gatewayd/internal/db"
)

// Overdue counts the items of a kind that are due and not done, under keys with the prefix.
func Overdue(ctx context.Context, r db.Runner, kind Kind, keyPrefix string) (int, error) {
	items, err := db.Column[int](ctx, r, `
		SELECT coalesce(sum(items), 0) FROM due
		WHERE (node <> 0 OR node = 0 AND due_at <= now()) AND kind = $1 AND starts_with(key, $2)`, string(kind), keyPrefix)
	if err != nil {
		return 0, err
	}
	return items[0], nil
}
