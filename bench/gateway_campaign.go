package main

import (
	"context"
	"fmt"
	"strings"
)

// campaignClient hands each round over as a file, and consumes events. Loading the file is on the clock.
type campaignClient struct{ *amqpClient }

func startCampaign(ctx context.Context, l *lab, name, carrier string) (system, error) {
	consumer, err := amqpGateway{batch: 100}.start(ctx, l, name, carrier)
	if err != nil {
		return nil, err
	}
	c := campaignClient{consumer.(*amqpClient)}
	file, err := c.WriteFile("shipped.yaml", "name: shipped\ntext: "+text+"\n")
	if err == nil {
		_, err = c.Run(ctx, "template", "add", "--account", account, "--approve", file)
	}
	return c, err
}

func (c campaignClient) prepare(_ context.Context, t *tally) (func(context.Context) error, error) {
	file, err := c.WriteFile("recipients.csv", strings.Join(t.numbers(), "\n"))
	return func(ctx context.Context) error {
		_, err := c.Run(ctx, "campaign", "add", fmt.Sprint("from", t.first), file,
			"--account", account, "--template", "shipped", "--from", sender, "--class", "transactional")
		if err != nil {
			return err
		}
		return c.collect(ctx, t)
	}, err
}
