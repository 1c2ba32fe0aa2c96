package db

import (
	"fmt"
	"math/bits"
	"time"

	"gatewayd/internal/domain/message"
)

// Each run of a prepared statement locks and opens every partition in its plan, and only a constant in the
// statement's text keeps a partition out of the plan. A parameter does not. So a statement that runs for
// each batch needs one of these conditions, or it slows down with every day that is stored.

// IDsFrom is an SQL condition that leaves out old partitions. Every id from oldest on meets it, and so do some older ones.
func IDsFrom(column string, oldest message.ID) string {
	return AtLeast(column, idBound(firstDayInPlan(max(oldest, 0).Time(), time.Now())))
}

// TimesFrom is IDsFrom for a table that is partitioned by a time.
func TimesFrom(column string, oldest time.Time) string {
	return AtLeast(column, timeBound(firstDayInPlan(oldest, time.Now())))
}

// AtLeast is a >= b in a form that selects partitions, but that no index scan can use. With the plain form, a plan
// made for an empty partition may scan the primary key, and so read the whole day once the partition fills.
func AtLeast(a, b string) string { return fmt.Sprintf("(%[1]s > %[2]s OR %[1]s = %[2]s)", a, b) }

// firstDayInPlan is 0, 1, 3, 7, 15 … days before today. Rows of every age then need only a few different statements.
func firstDayInPlan(oldest, now time.Time) time.Time {
	today := now.UTC().Truncate(Day)
	age := max(0, today.Sub(oldest.Truncate(Day))/Day)
	return today.AddDate(0, 0, 1-1<<bits.Len64(uint64(age)))
}
