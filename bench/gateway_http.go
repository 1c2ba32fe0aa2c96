package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// httpGateway is a scenario in which a platform posts requests, with the client that drives
// Kannel, and consumes events.
type httpGateway amqpGateway

type postingClient struct {
	*amqpClient
	secret string
}

func (s httpGateway) start(ctx context.Context, l *lab, name, carrier string) (system, error) {
	consumer, err := amqpGateway(s).start(ctx, l, name, carrier)
	if err != nil {
		return nil, err
	}
	c := &postingClient{amqpClient: consumer.(*amqpClient)}
	var key struct{ Secret string }
	err = c.RunJSON(ctx, &key, "account", "key", "add", account)
	c.secret = key.Secret
	return c, err
}

func (c *postingClient) prepare(ctx context.Context, t *tally) (func(context.Context) error, error) {
	address := strings.TrimPrefix(c.node.APIURL, "http://")
	var requests [][]byte
	for numbers := range slices.Chunk(t.numbers(), c.batch) {
		body := encodeRequest("", numbers)
		requests = append(requests, fmt.Appendf(nil,
			"POST /v1/messages HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
			address, c.secret, len(body), body))
	}
	clients, err := connect(ctx, address)
	return func(ctx context.Context) error {
		workers, ctx := errgroup.WithContext(ctx)
		next := shareOut(requests)
		for _, client := range clients {
			workers.Go(func() error { return client.sendAll(ctx, next) })
		}
		workers.Go(func() error { return c.collect(ctx, t) })
		return workers.Wait()
	}, err
}
