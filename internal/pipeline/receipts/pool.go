package receipts

import (
	"context"
	"slices"
	"sort"
	"time"

	"gatewayd/carriers/profile"
	"gatewayd/dlr"
	"gatewayd/internal/domain/message"
	"gatewayd/internal/platform/db"
	"gatewayd/internal/store/messages"
)

// pool is a long list of candidates that the receipts of a batch share, since an outage can leave thousands of
// parts in doubt. It holds either all of a carrier's submits without a response, for receipts that give no number,
// or the messages to one busy number.
type pool struct {
	all      bool                // the list is complete
	idless   bool                // it is for receipts without an id, so accepted parts belong to it too
	messages []messages.Awaiting // in order of claim; poolInTime turns them into parts
	parts    []dlr.Candidate
}

// newPool sorts the messages.
func newPool(awaiting []messages.Awaiting, all, idless bool) *pool {
	slices.SortFunc(awaiting, func(a, b messages.Awaiting) int { return a.ClaimedAt.Compare(b.ClaimedAt) })
	return &pool{all: all, idless: idless, messages: awaiting}
}

// poolIncomplete reports whether the receipt's id has a match that a candidate missing from the pool could
// contradict.
func (r *receipt) poolIncomplete() bool { return r.pool != nil && !r.pool.all && len(r.accepted) > 0 }

// These limit the messages that are scanned to fill a pool. The first scan covers one response timeout of traffic.
// Once the receipt has timed out, a scan covers only a few seconds of it.
const firstScanLimit, timedOutScanLimit = 20_000, 200_000

// findPool gives the receipts a pool of all their carrier's submits that have no response.
func findPool(ctx context.Context, tx db.Runner, p *profile.Profile, receipts []*receipt, outages message.Outages) error {
	now, byLimit := time.Now(), map[int][]*receipt{}
	for _, r := range receipts {
		limit := firstScanLimit
		if r.timedOut(now) {
			limit = timedOutScanLimit
		}
		byLimit[limit] = append(byLimit[limit], r)
	}
	for limit, some := range byLimit {
		awaiting, all, err := messages.Unanswered(ctx, tx, p.Name, messages.UnansweredScan{
			DoubtedSince: earliestClaim(some, outages),
			OverdueBy:    slices.MaxFunc(some, byTime).At.Add(p.ResponseTimeout()),
			Limit:        limit,
		})
		if err != nil {
			return err
		}
		shared := newPool(awaiting, all, false)
		for _, r := range some {
			r.pool = shared
		}
	}
	return nil
}

func byTime(a, b *receipt) int { return a.At.Compare(b.At) }

// earliestClaim is a time before which no claim is InTime for any of one carrier's receipts.
func earliestClaim(receipts []*receipt, outages message.Outages) time.Time {
	first := slices.MinFunc(receipts, byTime)
	reach := max(first.profile.Receipts.Timeout, first.profile.Receipts.InDoubtWait)
	for _, o := range outages {
		reach += o.To.Sub(o.From)
	}
	return first.At.Add(-reach)
}

// poolInTime returns the parts in a receipt's pool that are InTime for it. The batch's submits must have been
// applied.
func (s *Service) poolInTime(b *messages.Batch, r *receipt) []dlr.Candidate {
	pool := r.pool
	for _, m := range pool.messages {
		pool.parts = s.appendCandidateParts(pool.parts, b, m, pool.idless)
	}
	pool.messages = nil
	return inTime(pool.parts, func(p dlr.Candidate) time.Time { return p.ClaimedAt }, r, s.node.View().Outages)
}

// inTime returns the candidates that are InTime for the receipt. They must be in order of claim.
func inTime[T any](candidates []T, claimedAt func(T) time.Time, r *receipt, outages message.Outages) []T {
	earlier := candidates[:sort.Search(len(candidates), func(i int) bool { return claimedAt(candidates[i]).After(r.At) })]
	return earlier[sort.Search(len(earlier), func(i int) bool { return r.profile.Receipts.InTime(claimedAt(earlier[i]), r.At, outages) }):]
}
