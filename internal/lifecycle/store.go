package lifecycle

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"gatewayd/internal/db"
	"gatewayd/internal/message"
)

var (
	allColumns    = slices.Concat(fixedColumns, changingColumns)
	updateColumns = slices.Concat([]column{idColumn}, changingColumns,
		[]column{{name: "erase", arrayType: "int8[]", array: erasures}})

	// Rows come, and are locked, in the order of the ids.
	readMessages = `SELECT ` + list(allColumns, func(_ int, c column) string {
		if c.arrayType == timesType {
			return "timestamptz_send(" + c.name + ")"
		}
		return "m." + c.name
	}) + ` FROM unnest($1::int8[]) AS wanted(id), LATERAL (SELECT * FROM messages WHERE id = wanted.id %s) m`
	lockMessages     = fmt.Sprintf(readMessages, "FOR NO KEY UPDATE")
	readAnyMessages  = fmt.Sprintf(readMessages, "OFFSET 0")
	readOpenMessages = fmt.Sprintf(readMessages, "AND state IN ('scheduled', 'queued', 'submitted') OFFSET 0")

	insertStatement = `INSERT INTO messages (` + list(allColumns, name) + `) SELECT ` + list(allColumns, unnest)
	updateStatement = `UPDATE messages m SET ` +
		list(changingColumns, func(_ int, c column) string { return c.name + " = u." + c.name }) + `,
			body = CASE u.erase WHEN 1 THEN '' ELSE body END, extras = CASE u.erase WHEN 1 THEN '' ELSE extras END
		FROM (SELECT ` + list(updateColumns, unnest) + `) AS u(` + list(updateColumns, name) + `)
		WHERE m.id = u.id`
)

func list(columns []column, item func(int, column) string) string {
	items := make([]string, len(columns))
	for i, c := range columns {
		items[i] = item(i, c)
	}
	return strings.Join(items, ", ")
}

func name(_ int, c column) string { return c.name }

// unnest in a select list yields the arrays in step, without first copying each into a table.
func unnest(i int, c column) string { return fmt.Sprintf("unnest($%d::%s)", i+1, c.arrayType) }

func erasures(ms []*msg) []byte { return db.Flags(ms, secretSpent) }

// selectMessages lends each message to use, in order of id.
func selectMessages(ctx context.Context, r db.Runner, query string, ids []message.ID, use func(*msg)) error {
	if len(ids) == 0 {
		return nil
	}
	var m msg
	targets := make([]any, len(allColumns))
	for i, c := range allColumns {
		targets[i] = c.into(&m)
	}
	return r.Each(ctx, query, func(rows *sql.Rows) error {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		use(&m)
		return nil
	}, db.IDs(sortedIDs(ids)))
}

func read(ctx context.Context, r db.Runner, query string, ids []message.ID) (found []*message.Message, err error) {
	err = selectMessages(ctx, r, query, ids, func(m *msg) { found = append(found, new(*m)) })
	return found, err
}

// Read returns messages without locking them, in order of id.
func Read(ctx context.Context, r db.Runner, ids []message.ID) ([]*message.Message, error) {
	return read(ctx, r, readAnyMessages, ids)
}

// ReadOpen is Read for those that are not final.
func ReadOpen(ctx context.Context, r db.Runner, ids []message.ID) ([]*message.Message, error) {
	return read(ctx, r, readOpenMessages, ids)
}

func writeMessages(ctx context.Context, tx *db.Tx, statement string, columns []column, ms []*msg) error {
	if len(ms) == 0 {
		return nil
	}
	arrays := make([]any, len(columns))
	for i, c := range columns {
		arrays[i] = c.array(ms)
	}
	return tx.Run(ctx, statement, arrays...)
}

func insertMessages(ctx context.Context, tx *db.Tx, ms []*msg) error {
	return writeMessages(ctx, tx, insertStatement, allColumns, ms)
}

func updateMessages(ctx context.Context, tx *db.Tx, ms []*msg) error {
	return writeMessages(ctx, tx, updateStatement, updateColumns, ms)
}
