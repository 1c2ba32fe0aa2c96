package stats

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"gatewayd/internal/db"
)

// Dimension is a field of Key, by the name of its column.
type Dimension string

// The dimensions.
const (
	ByAccount Dimension = "account"
	ByClass   Dimension = "class"
	ByCarrier Dimension = "carrier"
	ByCountry Dimension = "country"
	ByNetwork Dimension = "network"
	ByReason  Dimension = "reason"
	ByError   Dimension = "error"
)

var dimensions = []Dimension{ByAccount, ByClass, ByCarrier, ByCountry, ByNetwork, ByReason, ByError}

const (
	// Quarter is the finest span that is kept for good. Every time zone's day is made of whole ones.
	Quarter = 15 * time.Minute
	// MinutesKept is how far back counts by the minute go.
	MinutesKept = 24 * time.Hour
)

// level is one roll-up. Counts by every dimension are nearly as many as the messages, so the
// usual questions each have a narrow level of their own.
type level struct {
	id           int
	spans        []time.Duration
	keeps        []Dimension
	onlyFailures bool
}

// spans make up the day of any time zone from a dozen pieces at most. The longest is first.
var spans = []time.Duration{db.Day, 6 * time.Hour, time.Hour, Quarter}

var (
	// Changes go straight into minutes and quarters.
	minutes  = level{id: 1, spans: []time.Duration{time.Minute}, keeps: []Dimension{ByAccount, ByClass, ByCarrier, ByReason, ByError}}
	quarters = level{id: 2, spans: []time.Duration{Quarter}, keeps: dimensions}
	// rolledUp takes in each quarter once, when most of its messages have ended, and after that
	// only the late changes. So more levels cost traffic next to nothing. The smallest is first.
	rolledUp = []level{
		{id: 3, spans: spans, keeps: []Dimension{ByCarrier, ByReason, ByError}, onlyFailures: true},
		{id: 4, spans: spans, keeps: []Dimension{ByAccount, ByClass, ByReason}, onlyFailures: true},
		{id: 5, spans: spans, keeps: []Dimension{ByCarrier, ByCountry, ByReason}, onlyFailures: true},
		{id: 6, spans: spans, keeps: []Dimension{ByCarrier, ByClass}},
		{id: 7, spans: spans, keeps: []Dimension{ByAccount, ByClass}},
		{id: 8, spans: spans, keeps: []Dimension{ByCountry, ByNetwork}},
		{id: 9, spans: spans, keeps: []Dimension{ByCarrier, ByCountry}},
		{id: 10, spans: spans, keeps: []Dimension{ByAccount, ByCarrier}},
		{id: 11, spans: spans, keeps: []Dimension{ByAccount, ByCountry}},
		{id: 12, spans: spans, keeps: []Dimension{ByClass, ByCountry}},
		{id: 13, spans: spans[:1], keeps: dimensions, onlyFailures: true},
		{id: 14, spans: spans[:2], keeps: []Dimension{ByAccount, ByCarrier, ByCountry}},
		{id: 15, spans: spans[:1], keeps: []Dimension{ByAccount, ByClass, ByCarrier, ByCountry, ByNetwork}},
	}
)

// each lists the pattern once for each column, whose name takes the place of "#".
func each[S ~string](columns []S, pattern string) string {
	items := make([]string, len(columns))
	for i, column := range columns {
		items[i] = strings.ReplaceAll(pattern, "#", string(column))
	}
	return strings.Join(items, ", ")
}

// keyList selects the kept dimensions, and blanks in place of the others.
func keyList(kept []Dimension) string {
	items := make([]string, len(dimensions))
	for i, d := range dimensions {
		switch {
		case slices.Contains(kept, d):
			items[i] = string(d)
		case d == ByAccount || d == ByClass:
			items[i] = "0"
		default:
			items[i] = "''"
		}
	}
	return strings.Join(items, ", ")
}

var (
	changeColumns = slices.Concat([]string{"at"}, strings.Split(each(dimensions, "#"), ", "), []string{"cost_rate"}, sumColumns[:])
	sumList       = each(sumColumns[:], "sum(#)::int8 AS #")
	keyColumns    = "at, " + each(dimensions, "#") + ", currency, cost_currency"
	countColumns  = keyColumns + ", " + each(sumColumns[:], "#")
)

// unpack selects rows of traffic_changes in the shape of traffic. A carrier's error is cut to fit an index.
func unpack(changes string) string {
	return fmt.Sprintf(`
		SELECT at, account, class, carrier, country, network, reason, left(error, 64) AS error, %[1]s,
			coalesce((SELECT currency FROM accounts WHERE id = account), '') AS currency,
			coalesce((SELECT currency FROM rates WHERE id = cost_rate), '') AS cost_currency
		FROM (SELECT %[2]s FROM %[3]s) unpacked GROUP BY at, %[4]s, cost_rate`,
		sumList, each(changeColumns, "unnest(#) AS #"), changes, each(dimensions, "#"))
}

// selectFrom sums up a table with countColumns into the level's rows.
func (l level) selectFrom(table string) string {
	where := "true"
	if l.onlyFailures {
		where = "reason <> ''"
	}
	lengths := make([]string, len(l.spans))
	for i, span := range l.spans {
		lengths[i] = fmt.Sprint(span.Minutes())
	}
	return fmt.Sprintf(`
		SELECT %d, span, date_bin(span * interval '1 minute', at, '2000-01-01 00:00+00'), %s, currency, cost_currency, %s
		FROM %s, unnest(ARRAY[%s]) span WHERE %s GROUP BY 2, 3, %s, currency, cost_currency`,
		l.id, keyList(l.keeps), sumList, table, strings.Join(lengths, ", "), where, each(l.keeps, "#"))
}

const (
	foldLimit = 2000
	// lockTraffic begins a query of several statements, which is one transaction that the server
	// ends by itself: a frozen client cannot keep the lock.
	lockTraffic = `SET LOCAL jit = off; SET LOCAL work_mem = '32MB'; SELECT pg_advisory_xact_lock(hashtext('gatewayd traffic'));`
)

// foldStatement moves changes into the levels, and the frontier to a time, which is to be filled in.
var foldStatement = sync.OnceValue(func() string {
	selects := []string{minutes.selectFrom("changes"), quarters.selectFrom("changes")}
	for _, l := range rolledUp {
		selects = append(selects, l.selectFrom("ripe"))
	}
	return lockTraffic + fmt.Sprintf(`
		WITH taken AS (
			DELETE FROM traffic_changes WHERE id = ANY(ARRAY(SELECT id FROM traffic_changes ORDER BY id LIMIT %[1]d)) RETURNING *),
		changes AS MATERIALIZED (%[2]s),
		frontier AS (SELECT rolled_until AS was, greatest(rolled_until, '{until}') AS will FROM traffic_frontier),
		moved AS (UPDATE traffic_frontier SET rolled_until = will FROM frontier WHERE was < will),
		ripe AS MATERIALIZED (
			SELECT %[3]s FROM changes WHERE at < (SELECT will FROM frontier) UNION ALL
			SELECT %[3]s FROM traffic WHERE %[4]s AND at >= (SELECT was FROM frontier) AND at < (SELECT will FROM frontier))
		INSERT INTO traffic AS t (level, span, %[3]s) %[5]s
		ON CONFLICT (level, span, %[6]s) DO UPDATE SET %[7]s`,
		foldLimit, unpack("taken"), countColumns, isQuarter, strings.Join(selects, " UNION ALL "),
		keyColumns, each(sumColumns[:], "# = t.# + excluded.#"))
})

var isQuarter = fmt.Sprintf("level = %d AND span = %v", quarters.id, Quarter.Minutes())

// Fold adds the waiting changes to the roll-ups. Any node may call it at any time: it only keeps
// queries quick, and never alters their answers.
func Fold(ctx context.Context, d *db.DB) error { return fold(ctx, d, time.Now().Add(-Quarter)) }

// fold also rolls up the quarters that have ended by a time.
func fold(ctx context.Context, d *db.DB, until time.Time) error {
	until = until.UTC().Truncate(Quarter)
	var waiting int
	var behind bool
	err := d.QueryRowContext(ctx, `SELECT (SELECT count(*) FROM traffic_changes), rolled_until < $1 FROM traffic_frontier`, until).
		Scan(&waiting, &behind)
	for ; err == nil && (waiting > 0 || behind); waiting, behind = waiting-foldLimit, false {
		_, err = d.ExecContext(ctx, strings.Replace(foldStatement(), "{until}", until.Format(time.RFC3339), 1))
	}
	return err
}

// ForgetMinutes deletes the counts by the minute that are well past MinutesKept.
func ForgetMinutes(ctx context.Context, r db.Runner, now time.Time) error {
	return r.Run(ctx, `
		DELETE FROM traffic WHERE level = $1 AND span = 1 AND at < $2 AND (SELECT pg_try_advisory_xact_lock(hashtext('gatewayd traffic')))`,
		minutes.id, now.Add(-MinutesKept-time.Hour))
}
