package intake

import (
	"context"

	"gatewayd/internal/run"
	"gatewayd/queue"
)

const (
	prefetch = 4000
	// batchLimit bounds a transaction, and so how long another class can wait for an account's balance.
	batchLimit = 1000
	batchBytes = 256 << 10
)

// Consume takes in the requests of a submit queue, or files those of the dead queue, until ctx
// ends. Deliveries are acknowledged after the commit. A lost acknowledgement is harmless, since
// the request then comes again as a repeat.
func (s *Service) Consume(ctx context.Context, broker *queue.Broker, name string) {
	// The consumer outlives ctx, so that the last batch can still be acknowledged.
	consuming, stop := context.WithCancel(context.WithoutCancel(ctx))
	deliveries := broker.Consume(consuming, name, prefetch)
	defer func() {
		stop()
		for range deliveries { // they go back to the broker
		}
	}()
	var r reader
	for {
		var batch []parcel
		select {
		case <-ctx.Done():
			return
		case d := <-deliveries:
			batch = append(make([]parcel, 0, min(len(deliveries)+1, batchLimit)), parcel{Delivery: d})
		}
		for size := len(batch[0].Body); len(deliveries) > 0 && len(batch) < batchLimit && size < batchBytes; {
			batch = append(batch, parcel{Delivery: <-deliveries})
			size += len(batch[len(batch)-1].Body)
		}
		if run.Persist(ctx, "intake", func(ctx context.Context) error { return s.take(ctx, &r, batch) }) != nil {
			return
		}
		batch[len(batch)-1].AckThrough()
	}
}
