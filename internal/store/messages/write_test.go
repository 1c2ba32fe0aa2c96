package messages_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"gatewayd/internal/dev/coretest"
	"gatewayd/internal/domain/message"
	"gatewayd/internal/domain/money"
	"gatewayd/internal/platform/db"
	"gatewayd/internal/store/account"
	"gatewayd/internal/store/billing"
	"gatewayd/internal/store/messages"
)

func TestAStaleCachedCopyLosesItsRace(t *testing.T) {
	n := coretest.New(t)
	peer, ids := n.Peer("second"), n.Queue(3, message.OTP, "ID", message.Progress{})
	preload := func(ids []message.ID) {
		_, _, err := n.Core.Messages.Preload(t.Context(), ids)
		n.Must(err)
	}
	preload(ids)
	if tries := change(n, ids[:1], claim); tries != 1 {
		t.Errorf("a current copy took %d tries", tries)
	}

	change(peer, ids[1:2], cancel)
	if tries := change(n, ids[1:2], claim); tries != 2 || n.Read(ids[1]).State != message.Cancelled {
		t.Errorf("after %d tries a cancelled message is %s", tries, n.Read(ids[1]).State)
	}

	// The stale copy is queued, so a response would change nothing and be lost.
	change(peer, ids[2:], claim)
	change(n, ids[2:], func(b *messages.Batch, m *message.Message) { respond(b, m, 1, message.Accepted) })
	if parts := n.Read(ids[2]).Parts; !parts.Has(message.PartAccepted) {
		t.Errorf("the response was lost: the parts are %q", parts)
	}
	n.WantBacklogs("")
}

// prepaid adds an account with ten units.
func prepaid(n *coretest.Node, name string, lowBalance money.Amount) int64 {
	id := n.AddAccount(name, func(a *account.Account) { a.Billing, a.LowBalance = account.Prepaid, lowBalance })
	_, err := billing.Credit(n.Context(), n.Core.DB, id, 10*money.Unit, "")
	n.Must(err)
	return id
}

func TestTheLowBalanceNoticeComesOnce(t *testing.T) {
	n := coretest.New(t)
	bank := prepaid(n, "bank", 8*money.Unit)
	ids := n.Create(4, func(m *message.Message) { m.Account, m.Price = bank, money.Unit })
	change(n, ids, claim)
	var notices, tries []int
	for i := range ids { // the balance falls to 9, 8, 7 and 6
		tries = append(tries, change(n, ids[i:i+1], func(b *messages.Batch, m *message.Message) {
			b.Received(m, message.Report{Part: 1, State: message.Delivered})
		}))
		notices = append(notices, n.Number(`SELECT coalesce(sum(regexp_count(encode(payload, 'escape'), 'has fallen below')), 0) FROM due`))
	}
	if !slices.Equal(notices, []int{0, 0, 1, 1}) || !slices.Equal(tries, []int{1, 1, 2, 1}) {
		t.Errorf("after each charge there were %v notices, and the charges took %v tries", notices, tries)
	}
	if charges := n.Number(`SELECT count(*) FROM ledger WHERE kind = 'charge'`); charges != len(ids) {
		t.Errorf("the ledger has %d charges", charges)
	}
}

func TestABatchCannotGoBelowAnAccountsFloor(t *testing.T) {
	n := coretest.New(t)
	rich, poor := prepaid(n, "rich", 0), prepaid(n, "poor", 0)
	spend := func(price money.Amount) func(context.Context, *db.Tx) (*messages.Batch, error) {
		return func(_ context.Context, tx *db.Tx) (*messages.Batch, error) {
			b := n.Core.Messages.Begin(tx, 2)
			b.RequireFunds(poor, 3*money.Unit)
			for _, account := range []int64{poor, rich} {
				m := n.Draft(b.Now)
				m.Account, m.Price = account, price
				m.Admit(b.Now)
				b.Create(m)
			}
			return b, nil
		}
	}
	if tries := commit(n, spend(7*money.Unit)); tries != 1 {
		t.Errorf("spending down to the floor took %d tries", tries)
	}
	commit(n, func(ctx context.Context, tx *db.Tx) (*messages.Batch, error) {
		if tx.Optimistic() {
			return spend(1)(ctx, tx)
		}
		return n.Core.Messages.Begin(tx, 0), nil
	})
	err := n.Core.DB.Tx(t.Context(), func(tx *db.Tx) error {
		b, _ := spend(1)(t.Context(), tx)
		return b.Write(t.Context())
	})
	if !errors.Is(err, db.ErrRaced) {
		t.Errorf("an ordinary transaction below the floor gave %v", err)
	}
	n.WantBacklogs("otp primary 2; ")
	if frozen := n.Number(`SELECT sum(frozen) FROM balances`); money.Amount(frozen) != 14*money.Unit {
		t.Errorf("%s is frozen, want 14", money.Amount(frozen))
	}
}

func TestClaimOfAMessageTakenInLongAgoTakesOneRoundTrip(t *testing.T) {
	n := coretest.New(t)
	takenIn := time.Now().Add(-200 * db.Day)
	n.Must(n.Core.DB.MakePartitions(n.Context(), takenIn))
	ids := n.Create(1, func(m *message.Message) { m.ID = message.FirstID(takenIn) })
	_, _, err := n.Core.Messages.Preload(n.Context(), ids)
	n.Must(err)
	n.Must(n.Core.DB.Run(n.Context(), `DELETE FROM late_changes`))

	var last *db.Tx
	commit(n, func(ctx context.Context, tx *db.Tx) (*messages.Batch, error) {
		last = tx
		b, err := n.Core.Messages.Recall(ctx, tx, ids)
		if err == nil {
			claim(b, b.Get(ids[0]))
		}
		return b, err
	})
	if days := n.Number(`SELECT count(*) FROM late_changes`); !last.Optimistic() || days != 1 {
		t.Errorf("one round trip: %t; days with a late change: %d", last.Optimistic(), days)
	}
}
