package stats

import (
	"context"
	"fmt"
	"slices"
	"strings"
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
	span         time.Duration
	keeps        []Dimension
	onlyFailures bool
}

var (
	minutes  = level{id: 1, span: time.Minute, keeps: dimensions}
	quarters = level{id: 2, span: Quarter, keeps: dimensions}
	days     = level{id: 3, span: db.Day, keeps: []Dimension{ByAccount, ByClass, ByCarrier, ByCountry, ByNetwork}}
	// narrow is in order of preference.
	narrow = []level{
		{id: 7, span: Quarter, keeps: []Dimension{ByCarrier, ByReason, ByError}, onlyFailures: true},
		{id: 8, span: Quarter, keeps: []Dimension{ByAccount, ByReason}, onlyFailures: true},
		{id: 5, span: Quarter, keeps: []Dimension{ByCarrier, ByClass}},
		{id: 4, span: Quarter, keeps: []Dimension{ByAccount, ByClass}},
		{id: 6, span: Quarter, keeps: []Dimension{ByCountry, ByNetwork}},
		{id: 9, span: Quarter, keeps: []Dimension{ByCarrier, ByCountry}},
		{id: 10, span: Quarter, keeps: []Dimension{ByAccount, ByCountry}},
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

func (l level) selectFolded() string {
	where := "true"
	if l.onlyFailures {
		where = "reason <> ''"
	}
	return fmt.Sprintf(`SELECT %d, date_bin('%d seconds', at, '2000-01-01 00:00+00'), %s, currency, cost_currency, %s
		FROM changes WHERE %s GROUP BY 2, %s, currency, cost_currency`,
		l.id, int(l.span.Seconds()), keyList(l.keeps), sumList, where, each(l.keeps, "#"))
}

const foldLimit = 2000

// foldStatement moves changes into every level. As one statement it cannot count a change twice,
// and it holds its lock only while the server works.
var foldStatement = func() string {
	var selects []string
	for _, l := range append([]level{minutes, quarters, days}, narrow...) {
		selects = append(selects, l.selectFolded())
	}
	return fmt.Sprintf(`
		WITH taken AS (
			DELETE FROM traffic_changes WHERE id = ANY(ARRAY(
				SELECT id FROM traffic_changes WHERE (SELECT pg_try_advisory_xact_lock(hashtext('gatewayd traffic')))
				ORDER BY id LIMIT %[1]d))
			RETURNING *),
		changes AS MATERIALIZED (%[2]s),
		folded AS (
			INSERT INTO traffic AS t (level, at, %[3]s, currency, cost_currency, %[4]s) %[5]s
			ON CONFLICT (at, %[3]s, currency, cost_currency, level) DO UPDATE SET %[6]s)
		SELECT count(*) FROM taken`,
		foldLimit, unpack("taken"), each(dimensions, "#"), each(sumColumns[:], "#"),
		strings.Join(selects, " UNION ALL "), each(sumColumns[:], "# = t.# + excluded.#"))
}()

// Fold adds the waiting changes to the roll-ups. Any node may call it at any time: it only keeps
// queries quick, and never alters their answers.
func Fold(ctx context.Context, r db.Runner) error {
	for {
		taken, err := db.Column[int](ctx, r, foldStatement)
		if err != nil || taken[0] < foldLimit {
			return err
		}
	}
}

// ForgetMinutes deletes the counts by the minute that are well past MinutesKept.
func ForgetMinutes(ctx context.Context, r db.Runner, now time.Time) error {
	return r.Run(ctx, `
		DELETE FROM traffic_by_minute WHERE at < $1 AND (SELECT pg_try_advisory_xact_lock(hashtext('gatewayd traffic')))`,
		now.Add(-MinutesKept-time.Hour))
}
