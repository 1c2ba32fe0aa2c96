// Package ops is what operators ask and order, for every front end alike. It works through the
// database, so it reaches all nodes and needs none of them.
package ops

import (
	"context"
	"time"

	"gatewayd/internal/db"
	"gatewayd/internal/due"
	"gatewayd/internal/intake"
	"gatewayd/internal/message"
)

// Send hands the daemons one request of an account.
func Send(ctx context.Context, d *db.DB, accountName string, class message.Class, body []byte) error {
	var plan due.Plan
	if err := intake.Enqueue(&plan, accountName, class, body, time.Now()); err != nil {
		return err
	}
	return d.Tx(ctx, func(tx *db.Tx) error { return due.New(d, 0).Add(ctx, tx, plan.Work...) })
}
