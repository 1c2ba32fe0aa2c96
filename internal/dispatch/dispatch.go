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
	"gatewayd/internal/db"
	"gatewayd/internal/due"
	"gatewayd/internal/lifecycle"
	"gatewayd/internal/message"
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
	consumers sync.Map                    // of *consumer
	swept     map[lifecycle.Stretch]sweep // belongs to Reroute
	turn      time.Duration               // of one Reroute
}

// New registers the service's due work.
func New(life *lifecycle.Lifecycle, broker *queue.Broker) *Service {
	s := &Service{life: life, broker: broker, turn: rerouteTurn}
	s.reference.Store(rand.Uint32())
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
		size = min(size, int(p.Rate))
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

// Claim is part of carriers.Gateway.
func (s *Service) Claim(ctx context.Context, p *carriers.Profile, ids []message.ID, room int, oversize bool) (jobs []carriers.Job, used int, err error) {
	// Stale ids take no room, but locking many more than can be claimed is waste.
	ids = ids[:min(len(ids), max(room, 16))]
	err = s.life.DB.Once(ctx, func(ctx context.Context, tx *db.Tx) error {
		b, err := s.life.Lock(ctx, tx, ids)
		if err != nil {
			return err
		}
		if err := b.Gate(ctx, p.Name); err != nil {
			return err
		}
		jobs, used = s.claim(b, p, ids, room, oversize)
		return b.Write(ctx)
	})
	if err != nil {
		return nil, 0, err
	}
	return jobs, used, nil
}

func (s *Service) claim(b *lifecycle.Batch, p *carriers.Profile, ids []message.ID, room int, oversize bool) (jobs []carriers.Job, used int) {
	jobs = make([]carriers.Job, 0, len(ids))
	for used, id := range ids {
		m := b.Get(id)
		if m == nil || !b.Claimable(m, p.Name) {
			continue
		}
		reference := m.Reference
		if m.Untouched() {
			reference = uint16(s.reference.Add(1))
		}
		parts, err := p.Compose(&m.Content, reference)
		if err != nil {
			b.Unfit(m, err)
			continue
		}
		if len(parts) > room && (!oversize || len(jobs) > 0) {
			return jobs, used
		}
		segments := 0
		for i := range parts {
			segments += parts[i].Segments
		}
		if !b.Claim(m, message.NewParts(len(parts), func(n int) bool { return parts[n-1].Receipt }), segments, reference) {
			continue
		}
		parts = slices.DeleteFunc(parts, func(part carriers.Part) bool { return m.Parts.State(part.Number) != message.PartClaimed })
		room -= len(parts)
		jobs = append(jobs, carriers.Job{
			ID: m.ID, Class: m.Class, Attempt: m.Attempt, Retries: m.Retries, Content: &m.Content, ExpiresAt: m.ExpiresAt, Parts: parts,
		})
	}
	return jobs, len(ids)
}
