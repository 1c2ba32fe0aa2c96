package run

import (
	"context"
	"time"

	"golang.org/x/time/rate"
)

// A transaction, with the work that follows from it, costs as much as some thirty messages. So
// under load a batch is given time to grow: the more, the longer the one before it took.
const (
	busyRate      = 500 // items a second
	busyBatch     = 30  // items at once
	shortestPause = 30 * time.Millisecond
	longestPause  = 200 * time.Millisecond
	pausePerWork  = 3
)

// Gatherer trades a little latency for larger batches, and only under load. Loops that share one
// are judged by their load together.
type Gatherer struct{ calm *rate.Limiter }

// NewGatherer has seen no load.
func NewGatherer() Gatherer { return Gatherer{rate.NewLimiter(busyRate, busyBatch)} }

// Pause is called after a batch that began at started.
func (g Gatherer) Pause(ctx context.Context, started time.Time, items int) {
	if now := time.Now(); !g.calm.AllowN(now, items) {
		Sleep(ctx, min(max(pausePerWork*now.Sub(started), shortestPause), longestPause))
	}
}
