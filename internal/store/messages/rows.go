package messages

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"gatewayd/internal/domain/message"
	"gatewayd/internal/platform/db"
)

var (
	allColumns = slices.Concat(fixedColumns, revisedColumns, everyChange, slices.Concat(changeGroups[:]...))

	// The bounds let PostgreSQL skip the partitions that hold none of the ids.
	readMessages = `SELECT ` + list(allColumns, func(_ int, c column) string {
		if c.arrayType == timesType {
			return "timestamptz_send(" + c.name + ")"
		}
		return c.name
	}) + `, xmin FROM messages WHERE id = ANY($1::int8[]) AND id BETWEEN $2 AND $3 AND `

	insertStatement = `INSERT INTO messages (` + list(allColumns, name) + `) SELECT ` + list(allColumns, unnest)
)

// These complete the query of selectMessages. Rows are locked in order of id.
const (
	lockMessages     = ` ORDER BY id FOR NO KEY UPDATE`
	readAnyMessages  = ` ORDER BY id`
	readOpenMessages = ` AND ` + isOpen + ` ORDER BY id`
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

// selectMessages calls use for each message, in order of id. use must copy what it keeps, because the value is reused.
func selectMessages(ctx context.Context, r db.Runner, ending string, ids []message.ID, use func(*version)) error {
	if len(ids) == 0 {
		return nil
	}
	ids = sortedIDs(ids)
	var w version
	var targets []any
	for _, c := range allColumns {
		targets = append(targets, c.into(&w.Message))
	}
	targets = append(targets, &w.xmin)
	return r.Each(ctx, readMessages+db.IDsFrom("id", ids[0])+ending, func(rows *sql.Rows) error {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		use(&w)
		return nil
	}, db.IDs(ids), int64(ids[0]), int64(ids[len(ids)-1]))
}

func read(ctx context.Context, r db.Runner, ending string, ids []message.ID) (found []*message.Message, err error) {
	err = selectMessages(ctx, r, ending, ids, func(w *version) { found = append(found, new(w.Message)) })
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

func arrays(columns []column, ms []*msg) []any {
	arrays := make([]any, len(columns))
	for i, c := range columns {
		arrays[i] = c.array(ms)
	}
	return arrays
}

func insertMessages(ctx context.Context, tx *db.Tx, ms []*msg) error {
	if len(ms) == 0 {
		return nil
	}
	return tx.Write(ctx, db.Write{SQL: insertStatement, Args: arrays(allColumns, ms)})
}

var erasure = column{name: "erase", arrayType: "int8[]", array: func(ms []*msg) []byte { return db.Flags(ms, secretSpent) }}

// update stores the locked messages that changed, or all that were recalled.
func (b *Batch) update(ctx context.Context, ms []*msg) error {
	if len(ms) == 0 {
		return nil
	}
	columns := b.changedColumns()
	assignments := list(columns, func(_ int, c column) string { return c.name + " = u." + c.name })
	if slices.ContainsFunc(ms, secretSpent) {
		columns = append(columns, erasure)
		assignments += `, body = CASE u.erase WHEN 1 THEN '' ELSE body END, extras = CASE u.erase WHEN 1 THEN '' ELSE extras END`
	}
	columns = append(columns, idColumn)
	unchanged := ""
	if b.recalled != nil {
		columns = append(columns, column{name: "writer", arrayType: "int8[]", array: func([]*msg) []byte { return db.IDs(b.recalled) }})
		unchanged = ` AND m.xmin = u.writer::text::xid`
	}
	oldest := slices.MinFunc(ms, func(a, b *msg) int { return cmp.Compare(a.ID, b.ID) }).ID
	// The limit drops no row. It makes the planner start from the arrays, even while the table is
	// small, and so take the rows in order of id.
	return b.tx.Write(ctx, db.Write{
		SQL: `UPDATE messages m SET ` + assignments + `
			FROM (SELECT ` + list(columns, unnest) + ` LIMIT cardinality($1)) AS u(` + list(columns, name) + `)
			WHERE m.id = u.id AND ` + db.IDsFrom("m.id", oldest) + unchanged,
		Args:    arrays(columns, ms),
		MinRows: len(ms),
	})
}

func (b *Batch) changedColumns() []column {
	var changed [len(changeGroups)]bool
	var before msg
	revised := false
	for i := range b.entries {
		e := &b.entries[i]
		before.Route, before.Progress = e.route, e.progress
		revised = revised || e.unrevised != nil
		for g, group := range changeGroups {
			for c := 0; c < len(group) && !changed[g]; c++ {
				changed[g] = group[c].differs(&before, &e.Message)
			}
		}
	}
	columns := slices.Clone(everyChange)
	if revised {
		columns = append(columns, revisedColumns...)
	}
	for g, group := range changeGroups {
		if changed[g] {
			columns = append(columns, group...)
		}
	}
	return columns
}
