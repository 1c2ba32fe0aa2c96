package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"gatewayd/internal/run"
)

// Tx is an open transaction.
type Tx struct {
	*sqlx.Tx
	db    *DB
	after []func()
}

// Run executes a prepared statement.
func (tx *Tx) Run(ctx context.Context, query string, args ...any) error {
	stmt, err := tx.db.prepared(ctx, query)
	if err != nil {
		return err
	}
	_, err = tx.StmtContext(ctx, stmt).ExecContext(ctx, args...)
	return err
}

// Each runs a prepared query and calls scan for each row.
func (tx *Tx) Each(ctx context.Context, query string, scan func(*sql.Rows) error, args ...any) error {
	stmt, err := tx.db.prepared(ctx, query)
	if err != nil {
		return err
	}
	return eachRow(ctx, tx.StmtContext(ctx, stmt), scan, args)
}

// AfterCommit runs f once the transaction is known to have committed.
func (tx *Tx) AfterCommit(f func()) { tx.after = append(tx.after, f) }

func (tx *Tx) committed() {
	for _, f := range tx.after {
		f()
	}
}

// writer numbers the transactions of one caller at a time. Its row in the commits table says
// which of them committed last.
type writer struct{ id, count int64 }

func newWriters(n int) chan *writer {
	writers := make(chan *writer, n)
	for range n {
		writers <- &writer{id: rand.Int64()}
	}
	return writers
}

func (d *DB) withWriter(ctx context.Context, f func(*writer) error) error {
	select {
	case w := <-d.writers:
		defer func() { d.writers <- w }()
		return f(w)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Tx runs f in one transaction, one time. After an error from the commit itself, the
// transaction may or may not have taken effect.
func (d *DB) Tx(ctx context.Context, f func(*Tx) error) error {
	return d.withWriter(ctx, func(*writer) error {
		tx, err := d.try(ctx, f)
		if err == nil {
			tx.committed()
		}
		return err
	})
}

func (d *DB) try(ctx context.Context, f func(*Tx) error) (*Tx, error) {
	inner, err := d.BeginTxx(ctx, nil)
	if err != nil {
		return nil, err
	}
	tx := &Tx{Tx: inner, db: d}
	if err := f(tx); err != nil {
		_ = tx.Rollback() // a broken connection rolls back by closing
		return nil, err
	}
	return tx, tx.Commit()
}

var errAlreadyCommitted = errors.New("already committed")

// markCommit waits for an earlier try that is still committing, and returns no row if it did.
const markCommit = `
	INSERT INTO commits (writer, token, at) VALUES ($1, $2, now())
	ON CONFLICT (writer) DO UPDATE SET token = $2, at = now() WHERE commits.token < $2
	RETURNING token`

// Once makes f take effect exactly once, trying again for as long as the database is away.
// A token written with the transaction settles a commit whose answer was lost. So what f's last
// call left in its closure is what was committed, and f must start afresh at each call.
//
// Ending ctx stops the retries but no try under way; only then can an error leave the outcome open.
func (d *DB) Once(ctx context.Context, f func(context.Context, *Tx) error) error {
	return d.withWriter(ctx, func(w *writer) error {
		w.count++
		steady := context.WithoutCancel(ctx)
		var last *Tx
		for pause := run.NewBackoff(20*time.Millisecond, time.Second); ; {
			_, err := d.try(steady, func(tx *Tx) error {
				fresh, err := Column[int64](steady, tx, markCommit, w.id, w.count)
				if err != nil {
					return err
				}
				if len(fresh) == 0 {
					return errAlreadyCommitted
				}
				last = tx
				return f(steady, tx)
			})
			if err == nil || errors.Is(err, errAlreadyCommitted) {
				last.committed()
				return nil
			}
			if !mayPass(err) {
				return err
			}
			if pause.Tries()%30 == 0 {
				slog.WarnContext(ctx, "database transaction failed; trying again", "err", err)
			}
			if !pause.Wait(ctx) {
				return fmt.Errorf("%w: %w", context.Cause(ctx), err)
			}
		}
	})
}

// OnceEach is Once for a batch. If the database refuses an item's data, the batch is halved
// until that item stands alone and goes to setAside.
func OnceEach[T any](ctx context.Context, d *DB, items []T,
	f func(context.Context, *Tx, []T) error, setAside func(T, error) error,
) error {
	err := d.Once(ctx, func(ctx context.Context, tx *Tx) error { return f(ctx, tx, items) })
	switch {
	case !isDataError(err):
		return err
	case len(items) == 1:
		return setAside(items[0], err)
	}
	half := len(items) / 2
	if err := OnceEach(ctx, d, items[:half], f, setAside); err != nil {
		return err
	}
	return OnceEach(ctx, d, items[half:], f, setAside)
}

func isDataError(err error) bool {
	server := pq.As(err)
	return server != nil && (server.Code.Class() == "22" || server.Code == "54000")
}

// mayPass tells trouble with the database from an error that f itself returned.
func mayPass(err error) bool {
	if pq.As(err) != nil {
		return !isDataError(err)
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.EOF) ||
		errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, sql.ErrTxDone) || errors.Is(err, sql.ErrConnDone)
}

// ForgetOldWriters deletes the commit tokens of processes that are long gone.
func (d *DB) ForgetOldWriters(ctx context.Context) error {
	return d.Run(ctx, `DELETE FROM commits WHERE at < now() - interval '30 days'`)
}
