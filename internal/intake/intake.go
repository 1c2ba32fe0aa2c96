// Package intake turns requests into messages, in fixed stages: validate, route, price,
// deduplicate, freeze. A batch of requests is one transaction.
package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gatewayd/internal/account"
	"gatewayd/internal/billing"
	"gatewayd/internal/db"
	"gatewayd/internal/events"
	"gatewayd/internal/lifecycle"
	"gatewayd/internal/message"
	"gatewayd/internal/money"
)

// Service is safe for concurrent use.
type Service struct {
	// Counted is called after the commit for each request, with "accepted", "rejected",
	// "repeat", "conflict" or "dead_letter".
	Counted func(class, result string)
	// Jams says whose intake is paused. The daemon keeps it fresh.
	Jams events.Jams

	life *lifecycle.Lifecycle
}

// New registers the service's due work.
func New(life *lifecycle.Lifecycle) *Service {
	s := &Service{life: life, Counted: func(string, string) {}}
	life.Due.Handle(storedKind, s.takeStored)
	return s
}

// request is one message of a verified account, with a usable request id.
type request struct {
	account  *account.Account
	draft    message.Message
	rejected *rejection
	digest   int64
}

// prepare runs the stages that need no database.
func (s *Service) prepare(r *request, f *fields, since, now time.Time) {
	m := &r.draft
	m.Account = r.account.ID
	r.rejected = f.validate(m, r.account, since)
	r.digest = f.digest(m)
	if r.rejected != nil {
		return
	}
	tariffs := s.life.Tariffs.Get()
	m.Network = tariffs.Network(m.To)
	route, _, err := s.life.Route(m, now)
	if err != nil {
		r.rejected = &rejection{message.NoRoute, err.Error()}
		return
	}
	if r.account.Billing != account.Unbilled {
		rate, ok := tariffs.Price(r.account, lifecycle.Destination(m), now)
		if !ok {
			r.rejected = &rejection{message.NoRate, "the account has no price for " + cmp.Or(m.Country, "this number")}
			return
		}
		m.Price, m.FailedPrice, m.PriceRate = rate.Price, rate.FailedPrice, rate.ID
	}
	m.Route = route
}

// admit runs the stages that need the database, and leaves the batch for the caller to write.
func (s *Service) admit(ctx context.Context, tx *db.Tx, requests []*request) (*lifecycle.Batch, error) {
	b := s.life.Begin(tx, len(requests))
	for _, r := range requests {
		r.draft.ID = s.life.IDs.Next(b.Now)
	}
	fresh, repeats, err := deduplicate(ctx, tx, requests)
	if err != nil {
		return nil, err
	}
	queue, err := s.otpQueues(ctx, tx, fresh)
	if err != nil {
		return nil, err
	}
	funds, err := lockFunds(ctx, tx, fresh)
	if err != nil {
		return nil, err
	}
	results := make([]string, 0, len(requests))
	for _, r := range fresh {
		m := r.draft // the transaction may be tried again
		rejected := r.rejected
		if rejected == nil && b.Now.Before(m.ExpiresAt) {
			if rejected = queue.check(&m, b.Now); rejected == nil {
				rejected = funds.freeze(r.account, &m)
			}
		}
		if rejected != nil {
			m.Route = message.Route{}
			m.End(message.Rejected, rejected.reason, db.Storable(rejected.detail), b.Now)
			results = append(results, "rejected")
		} else {
			m.Admit(b.Now)
			queue.add(&m)
			results = append(results, "accepted")
		}
		b.Create(&m)
	}
	tx.AfterCommit(func() {
		for i, result := range results {
			s.Counted(fresh[i].draft.Class.String(), result)
		}
	})
	return b, s.answerRepeats(ctx, tx, b, repeats)
}

// answerRepeats publishes a final status again, or a conflict. The first message is not touched.
func (s *Service) answerRepeats(ctx context.Context, tx *db.Tx, b *lifecycle.Batch, repeats []repeat) error {
	var same []message.ID
	for _, r := range repeats {
		result := "repeat"
		if r.sameContent {
			same = append(same, r.first)
		} else {
			result = "conflict"
			e := events.Notice(events.TypeConflict, r.draft.ID, r.account, b.Now)
			e.RequestID, e.MessageID = r.draft.RequestID, r.first
			e.Detail = "the request_id was used before with other content; nothing more is sent"
			if err := events.AddNotice(&b.Plan, e); err != nil {
				return err
			}
		}
		tx.AfterCommit(func() { s.Counted(r.draft.Class.String(), result) })
	}
	firsts, err := lifecycle.Read(ctx, tx, same)
	for _, m := range firsts {
		if m.State.Final() {
			err = errors.Join(err, events.AddStatus(&b.Plan, s.life.Accounts.Get().ByID(m.Account), m))
		}
	}
	return err
}

// funds are locked balances, kept up to date as the batch freezes money.
type funds map[int64]billing.Balance

func lockFunds(ctx context.Context, tx *db.Tx, requests []*request) (funds, error) {
	var accounts []int64
	for _, r := range requests {
		if r.rejected == nil && r.draft.Price > 0 && !slices.Contains(accounts, r.account.ID) {
			accounts = append(accounts, r.account.ID)
		}
	}
	if len(accounts) == 0 {
		return nil, nil
	}
	return billing.LockBalances(ctx, tx, accounts)
}

func (f funds) freeze(a *account.Account, m *message.Message) *rejection {
	if m.Price == 0 {
		return nil
	}
	balance := f[a.ID]
	spendable := balance.Balance - balance.Frozen
	if a.Billing == account.Postpaid {
		spendable += *cmp.Or(a.CreditLimit, new(money.Max))
	}
	kept := ""
	if m.Class == message.Marketing && a.Reserve > 0 {
		spendable, kept = spendable-a.Reserve, " above the reserve that marketing cannot spend"
	}
	if m.Price > spendable/money.Amount(m.Segments) { // the product could overflow
		return &rejection{message.InsufficientFunds,
			fmt.Sprintf("the message costs %d × %s %s, and the account has %s to spend%s", m.Segments, m.Price, a.Currency, max(spendable, 0), kept)}
	}
	balance.Frozen += m.Price.Times(m.Segments)
	f[a.ID] = balance
	return nil
}
