package inbound

import (
	"context"
	"slices"
	"strings"

	"gatewayd/internal/db"
	"gatewayd/internal/lifecycle"
	"gatewayd/internal/phone"
)

// repliedToWithin is how many of a phone's latest messages a reply can be to.
const repliedToWithin = 20

// heed applies a STOP or START. One to a number that no account owns is for the account that last
// wrote to the phone from that number.
func (s *Service) heed(ctx context.Context, tx *db.Tx, m *Message) error {
	if !s.life.Policy.Get().IsKeyword(m.Text) {
		return nil
	}
	home := ""
	if owner := s.life.Accounts.Get().ByID(m.Account); owner != nil && strings.HasPrefix(m.From, "0") {
		home = owner.Country
	}
	from, unreachable := phone.Parse(m.From, home)
	if unreachable != nil {
		return nil // nothing can be sent to such a sender
	}
	account := m.Account
	if account == 0 {
		var err error
		if account, err = lastWriter(ctx, tx, from.Digits, m.To); account == 0 {
			return err
		}
	}
	return s.life.Policy.Get().Heed(ctx, tx, account, from.Digits, m.Text, m.At)
}

func lastWriter(ctx context.Context, tx *db.Tx, recipient, sender string) (account int64, err error) {
	ids, err := lifecycle.ToNumber(ctx, tx, recipient, repliedToWithin)
	if err != nil {
		return 0, err
	}
	latest, err := lifecycle.Read(ctx, tx, ids)
	for _, m := range slices.Backward(latest) {
		if m.Attempt > 0 && strings.TrimPrefix(m.From, "+") == strings.TrimPrefix(sender, "+") {
			return m.Account, nil
		}
	}
	return 0, err
}
