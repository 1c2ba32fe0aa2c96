// Package dispatch gets queued messages to their carrier: it publishes their ids in bundles,
// claims them for a bind, and moves them when the carrier is gone.
package dispatch

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"gatewayd/carriers"
	"gatewayd/internal/due"
	"gatewayd/internal/lifecycle"
	"gatewayd/internal/message"
	"gatewayd/internal/run"
	"gatewayd/queue"
)

const (
	largestBundle = 250
	// prefetch lets a backlog of one-message bundles still be claimed in large batches.
	prefetch = 256
)

var urgentLanes = lifecycle.DispatchKey("", message.OTP)

// Service is safe for concurrent use.
type Service struct {
	life      *lifecycle.Lifecycle
	broker    *queue.Broker
	reference atomic.Uint32
	claims    [len(message.Classes)]run.Group[*wish]
	consumers sync.Map                    // of *consumer
	swept     map[lifecycle.Stretch]sweep // belongs to Reroute
	turn      time.Duration               // of one Reroute
}

// New registers the service's due work.
func New(life *lifecycle.Lifecycle, broker *queue.Broker) *Service {
	s := &Service{life: life, broker: broker, turn: rerouteTurn}
	s.reference.Store(rand.Uint32())
	for i := range s.claims {
		s.claims[i] = run.Group[*wish]{Do: s.claimAll, Limit: carriersAtOnce}
	}
	life.Due.HandleInBulk(lifecycle.Dispatch, s.publish, func(key string) bool { return !strings.HasPrefix(key, urgentLanes) })
	life.Due.Handle(againKind, s.dispatchAgain)
	life.Due.Handle(lifecycle.Release, s.release)
	return s
}

// publish handles lifecycle.Dispatch. A bundle is about a second's sending, so that a slow
// carrier's deliveries are not held for long.
func (s *Service) publish(ctx context.Context, key string, ids []byte) error {
	className, carrier, _ := strings.Cut(key, ".")
	class, err := message.ParseClass(className)
	if err != nil {
		return err
	}
	size, p := largestBundle, s.life.Routes.Load().Profile(carrier)
	if p != nil && p.Rate > 0 {
		size = min(size, p.Rate.InAnySecond())
	}
	var batch []queue.Publishing
	for bundle := range slices.Chunk(ids, size*due.IDSize) {
		batch = append(batch, queue.Publishing{
			Exchange: queue.CarrierExchange, Key: queue.CarrierQueue(carrier, class), Body: bundle,
			Mandatory: p != nil, // the messages of a removed carrier are found in the database
		})
	}
	_, err = s.broker.Publish(ctx, batch)
	return err
}

// Consume is part of carriers.Gateway.
func (s *Service) Consume(ctx context.Context, carrier string, class message.Class, deliver func(carriers.Bundle)) {
	c := &consumer{carrier: carrier, class: class, deliver: deliver}
	s.consumers.Store(c, nil)
	defer s.consumers.Delete(c)
	for d := range s.broker.Consume(ctx, queue.CarrierQueue(carrier, class), prefetch) {
		if len(d.Body) < due.IDSize {
			d.Ack()
			continue
		}
		c.take(due.IDs(d.Body), d.Ack)
	}
}
