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
	// or else whole minutes within MinutesKept, for which there is no country or network.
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
func Read(ctx context.Context, d *db.DB, q Query) (all []Row, err error) {
	where, args, filtered := q.conditions()
	sources, err := q.sources(slices.Concat(q.By, filtered))
	if err != nil {
		return nil, err
	}
	args = append(args, db.Times(q.Cuts, func(t time.Time) time.Time { return t }))
	statement := fmt.Sprintf(`
		SELECT width_bucket(at, $%d::timestamptz[]), %s, currency, cost_currency, %s FROM (%s) counts WHERE %s GROUP BY 1, %s`,
		len(args), keyList(q.By), sumList, strings.Join(sources, " UNION ALL "), where,
		each(slices.Concat(q.By, []Dimension{"currency", "cost_currency"}), "#"))
	err = d.Tx(ctx, func(tx *db.Tx) (err error) {
		all, err = q.run(ctx, tx, statement, args)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read the traffic counts: %w", err)
	}
	return all, nil
}

// readSettings stand in for what the planner cannot know: that the stretches are short and the groups few.
const readSettings = `SET LOCAL jit = off; SET LOCAL enable_seqscan = off; SET LOCAL enable_sort = off; SET LOCAL work_mem = '64MB'`

func (q *Query) run(ctx context.Context, tx *db.Tx, statement string, args []any) (all []Row, err error) {
	if _, err := tx.ExecContext(ctx, readSettings); err != nil {
		return nil, err
	}
	rows, err := tx.QueryContext(ctx, statement, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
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

// sources select countColumns. Together they count each message of the periods once.
func (q *Query) sources(needed []Dimension) ([]string, error) {
	serves := func(l level) bool {
		return (q.OnlyFailures || !l.onlyFailures) &&
			!slices.ContainsFunc(needed, func(d Dimension) bool { return !slices.Contains(l.keeps, d) })
	}
	fits := func(span time.Duration) bool {
		return !slices.ContainsFunc(q.Cuts, func(t time.Time) bool { return !t.Truncate(span).Equal(t) })
	}
	if len(q.Cuts) < 2 || !serves(quarters) {
		return nil, errors.New("a query needs a period and known dimensions")
	}
	first, last := q.Cuts[0], q.Cuts[len(q.Cuts)-1]
	waiting := fmt.Sprintf("SELECT %s FROM (%s) waiting WHERE at >= '%s' AND at < '%s'",
		countColumns, unpack("traffic_changes"), first.UTC().Format(time.RFC3339), last.UTC().Format(time.RFC3339))
	whole := func(l level) *stretches {
		s := &stretches{level: l.id, span: l.spans[0]}
		s.add(first, last)
		return s
	}
	switch {
	case fits(Quarter):
		return append(q.rolledSources(serves), waiting, whole(quarters).selectWhere("at >= "+frontier)), nil
	case fits(time.Minute) && serves(minutes) && time.Since(first) <= MinutesKept+Quarter:
		return []string{waiting, whole(minutes).selectWhere("true")}, nil
	}
	return nil, errors.New("a period must start and end on a quarter of an hour or, without countries and networks, on a minute of the last 24 hours")
}

const frontier = "(SELECT rolled_until FROM traffic_frontier)"

// rolledSources cover the periods up to the frontier, with the longest spans and the smallest levels that serve.
func (q *Query) rolledSources(serves func(level) bool) (sources []string) {
	var choices []*stretches
	levels := append(slices.Clone(rolledUp), quarters)
	for _, span := range spans {
		if i := slices.IndexFunc(levels, func(l level) bool { return serves(l) && slices.Contains(l.spans, span) }); i >= 0 {
			choices = append(choices, &stretches{level: levels[i].id, span: span})
		}
	}
	for i, end := range q.Cuts[1:] {
		cover(choices, q.Cuts[i], end)
	}
	for _, s := range choices {
		sources = append(sources, s.selectWhere("at < "+frontier))
	}
	return sources
}

// stretches are the times for which one level's rows of one span are read.
type stretches struct {
	level        int
	span         time.Duration
	starts, ends []string
}

func (s *stretches) add(from, to time.Time) {
	s.starts, s.ends = append(s.starts, from.UTC().Format(time.RFC3339)), append(s.ends, to.UTC().Format(time.RFC3339))
}

// cover gives the first choice all its whole spans between two times, and the others what is left at each end.
func cover(choices []*stretches, from, to time.Time) {
	if !from.Before(to) {
		return
	}
	s := choices[0]
	start, end := from.Add(s.span-1).Truncate(s.span), to.Truncate(s.span)
	if !start.Before(end) {
		cover(choices[1:], from, to)
		return
	}
	s.add(start, end)
	cover(choices[1:], from, start)
	cover(choices[1:], end, to)
}

// selectWhere has OFFSET 0 so that each stretch is one look into the index.
func (s *stretches) selectWhere(condition string) string {
	return fmt.Sprintf(`
		SELECT %s FROM unnest('{%s}'::timestamptz[], '{%s}'::timestamptz[]) AS stretch(starts, ends), LATERAL (
			SELECT * FROM traffic WHERE level = %d AND span = %v AND at >= starts AND at < ends AND %s OFFSET 0) t`,
		countColumns, strings.Join(s.starts, ","), strings.Join(s.ends, ","), s.level, s.span.Minutes(), condition)
}
