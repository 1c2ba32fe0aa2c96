package daemon

import (
	"context"
	"time"

	"gatewayd/internal/campaign"
)

// startCampaigns is safe for all nodes to run.
func (d *daemon) startCampaigns(s *stage) {
	s.every("advance campaigns", campaign.Interval, nil, (&campaign.Runner{Life: d.life, Intake: d.intake}).Advance)
	s.every("delete the recipients of ended campaigns", time.Minute, nil, func(ctx context.Context) error {
		return campaign.Tidy(ctx, d.patient)
	})
}
