package db

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gatewayd/internal/message"
)

const (
	// Day is the span of one partition. Days are in UTC.
	Day = 24 * time.Hour
	// daysAhead gives the job that makes partitions that long to fail before inserts do.
	daysAhead = 3
)

// PartitionedTable is a table with one partition a day.
type PartitionedTable struct {
	Name    string
	bound   func(day time.Time) string
	storage string
}

func idBound(day time.Time) string   { return message.FirstID(day).String() }
func timeBound(day time.Time) string { return day.Format("'2006-01-02 00:00:00+00'") }

// PartitionedTables lists them. A message's page keeps room for its next version, so that a
// change of state touches no index.
var PartitionedTables = []PartitionedTable{
	{"messages", idBound, "WITH (fillfactor = 45)"},
	{"attempts", timeBound, ""},
	{"receipts", idBound, ""},
}

// Partition is the name of the table's partition for a day.
func (t PartitionedTable) Partition(day time.Time) string {
	return t.Name + day.UTC().Format("_20060102")
}

// MakePartitions makes those that are missing from the day before now to a few days after.
func (d *DB) MakePartitions(ctx context.Context, now time.Time) error {
	return d.Tx(ctx, func(tx *Tx) error {
		if err := tx.Run(ctx, `SELECT pg_advisory_xact_lock(hashtext('gatewayd partitions'))`); err != nil {
			return err
		}
		for _, table := range PartitionedTables {
			existing, err := Column[string](ctx, tx,
				`SELECT inhrelid::regclass::text FROM pg_inherits WHERE inhparent = $1::text::regclass`, table.Name)
			if err != nil {
				return err
			}
			for offset := -1; offset <= daysAhead; offset++ {
				day := now.UTC().Truncate(Day).AddDate(0, 0, offset)
				if slices.Contains(existing, table.Partition(day)) {
					continue
				}
				// Attaching, unlike PARTITION OF, does not stop traffic on the parent.
				_, err := tx.ExecContext(ctx, fmt.Sprintf(`
					CREATE TABLE %[1]s (LIKE %[2]s INCLUDING DEFAULTS INCLUDING CONSTRAINTS INCLUDING STORAGE) %[3]s;
					ALTER TABLE %[2]s ATTACH PARTITION %[1]s FOR VALUES FROM (%[4]s) TO (%[5]s)`,
					table.Partition(day), table.Name, table.storage, table.bound(day), table.bound(day.Add(Day))))
				if err != nil {
					return fmt.Errorf("making partition %s: %w", table.Partition(day), err)
				}
			}
		}
		return nil
	})
}
