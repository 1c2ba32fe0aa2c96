package receipts

import (
	"context"
	"log/slog"
	"time"

	"gatewayd/internal/db"
	"gatewayd/internal/due"
	"gatewayd/internal/lifecycle"
	"gatewayd/internal/message"
)

// Both kinds are keyed by carrier.
const (
	retryKind  due.Kind = "match"  // receipt ids
	reviewKind due.Kind = "review" // no payload
)

// planRetries tries unmatched receipts again, ever less often, while an answer may still come.
// One try falls just after the response timeout, from when a receipt may be matched by number.
// A try that could not see all rivals is never the last, even if it was to be the only one.
func planRetries(b *lifecycle.Batch, receipts []receipt, again bool) {
	for i := range receipts {
		r := &receipts[i]
		age, timeout := b.Now.Sub(r.At), r.profile.ResponseTimeout()
		last := !again || (r.thorough && age > 2*timeout+time.Minute)
		if r.Message != 0 || (last && !r.partial()) {
			continue
		}
		wait := min(age, time.Minute)
		if age < timeout {
			wait = min(wait, timeout-age)
		}
		b.Plan.AddID(retryKind, r.Carrier, due.Coarse(b.Now.Add(wait), b.Now), r.ID)
	}
}

func (s *Service) retry(ctx context.Context, carrier string, payload []byte) error {
	return s.rematch(ctx, carrier, due.IDs(payload), true)
}

// rematch reads stored receipts again with the carrier's present profile.
func (s *Service) rematch(ctx context.Context, carrier string, ids []message.ID, again bool) error {
	p := s.life.Routes.Load().Profile(carrier)
	if p == nil {
		return nil // they are reviewed if the carrier comes back
	}
	return s.life.DB.Once(ctx, func(ctx context.Context, tx *db.Tx) error {
		stored, err := lockUnsettled(ctx, tx, carrier, ids)
		if err != nil || len(stored) == 0 {
			return err
		}
		receipts := make([]receipt, 0, len(stored))
		for _, one := range stored {
			parsed, err := p.ReadReceipt(one.Raw)
			if err != nil {
				slog.DebugContext(ctx, "the profile cannot read a stored receipt", "carrier", carrier, "receipt", one.ID, "err", err)
				continue
			}
			receipts = append(receipts, receipt{Stored: one, profile: p, parsed: &parsed, thorough: true})
		}
		b, err := s.apply(ctx, tx, nil, receipts)
		if err != nil {
			return err
		}
		planRetries(b, receipts, again)
		if err := update(ctx, tx, carrier, receipts); err != nil {
			return err
		}
		return b.Write(ctx)
	})
}

// Review books another try for all of the carriers' unsettled receipts, since a new profile may
// give them a meaning or a match.
func (s *Service) Review(ctx context.Context, carriers []string) error {
	work := make([]due.Work, len(carriers))
	for i, carrier := range carriers {
		work[i] = due.Work{Kind: reviewKind, Key: carrier, Items: 1}
	}
	return s.life.DB.Once(ctx, func(ctx context.Context, tx *db.Tx) error { return s.life.Due.Add(ctx, tx, work...) })
}

func (s *Service) reviewAll(ctx context.Context, carrier string, _ []byte) error {
	return s.review(ctx, carrier, time.Now().Add(-lateness))
}

func (s *Service) review(ctx context.Context, carrier string, since time.Time) error {
	for after := message.FirstID(since); ctx.Err() == nil; {
		ids, err := unsettledAfter(ctx, s.life.DB, carrier, after, 500)
		if err != nil || len(ids) == 0 {
			return err
		}
		if err := s.rematch(ctx, carrier, ids, false); err != nil {
			return err
		}
		after = ids[len(ids)-1]
	}
	return ctx.Err()
}
