package receipts

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"gatewayd/carriers"
	"gatewayd/internal/db"
	"gatewayd/internal/due"
	"gatewayd/internal/lifecycle"
	"gatewayd/internal/message"
)

// queryKind holds the ids of overdue messages to ask their carrier about. Queries are paced, so
// they have a lane for each carrier and hold up no other deadline.
const queryKind due.Kind = "query"

var errStaleView = errors.New("waiting for this node's heartbeat, which tells of our own downtime")

// checkDeadlines handles lifecycle.Deadline.
func (s *Service) checkDeadlines(ctx context.Context, _ string, payload []byte) error {
	if !s.life.Node.Trusted() {
		return errStaleView
	}
	open, err := lifecycle.ReadOpen(ctx, s.life.DB, due.IDs(payload))
	if err != nil || len(open) == 0 {
		return err
	}
	now := time.Now()
	ids := make([]message.ID, len(open))
	earliestOverdue := map[string]time.Time{}
	for i, m := range open {
		ids[i] = m.ID
		if earliest, ok := earliestOverdue[m.Carrier]; s.life.ReceiptOverdue(m, now) && (!ok || m.ID.Time().Before(earliest)) {
			earliestOverdue[m.Carrier] = m.ID.Time()
		}
	}
	for carrier, since := range earliestOverdue {
		if err := s.lastTry(ctx, carrier, since); err != nil {
			return err
		}
	}
	return s.life.Change(ctx, ids, func(b *lifecycle.Batch, m *message.Message) {
		p := s.life.Routes.Load().Profile(m.Carrier)
		if p != nil && p.Receipts.Query && m.Parts.Has(message.PartAccepted) && s.life.ReceiptOverdue(m, b.Now) {
			b.Plan.AddID(queryKind, m.Carrier, time.Time{}, m.ID)
		} else {
			b.Tick(m)
		}
	})
}

// lastTry matches a carrier's unsettled receipts once more before its messages time out. It
// spends at most a tenth of the time on that, since a shared account has no end of them.
func (s *Service) lastTry(ctx context.Context, carrier string, since time.Time) error {
	started := time.Now()
	if next, ok := s.reviewed.Load(carrier); ok && started.Before(next.(time.Time)) {
		return nil
	}
	err := s.review(ctx, carrier, since)
	s.reviewed.Store(carrier, started.Add(10*time.Since(started)))
	return err
}

// query asks about overdue messages, and times out those that the answers leave open.
func (s *Service) query(ctx context.Context, carrier string, payload []byte) error {
	open, err := lifecycle.ReadOpen(ctx, s.life.DB, due.IDs(payload))
	if err != nil {
		return err
	}
	for i, m := range open {
		err := s.ask(ctx, m)
		if errors.Is(err, carriers.ErrNoBind) && s.life.Routes.Load().Up(carrier) {
			return s.leaveToOthers(ctx, carrier, open[i:])
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := s.life.Change(ctx, []message.ID{m.ID}, (*lifecycle.Batch).Tick); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) ask(ctx context.Context, m *message.Message) error {
	attempts, err := lifecycle.Attempts(ctx, s.life.DB, m.ID)
	for _, a := range attempts {
		if a.CarrierID != "" && a.Part <= len(m.Parts) && m.Parts.Reported(a.Part) && m.Parts.State(a.Part) == message.PartAccepted {
			err = errors.Join(err, s.Query(ctx, m.Carrier, a.CarrierID, &m.Content))
		}
	}
	return err
}

// leaveToOthers puts queries back, for a node with a bind to pick up.
func (s *Service) leaveToOthers(ctx context.Context, carrier string, messages []*message.Message) error {
	var plan due.Plan
	at := time.Now().Add(time.Second/2 + rand.N(time.Second))
	for _, m := range messages {
		plan.AddID(queryKind, carrier, at, m.ID)
	}
	return s.life.DB.Once(ctx, func(ctx context.Context, tx *db.Tx) error { return s.life.Due.Add(ctx, tx, plan.Work...) })
}
