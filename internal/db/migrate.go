package db

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Migrate applies pending migrations and makes the coming days' partitions. Several processes
// may call it at once.
func (d *DB) Migrate(ctx context.Context) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, d.DB.DB, files, goose.WithSessionLocker(locker))
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	have, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if have > known {
		return &TooNewError{Have: have, Known: known}
	}
	return d.MakePartitions(ctx, time.Now())
}

// TooNewError means that a later gatewayd has migrated the database.
type TooNewError struct{ Have, Known int64 }

func (e *TooNewError) Error() string {
	return fmt.Sprintf("the database has schema version %d and this gatewayd knows only up to %d: install a newer gatewayd",
		e.Have, e.Known)
}
