package daemon

import "context"

func (d *daemon) startRouting(s *stage) {
	s.every("move stranded messages", refreshInterval/2, nil, d.whenRunning(rerouteJob, d.reroute))
}

func (d *daemon) reroute(ctx context.Context) error {
	for {
		if unfinished, err := d.dispatch.Reroute(ctx, d.binds.stranded); err != nil || !unfinished {
			return err
		}
	}
}
