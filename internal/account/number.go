package account

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"gatewayd/internal/db"
	"gatewayd/internal/phone"
)

// numberKey is the same for a number with "+", with "00" and with neither.
func numberKey(number string) string {
	return strings.TrimPrefix(strings.TrimPrefix(number, "+"), "00")
}

// ownNumber reads a short code or a number. A leading 0 is read as dialled in the account's country.
func (a *Account) ownNumber(s string) (string, error) {
	number, err := phone.ParseSender(s)
	if err != nil || phone.KindOf(number) == phone.Name {
		return "", fmt.Errorf("%q is neither a phone number nor a short code", s)
	}
	if phone.KindOf(number) == phone.LongNumber && number[0] == '0' {
		if parsed, err := phone.Parse(number, a.Country); err == nil {
			return parsed.Digits, nil
		}
	}
	return numberKey(number), nil
}

// AddNumber gives the account the inbound messages to a number.
func AddNumber(ctx context.Context, d *db.DB, a *Account, s string) error {
	number, err := a.ownNumber(s)
	if err != nil {
		return err
	}
	return change(ctx, d, func(tx *db.Tx) error {
		var owner string
		err := tx.GetContext(ctx, &owner, `INSERT INTO account_numbers AS n (number, account_id) VALUES ($1, $2)
			ON CONFLICT (number) DO UPDATE SET account_id = n.account_id
			RETURNING (SELECT name FROM accounts WHERE id = n.account_id)`, number, a.ID)
		if err == nil && owner != a.Name {
			return fmt.Errorf("%s belongs to account %s: remove it there first", number, owner)
		}
		return err
	})
}

// RemoveNumber undoes AddNumber.
func RemoveNumber(ctx context.Context, d *db.DB, a *Account, s string) error {
	number, err := a.ownNumber(s)
	if err != nil {
		return err
	}
	return change(ctx, d, func(tx *db.Tx) error {
		err := tx.GetContext(ctx, &number, `DELETE FROM account_numbers WHERE number = $1 AND account_id = $2 RETURNING number`, number, a.ID)
		if errors.Is(err, sql.ErrNoRows) {
			return fmt.Errorf("account %s does not own %s", a.Name, number)
		}
		return err
	})
}
