package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/buger/jsonparser"
	"golang.org/x/sync/errgroup"

	"gatewayd/internal/message"
	"gatewayd/queue"
)

const (
	publishers      = 4   // so that some are writing while others wait for their confirms
	messagesPerWait = 500 // that one publisher has unconfirmed
	eventPrefetch   = 4000
	eventsPerAck    = 500
)

// amqpGateway is a scenario in which a platform publishes requests and consumes events.
type amqpGateway struct {
	batch int // messages in a request, and at most in an event body
}

type amqpClient struct {
	*gateway
	amqpGateway
	broker  *queue.Broker
	events  <-chan queue.Delivery
	charged string
}

func (s amqpGateway) start(ctx context.Context, l *lab, name, carrier string) (system, error) {
	var flags []string
	if s.batch > 1 {
		flags = []string{"--event-batch", strconv.Itoa(s.batch)}
	}
	g, err := startGateway(ctx, l, name, carrier, flags...)
	if err != nil {
		return nil, err
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	c := &amqpClient{gateway: g, amqpGateway: s, broker: queue.New(g.AMQP, log), charged: price.String()}
	l.background(c.broker.Run)
	consuming, stop := context.WithCancel(ctx)
	l.onCloseDo(stop)
	c.events = c.broker.Consume(consuming, queue.EventsQueue(account), eventPrefetch)
	return c, g.node.Await(ctx, c.connected)
}

// connected publishes to no queue, which works once the client has its connection.
func (c *amqpClient) connected(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_, err := c.broker.Publish(ctx, []queue.Publishing{{}})
	return err
}

func (c *amqpClient) prepare(_ context.Context, t *tally) (func(context.Context) error, error) {
	var requests []queue.Publishing
	user := queue.User(c.AMQP[0])
	for numbers := range slices.Chunk(t.numbers(), c.batch) {
		requests = append(requests, queue.Publishing{
			Exchange: queue.SubmitExchange, Key: message.Transactional.String(), UserID: user, Body: encodeRequest(`"account":"`+account+`",`, numbers),
		})
	}
	return func(ctx context.Context) error {
		workers, ctx := errgroup.WithContext(ctx)
		next := shareOut(slices.Collect(slices.Chunk(requests, max(messagesPerWait/c.batch, 1))))
		for range publishers {
			workers.Go(func() error {
				for chunk := range next {
					if _, err := c.broker.Publish(ctx, chunk); err != nil {
						return err
					}
				}
				return nil
			})
		}
		workers.Go(func() error { return c.collect(ctx, t) })
		return workers.Wait()
	}, nil
}

// encodeRequest gives each message of a batch its own text, as single requests have.
func encodeRequest(accountField string, numbers []string) []byte {
	messages := make([]string, len(numbers))
	for i, number := range numbers {
		messages[i] = fmt.Sprintf(`"request_id":"order-%s","to":"+%s","text":%q`, number, number, text)
	}
	fields := messages[0]
	if len(messages) > 1 {
		fields = `"messages":[{` + strings.Join(messages, "},{") + `}]`
	}
	return fmt.Appendf(nil, `{"version":1,%s"from":%q,%s}`, accountField, sender, fields)
}

func (c *amqpClient) collect(ctx context.Context, t *tally) error {
	for ackedAt := t.left.Load(); ackedAt > 0; {
		var d queue.Delivery
		select {
		case d = <-c.events:
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := c.read(d.Body, t); err != nil {
			return err
		}
		if left := t.left.Load(); left == 0 || ackedAt-left >= eventsPerAck {
			d.AckThrough()
			ackedAt = left
		}
	}
	return nil
}

// read takes an event or a batch of them. Any final status but delivered at the price is an error.
func (c *amqpClient) read(body []byte, t *tally) error {
	var to, state, charged []byte
	err := jsonparser.ObjectEach(body, func(key, value []byte, _ jsonparser.ValueType, _ int) error {
		switch string(key) {
		case "to":
			to = value
		case "state":
			state = value
		case "charged":
			charged = value
		case "events":
			return c.readBatch(value, t)
		}
		return nil
	})
	if err != nil || state == nil {
		return err
	}
	if string(state) != "delivered" || string(charged) != c.charged {
		return fmt.Errorf("expected delivered and charged %s, but got %s", c.charged, body)
	}
	t.delivered(string(to))
	return nil
}

func (c *amqpClient) readBatch(events []byte, t *tally) (failure error) {
	_, err := jsonparser.ArrayEach(events, func(event []byte, _ jsonparser.ValueType, _ int, _ error) {
		if failure == nil {
			failure = c.read(event, t)
		}
	})
	if err != nil {
		return err
	}
	return failure
}
