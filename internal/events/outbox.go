package events

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"gatewayd/internal/account"
	"gatewayd/internal/db"
	"gatewayd/internal/due"
	"gatewayd/internal/message"
	"gatewayd/queue"
)

// Kind is the outbox's due work. Its key is the routing key, and its payload one event a line.
const Kind due.Kind = "events"

// AddStatus plans a status event.
func AddStatus(plan *due.Plan, a *account.Account, m *message.Message) error {
	return add(plan, a.Name+"."+TypeStatus+"."+m.Class.String(), Status(a, m))
}

// AddNotice plans an event of any other type.
func AddNotice(plan *due.Plan, e *Event) error { return add(plan, e.Account+"."+e.Type, e) }

func add(plan *due.Plan, key string, e *Event) error {
	row := plan.Row(Kind, key, time.Time{})
	start := len(row.Payload)
	lines := bytes.NewBuffer(row.Payload)
	if err := json.MarshalWrite(lines, e); err != nil {
		return fmt.Errorf("encoding event %s: %w", e.ID, err)
	}
	row.Payload = append(lines.Bytes(), '\n')
	if e.posted {
		line := row.Payload[start:]
		row = plan.Row(WebhookKind, key, time.Time{})
		row.Payload = append(row.Payload, line...)
	}
	return nil
}

// Publisher empties the outbox into the broker.
type Publisher struct {
	Broker   *queue.Broker
	Accounts *db.Live[account.Directory]
	DB       *db.DB
	Due      *due.Table
	Jams     *Jams
	KeepText time.Duration // how long an inbound message may wait for a full queue

	refused sync.Map // the keys whose last publish was
}

// Publish is the due.Handler for Kind.
func (p *Publisher) Publish(ctx context.Context, key string, payload []byte) error {
	name, eventType, _ := strings.Cut(key, ".")
	a := p.Accounts.Get().ByName(name)
	if a == nil {
		return fmt.Errorf("account %s is not loaded yet", name)
	}
	groups := slices.Collect(slices.Chunk(slices.Collect(bytes.Lines(payload)), a.EventBatch))
	batch := make([]queue.Publishing, len(groups))
	for i, lines := range groups {
		batch[i] = queue.Publishing{
			Exchange: queue.EventsExchange, Key: key, ContentType: "application/json",
			Body: body(lines, a.EventBatch > 1), Mandatory: a.EventQueue,
		}
	}
	unconfirmed, err := p.publish(ctx, a, key, batch)
	if err == nil {
		return nil
	}
	if len(unconfirmed) > 0 {
		payload = nil
		for _, i := range unconfirmed {
			payload = append(payload, bytes.Join(groups[i], nil)...)
		}
	}
	if errors.Is(err, queue.ErrRefused) {
		p.refused.Store(key, true)
		err = errors.Join(err, noteJam(ctx, p.DB, name))
		// Statuses stop when intake pauses, but nothing stops phones or bad requests.
		if !strings.HasPrefix(eventType, TypeStatus) {
			var failure error
			if payload, failure = p.makeWay(ctx, key, payload); len(payload) == 0 {
				return nil
			}
			err = errors.Join(err, failure)
		}
	}
	return &due.Unfinished{Items: bytes.Count(payload, []byte{'\n'}), Payload: payload, Cause: err}
}

// makeWay returns those of a full queue's refused notices that may go on waiting.
func (p *Publisher) makeWay(ctx context.Context, key string, payload []byte) (rest []byte, err error) {
	if rest, err = shedOldTexts(ctx, p.DB, p.Due, key, payload, time.Now().Add(-p.KeepText)); err != nil {
		return rest, err
	}
	return shed(ctx, p.DB, p.Due, Kind, key, rest)
}

// publish offers a queue that was full one entry first, so that waiting for it costs next to nothing.
func (p *Publisher) publish(ctx context.Context, a *account.Account, key string, batch []queue.Publishing) (unconfirmed []int, err error) {
	if _, refused := p.refused.LoadAndDelete(key); !refused {
		return p.Broker.Publish(ctx, batch)
	}
	if _, err := p.Broker.Publish(ctx, batch[:min(len(batch), 1)]); err != nil {
		return nil, err
	}
	if p.Jams.read.Store(a.Name, time.Now()); len(batch) <= 1 {
		return nil, nil
	}
	unconfirmed, err = p.Broker.Publish(ctx, batch[1:])
	for i := range unconfirmed {
		unconfirmed[i]++
	}
	return unconfirmed, err
}

func body(lines [][]byte, batched bool) []byte {
	if !batched {
		return lines[0][:len(lines[0])-1]
	}
	b := []byte(`{"version":1,"type":"batch","events":[`)
	for _, line := range lines {
		b = append(append(b, line[:len(line)-1]...), ',')
	}
	return append(b[:len(b)-1], "]}"...)
}
