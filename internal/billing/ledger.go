package billing

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"

	"gatewayd/internal/db"
	"gatewayd/internal/message"
	"gatewayd/internal/money"
)

// Balance is an account's money. What can be spent is Balance less Frozen.
type Balance struct {
	Balance money.Amount `json:"balance"`
	Frozen  money.Amount `json:"frozen"`
}

// OpenBalance belongs in the transaction that adds the account.
func OpenBalance(ctx context.Context, tx *db.Tx, accountID int64) error {
	return tx.Run(ctx, `INSERT INTO balances (account_id) VALUES ($1)`, accountID)
}

// BalanceOf reads one account's balance.
func BalanceOf(ctx context.Context, d *db.DB, accountID int64) (b Balance, err error) {
	err = d.GetContext(ctx, &b, `SELECT balance, frozen FROM balances WHERE account_id = $1`, accountID)
	return b, err
}

// LockBalances holds the accounts' balances until the transaction ends.
func LockBalances(ctx context.Context, tx *db.Tx, accountIDs []int64) (map[int64]Balance, error) {
	balances := make(map[int64]Balance, len(accountIDs))
	err := tx.Each(ctx, `
		SELECT account_id, balance, frozen FROM balances
		WHERE account_id = ANY($1::int8[]) ORDER BY account_id FOR NO KEY UPDATE`,
		func(rows *sql.Rows) error {
			var id int64
			var b Balance
			err := rows.Scan(&id, &b.Balance, &b.Frozen)
			balances[id] = b
			return err
		}, db.IDs(accountIDs))
	return balances, err
}

// Credit adds to a balance. A reference that was used before adds nothing and reports false.
func Credit(ctx context.Context, d *db.DB, accountID int64, amount money.Amount, reference string) (applied bool, err error) {
	err = d.Tx(ctx, func(tx *db.Tx) error {
		balances, err := LockBalances(ctx, tx, []int64{accountID})
		if err != nil {
			return err
		}
		var earlier money.Amount
		err = tx.GetContext(ctx, &earlier,
			`SELECT amount FROM ledger WHERE account_id = $1 AND kind = 'credit' AND reference = $2`, accountID, reference)
		switch {
		case err == nil && earlier != amount:
			return fmt.Errorf("reference %q was already used for a credit of %s", reference, earlier)
		case !errors.Is(err, sql.ErrNoRows):
			return err
		case balances[accountID].Balance+amount > money.Max:
			return fmt.Errorf("the balance would pass the limit of %s", money.Max)
		}
		applied = true
		credit := entry{account: accountID, kind: "credit", amount: amount, reference: reference}
		return post(ctx, tx, []movement{{account: accountID, balance: amount}}, []entry{credit})
	})
	return applied, err
}

// Postings gathers what a batch of messages does to the books. The zero value is ready.
type Postings struct {
	movements   map[int64]*movement
	adjustments []entry
}

type movement struct {
	account         int64
	balance, frozen money.Amount
	charges         money.Amount
	charged         int
}

type entry struct {
	account   int64
	kind      string
	amount    money.Amount
	messages  int
	reference string
}

// Add notes a message's change. For a new message, before is the zero Progress.
func (p *Postings) Add(before *message.Progress, m *message.Message) {
	frozen := m.FrozenIn(m.State) - m.FrozenIn(before.State)
	charge := m.Charged - before.Charged
	if frozen == 0 && charge == 0 {
		return
	}
	if p.movements == nil {
		p.movements = map[int64]*movement{}
	}
	move := p.movements[m.Account]
	if move == nil {
		move = &movement{account: m.Account}
		p.movements[m.Account] = move
	}
	move.frozen += frozen
	move.balance -= charge
	if before.State.Final() {
		p.adjustments = append(p.adjustments, entry{m.Account, "adjustment", -charge, 1, m.ID.String()})
	} else if charge != 0 {
		move.charges += charge
		move.charged++
	}
}

// Write moves the balances. An account gets one ledger entry for the batch's charges, and one
// for each correction of an earlier charge.
func (p *Postings) Write(ctx context.Context, tx *db.Tx) error {
	if len(p.movements) == 0 {
		return nil
	}
	var movements []movement
	entries := p.adjustments
	for _, account := range slices.Sorted(maps.Keys(p.movements)) {
		move := p.movements[account]
		movements = append(movements, *move)
		if move.charged > 0 {
			entries = append(entries, entry{account: account, kind: "charge", amount: -move.charges, messages: move.charged})
		}
	}
	return post(ctx, tx, movements, entries)
}

// post takes movements sorted by account, and locks in that order.
func post(ctx context.Context, tx *db.Tx, movements []movement, entries []entry) error {
	return tx.Run(ctx, `
		WITH entered AS (
			INSERT INTO ledger (account_id, kind, amount, messages, reference)
			SELECT account_id, kind, amount, messages, nullif(reference, '')
			FROM unnest($4::int8[], $5::text[], $6::int8[], $7::int8[], $8::text[])
				AS e(account_id, kind, amount, messages, reference))
		INSERT INTO balances AS b (account_id)
		SELECT unnest($1::int8[])
		ON CONFLICT (account_id) DO UPDATE SET
			balance = b.balance + ($2::int8[])[array_position($1, b.account_id::int8)],
			frozen = b.frozen + ($3::int8[])[array_position($1, b.account_id::int8)]`,
		db.Int8s(movements, func(m movement) int64 { return m.account }),
		db.Int8s(movements, func(m movement) money.Amount { return m.balance }),
		db.Int8s(movements, func(m movement) money.Amount { return m.frozen }),
		db.Int8s(entries, func(e entry) int64 { return e.account }),
		db.Texts(entries, func(e entry) string { return e.kind }),
		db.Int8s(entries, func(e entry) money.Amount { return e.amount }),
		db.Int8s(entries, func(e entry) int { return e.messages }),
		db.Texts(entries, func(e entry) string { return e.reference }))
}
