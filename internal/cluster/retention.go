package cluster

import (
	"context"

	"gatewayd/internal/db"
)

// ForgetOldOutages keeps as many as a View reads.
func ForgetOldOutages(ctx context.Context, r db.Runner) error {
	return r.Run(ctx, `DELETE FROM outages WHERE started_at <= (SELECT started_at FROM outages ORDER BY started_at DESC OFFSET 200 LIMIT 1)`)
}
