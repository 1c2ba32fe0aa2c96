package rig

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Metric sums the node's series whose name and labels begin with prefix.
func (n *Node) Metric(ctx context.Context, prefix string) (sum float64, err error) {
	page, err := n.Admin(ctx, "/metrics")
	for line := range strings.Lines(page) {
		if strings.HasPrefix(line, prefix) && err == nil {
			var value float64
			value, err = strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			sum += value
		}
	}
	return sum, err
}

// Until polls check until it passes, or returns its last error when ctx ends.
func Until(ctx context.Context, check func(context.Context) error) error {
	for poll := time.Tick(50 * time.Millisecond); ; <-poll {
		if err := check(ctx); err == nil || ctx.Err() != nil {
			return err
		}
	}
}

// AwaitBinds waits until exactly so many of the node's binds are up.
func (n *Node) AwaitBinds(ctx context.Context, want int) error {
	return Until(ctx, func(ctx context.Context) error {
		up, err := n.Metric(ctx, "gatewayd_bind_up")
		if err == nil && int(up) != want {
			err = fmt.Errorf("%s has %v binds up, want %d", n.AdminURL, up, want)
		}
		return err
	})
}
