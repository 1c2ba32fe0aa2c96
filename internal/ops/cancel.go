package ops

import (
	"context"

	"gatewayd/internal/lifecycle"
	"gatewayd/internal/message"
)

// Cancel withdraws a message unless it has ended or a carrier may have it, and frees its funds.
// It returns the message as it then stands, or nil if there is none.
func Cancel(ctx context.Context, life *lifecycle.Lifecycle, id message.ID) (after *message.Message, err error) {
	err = life.Change(ctx, []message.ID{id}, func(b *lifecycle.Batch, m *message.Message) {
		m.Cancel(b.Now)
		after = m
	})
	return after, err
}
