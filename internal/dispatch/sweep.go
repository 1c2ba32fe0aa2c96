package dispatch

import (
	"context"
	"strings"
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

// sweep remembers a stretch in which nothing could be moved, so that it is not read again
// until it or the choice of carriers changes.
type sweep struct {
	messages int
	standIns string
}

// Reroute moves the waiting messages of carriers that are down or removed to others, otp first.
// It works for about a second, so that a call after it starts with otp again. Calls must not overlap.
func (s *Service) Reroute(ctx context.Context, stranded func(carrier string) (why string)) (unfinished bool, err error) {
	backlogs, err := lifecycle.Backlogs(ctx, s.life.DB)
	if err != nil {
		return false, err
	}
	until, earlier := time.Now().Add(time.Second), s.swept
	s.swept = map[lifecycle.Stretch]sweep{}
	for _, backlog := range backlogs {
		why, standIns := stranded(backlog.Carrier), ""
		if why != "" {
			standIns = strings.Join(s.life.Routes.Load().StandIns(backlog.Carrier), " ")
		}
		if standIns == "" {
			continue
		}
		stretches, err := lifecycle.Stretches(ctx, s.life.DB, backlog.Carrier, backlog.Class)
		if err != nil {
			return false, err
		}
		for _, stretch := range stretches {
			state := sweep{stretch.Messages, standIns}
			if earlier[stretch.Stretch] != state {
				if unfinished = time.Now().After(until); unfinished {
					continue
				}
				if moved, err := s.move(ctx, stretch.Stretch, "moved: "+why); err != nil {
					return false, err
				} else if moved {
					continue
				}
			}
			s.swept[stretch.Stretch] = state
		}
	}
	return unfinished, nil
}

func (s *Service) move(ctx context.Context, stretch lifecycle.Stretch, why string) (moved bool, err error) {
	err = s.eachChunk(ctx, stretch, func(ids []message.ID) error {
		return s.life.Change(ctx, ids, func(b *lifecycle.Batch, m *message.Message) {
			if m.Carrier == stretch.Carrier {
				b.Reroute(m, why)
				moved = moved || m.Carrier != stretch.Carrier
			}
		})
	})
	return moved, err
}
