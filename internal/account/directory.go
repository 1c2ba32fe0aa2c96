package account

import (
	"context"
	"fmt"

	"gatewayd/internal/db"
)

// Directory is every account at one moment. It never changes. Lookups return nil for what is not there.
type Directory struct {
	all      []*Account
	byName   map[string]*Account
	byID     map[int64]*Account
	byNumber map[string]*Account
	bySecret map[secretHash]*Account
}

// LoadDirectory reads all accounts, with their numbers and live keys.
func LoadDirectory(ctx context.Context, d *db.DB) (*Directory, error) {
	// Accounts are read last and never deleted, so every key and number finds its owner.
	var keys []struct {
		Hash      []byte `db:"secret_hash"`
		AccountID int64  `db:"account_id"`
	}
	if err := d.SelectContext(ctx, &keys, `SELECT secret_hash, account_id FROM account_keys WHERE revoked_at IS NULL`); err != nil {
		return nil, fmt.Errorf("read account keys: %w", err)
	}
	var numbers []struct {
		Number    string `db:"number"`
		AccountID int64  `db:"account_id"`
	}
	if err := d.SelectContext(ctx, &numbers, `SELECT number, account_id FROM account_numbers ORDER BY number`); err != nil {
		return nil, fmt.Errorf("read account numbers: %w", err)
	}
	dir := &Directory{
		byName: map[string]*Account{}, byID: map[int64]*Account{},
		byNumber: map[string]*Account{}, bySecret: map[secretHash]*Account{},
	}
	if err := d.SelectContext(ctx, &dir.all, selectAccounts+` ORDER BY name`); err != nil {
		return nil, fmt.Errorf("read accounts: %w", err)
	}
	for _, a := range dir.all {
		a.Numbers = []string{}
		dir.byName[a.Name], dir.byID[a.ID] = a, a
	}
	for _, key := range keys {
		dir.bySecret[secretHash(key.Hash)] = dir.byID[key.AccountID]
	}
	for _, n := range numbers {
		owner := dir.byID[n.AccountID]
		owner.Numbers = append(owner.Numbers, n.Number)
		dir.byNumber[n.Number] = owner
	}
	return dir, nil
}

// All lists the accounts by name.
func (d *Directory) All() []*Account { return d.all }

// ByName finds an account by its exact name.
func (d *Directory) ByName(name string) *Account { return d.byName[name] }

// ByID finds an account by its id.
func (d *Directory) ByID(id int64) *Account { return d.byID[id] }

// BySecret finds the account whose live key has this secret.
func (d *Directory) BySecret(secret string) *Account { return d.bySecret[hashSecret(secret)] }

// Owner finds the account that receives messages to number, written with or without "+" or "00".
func (d *Directory) Owner(number string) *Account { return d.byNumber[numberKey(number)] }
