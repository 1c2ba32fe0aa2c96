package dispatch

import (
	"context"
	"time"

	"gatewayd/internal/db"
	"gatewayd/internal/due"
	"gatewayd/internal/events"
	"gatewayd/internal/lifecycle"
)

const (
	// typeNoCarrier is the event that tells an account that its messages wait for a carrier.
	typeNoCarrier = "no_carrier"
	// warnAgainAfter is the least time between two of them about one carrier.
	warnAgainAfter = 15 * time.Minute
)

// warn tells the accounts that have messages in a stretch which cannot move.
func (s *Service) warn(ctx context.Context, stretch lifecycle.Stretch) error {
	accounts, err := stretch.Accounts(ctx, s.life.DB)
	if err != nil {
		return err
	}
	return s.life.DB.Tx(ctx, func(tx *db.Tx) error {
		now := time.Now()
		untold, err := db.Column[int64](ctx, tx, `
			INSERT INTO waiting_notices AS n SELECT unnest($1::int8[]), $2, $3
			ON CONFLICT (account_id, carrier) DO UPDATE SET at = $3 WHERE n.at < $4 RETURNING account_id`,
			db.IDs(accounts), stretch.Carrier, now, now.Add(-warnAgainAfter))
		if err != nil {
			return err
		}
		var plan due.Plan
		for _, id := range untold {
			a, err := s.life.Account(ctx, id)
			if err != nil {
				return err
			}
			notice := events.Notice(typeNoCarrier, s.life.IDs.Next(now), a, now)
			notice.Carrier = stretch.Carrier
			notice.Detail = "messages wait for " + stretch.Carrier + ", which is not up, and no other carrier can take them now; " +
				"they will be sent when one can, within their validity"
			if err := events.AddNotice(&plan, notice); err != nil {
				return err
			}
		}
		return s.life.Due.Add(ctx, tx, plan.Work...)
	})
}
