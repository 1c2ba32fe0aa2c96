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
	unconfirmed, err := p.publish(ctx, key, batch)
	if errors.Is(err, queue.ErrRefused) {
		p.refused.Store(key, true)
		err = errors.Join(err, noteJam(ctx, p.DB, name))
		// Statuses stop when intake pauses, but nothing stops phones or bad requests.
		if !strings.HasPrefix(eventType, TypeStatus) && p.Due.Surplus(Kind, key) > 0 {
			return p.makeWay(ctx, key, payload, err)
		}
	}
	if err == nil || len(unconfirmed) == 0 {
		return err
	}
	left := &due.Unfinished{Cause: err}
	for _, i := range unconfirmed {
		left.Items += len(groups[i])
		left.Payload = append(left.Payload, bytes.Join(groups[i], nil)...)
	}
	return left
}

// makeWay sheds notices that a full queue has refused. Any that it did take may come twice.
func (p *Publisher) makeWay(ctx context.Context, key string, payload []byte, refusal error) error {
	rest, err := shed(ctx, p.DB, p.Due, Kind, key, payload)
	if len(rest) == 0 {
		return nil
	}
	return &due.Unfinished{Items: bytes.Count(rest, []byte{'\n'}), Payload: rest, Cause: errors.Join(refusal, err)}
}

// publish offers a queue that was full one entry first, so that waiting for it costs next to nothing.
func (p *Publisher) publish(ctx context.Context, key string, batch []queue.Publishing) (unconfirmed []int, err error) {
	if _, refused := p.refused.LoadAndDelete(key); !refused {
		return p.Broker.Publish(ctx, batch)
	}
	if _, err := p.Broker.Publish(ctx, batch[:min(len(batch), 1)]); err != nil || len(batch) <= 1 {
		return nil, err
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
