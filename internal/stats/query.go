package stats

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gatewayd/internal/db"
	"gatewayd/internal/message"
)

// Filter chooses messages. The zero value chooses all.
type Filter struct {
	Account                   int64
	Class                     *message.Class
	Carrier, Country, Network string
}

// Query asks for the counts of messages by when they were taken in.
type Query struct {
	// Cuts are the rising bounds of the periods: n+1 for n. They are whole quarters of an hour,
	// or else whole minutes within MinutesKept.
	Cuts []time.Time
	By   []Dimension
	Filter
	OnlyFailures bool // messages that ended with a reason
}

// Row is one group in one period. Amounts in different currencies are never in one row.
type Row struct {
	Start time.Time
	Key
	Currency, CostCurrency string
	Sums
}

// Read is exact as of its start: it includes the changes that are not folded yet. Rows are in no order.
func Read(ctx context.Context, d *db.DB, q Query) ([]Row, error) {
	where, args, filtered := q.conditions()
	fine, useDays, err := q.level(slices.Concat(q.By, filtered))
	if err != nil {
		return nil, err
	}
	args = append(args, db.Times(q.Cuts, func(t time.Time) time.Time { return t }))
	rows, err := d.QueryContext(ctx, q.statement(fine, useDays, where, len(args)), args...)
	if err != nil {
		return nil, fmt.Errorf("read the traffic counts: %w", err)
	}
	defer func() { _ = rows.Close() }()
	var all []Row
	var r Row
	var period int
	targets := []any{&period, &r.Account, &r.Class, &r.Carrier, &r.Country, &r.Network, &r.Reason, &r.Error, &r.Currency, &r.CostCurrency}
	for _, field := range r.fields() {
		targets = append(targets, field)
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		if r.Start = q.Cuts[period-1]; r.Sums != (Sums{}) {
			all = append(all, r)
		}
	}
	return all, rows.Err()
}

func (q *Query) conditions() (where string, args []any, filtered []Dimension) {
	where = "true"
	if q.OnlyFailures {
		where, filtered = "reason <> ''", []Dimension{ByReason}
	}
	require := func(d Dimension, value any) {
		args, filtered = append(args, value), append(filtered, d)
		where += fmt.Sprintf(" AND %s = $%d", d, len(args))
	}
	if q.Account != 0 {
		require(ByAccount, q.Account)
	}
	if q.Class != nil {
		require(ByClass, int(*q.Class))
	}
	for d, value := range map[Dimension]string{ByCarrier: q.Carrier, ByCountry: q.Country, ByNetwork: q.Network} {
		if value != "" {
			require(d, value)
		}
	}
	return where, args, filtered
}

// level chooses the smallest that can answer, and says whether whole days can stand in for it.
func (q *Query) level(needed []Dimension) (l level, useDays bool, err error) {
	serves := func(l level) bool {
		return (q.OnlyFailures || !l.onlyFailures) &&
			!slices.ContainsFunc(needed, func(d Dimension) bool { return !slices.Contains(l.keeps, d) })
	}
	fits := func(l level) bool {
		return !slices.ContainsFunc(q.Cuts, func(t time.Time) bool { return !t.Truncate(l.span).Equal(t) })
	}
	switch {
	case len(q.Cuts) < 2 || !serves(quarters):
		return l, false, errors.New("a query needs a period and known dimensions")
	case fits(quarters):
		if i := slices.IndexFunc(narrow, serves); i >= 0 {
			return narrow[i], false, nil
		}
		return quarters, serves(days), nil
	case fits(minutes) && time.Since(q.Cuts[0]) <= MinutesKept+Quarter:
		return minutes, false, nil
	}
	return l, false, errors.New("a period must start and end on a quarter of an hour, or on a minute of the last 24 hours")
}

// statement reads each stretch of time from one level, and the changes beside them.
func (q *Query) statement(fine level, useDays bool, where string, cutsArg int) string {
	columns := "at, " + each(dimensions, "#") + ", currency, cost_currency, " + each(sumColumns[:], "#")
	between := func(from, to time.Time) string {
		return fmt.Sprintf("at >= '%s' AND at < '%s'", from.UTC().Format(time.RFC3339), to.UTC().Format(time.RFC3339))
	}
	first, last := q.Cuts[0], q.Cuts[len(q.Cuts)-1]
	sources := []string{fmt.Sprintf("SELECT %s FROM (%s) waiting WHERE %s", columns, unpack("traffic_changes"), between(first, last))}
	read := func(l level, from, to time.Time) {
		if from.Before(to) {
			sources = append(sources, fmt.Sprintf("SELECT %s FROM traffic WHERE level = %d AND %s", columns, l.id, between(from, to)))
		}
	}
	next := first
	for i, end := range q.Cuts[1:] {
		from, to := q.Cuts[i].Add(db.Day-1).Truncate(db.Day), end.Truncate(db.Day)
		if useDays && from.Before(to) {
			read(fine, next, from)
			read(days, from, to)
			next = to
		}
	}
	read(fine, next, last)
	return fmt.Sprintf(`
		SELECT width_bucket(at, $%d::timestamptz[]), %s, currency, cost_currency, %s
		FROM (%s) counts WHERE %s GROUP BY 1, %s`,
		cutsArg, keyList(q.By), sumList, strings.Join(sources, " UNION ALL "), where,
		each(slices.Concat(q.By, []Dimension{"currency", "cost_currency"}), "#"))
}
