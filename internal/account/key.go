package account

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"gatewayd/internal/db"
)

// Key lets an HTTP client act as an account.
type Key struct {
	ID        string     `db:"id" json:"id"`
	Secret    string     `db:"-" json:"secret,omitzero"` // known only to the caller of AddKey
	Label     string     `db:"label" json:"label,omitzero"`
	CreatedAt time.Time  `db:"created_at" json:"created_at"`
	RevokedAt *time.Time `db:"revoked_at" json:"revoked_at,omitzero"`
}

type secretHash [sha256.Size]byte

// hashSecret needs no salt or stretching, because a secret is 128 random bits.
func hashSecret(secret string) secretHash { return sha256.Sum256([]byte(secret)) }

// AddKey makes a key, and stores only its hash.
func AddKey(ctx context.Context, d *db.DB, a *Account, label string) (Key, error) {
	key := Key{ID: "key_" + strings.ToLower(rand.Text()[:12]), Secret: "gwd_" + rand.Text(), Label: label}
	hash := hashSecret(key.Secret)
	err := change(ctx, d, func(tx *db.Tx) error {
		return tx.GetContext(ctx, &key.CreatedAt, `INSERT INTO account_keys (id, account_id, secret_hash, label)
			VALUES ($1, $2, $3, $4) RETURNING created_at`, key.ID, a.ID, hash[:], label)
	})
	return key, err
}

// Keys lists an account's keys, revoked ones included, oldest first.
func Keys(ctx context.Context, d *db.DB, a *Account) ([]Key, error) {
	keys := []Key{}
	err := d.SelectContext(ctx, &keys, `SELECT id, label, created_at, revoked_at FROM account_keys
		WHERE account_id = $1 ORDER BY created_at`, a.ID)
	return keys, err
}

// RevokeKey ends a key for good.
func RevokeKey(ctx context.Context, d *db.DB, a *Account, id string) error {
	return change(ctx, d, func(tx *db.Tx) error {
		err := tx.GetContext(ctx, &id, `UPDATE account_keys SET revoked_at = coalesce(revoked_at, now())
			WHERE account_id = $1 AND id = $2 RETURNING id`, a.ID, id)
		if errors.Is(err, sql.ErrNoRows) {
			return fmt.Errorf("account %s has no key with that id: see `gatewayd account key list %[1]s`", a.Name)
		}
		return err
	})
}
