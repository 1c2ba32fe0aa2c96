package dispatch

import (
	"context"
	"time"

	"gatewayd/internal/db"
	"gatewayd/internal/due"
	"gatewayd/internal/lifecycle"
	"gatewayd/internal/message"
)

// againKind dispatches all of a carrier's queued messages anew. Its key is the carrier.
const againKind due.Kind = "dispatch again"

const sweepChunk = 500

// DispatchAgain books that for a carrier whose queues the broker has lost.
func (s *Service) DispatchAgain(ctx context.Context, carrier string) error {
	return s.life.DB.Tx(ctx, func(tx *db.Tx) error {
		return s.life.Due.Add(ctx, tx, due.Work{Kind: againKind, Key: carrier, Items: 1})
	})
}

func (s *Service) dispatchAgain(ctx context.Context, carrier string, _ []byte) error {
	for _, class := range message.Classes {
		stretches, err := lifecycle.Stretches(ctx, s.life.DB, carrier, class)
		if err != nil {
			return err
		}
		for _, stretch := range stretches {
			err := s.eachChunk(ctx, stretch.Stretch, func(ids []message.ID) error {
				var plan due.Plan
				for _, id := range ids {
					plan.AddID(lifecycle.Dispatch, lifecycle.DispatchKey(carrier, class), time.Time{}, id)
				}
				return s.life.DB.Tx(ctx, func(tx *db.Tx) error { return s.life.Due.Add(ctx, tx, plan.Work...) })
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Service) eachChunk(ctx context.Context, stretch lifecycle.Stretch, do func([]message.ID) error) error {
	for after := message.ID(0); ; {
		ids, err := stretch.Queued(ctx, s.life.DB, after, sweepChunk)
		if err != nil || len(ids) == 0 {
			return err
		}
		if err := do(ids); err != nil {
			return err
		}
		after = ids[len(ids)-1]
	}
}
