package run

import (
	"context"
	"time"

	"golang.org/x/time/rate"
)

// A transaction, with the work that follows from it, costs as much as some thirty messages. So
// above busyRate items a second, a batch gets gatherTime to grow.
const (
	busyRate   = 500
	gatherTime = 40 * time.Millisecond
)

// Gatherer trades a little latency for larger batches, and only under load. Loops that share one
// are judged by their load together.
type Gatherer struct{ calm *rate.Limiter }

// NewGatherer has seen no load.
func NewGatherer() Gatherer { return Gatherer{rate.NewLimiter(busyRate, 16)} }

// Pause is called after a batch that began at started and was not full.
func (g Gatherer) Pause(ctx context.Context, started time.Time, items int) {
	if now := time.Now(); !g.calm.AllowN(now, items) {
		Sleep(ctx, gatherTime-now.Sub(started))
	}
}
