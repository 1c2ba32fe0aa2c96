package report

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"gatewayd/internal/account"
	"gatewayd/internal/billing"
	"gatewayd/internal/db"
	"gatewayd/internal/money"
	"gatewayd/internal/stats"
)

// ByDay groups by the days of the period's zone.
const ByDay stats.Dimension = "day"

// Request chooses messages by when they were taken in, and says how to group them.
type Request struct {
	Period
	stats.Filter
	By []stats.Dimension
}

func (r Request) query() stats.Query {
	q := stats.Query{Cuts: []time.Time{r.From, r.Until}, Filter: r.Filter}
	for _, d := range r.By {
		if d == ByDay {
			q.Cuts = r.Days()
		} else {
			q.By = append(q.By, d)
		}
	}
	return q
}

// Group has the values of the dimensions that were asked for.
type Group struct {
	Day     string `json:"day,omitzero"`
	Account string `json:"account,omitzero"`
	Class   string `json:"class,omitzero"`
	Carrier string `json:"carrier,omitzero"`
	Country string `json:"country,omitzero"`
	Network string `json:"network,omitzero"`
	Reason  string `json:"reason,omitzero"`
	Error   string `json:"carrier_error,omitzero"`
}

func (r Request) group(row *stats.Row, accounts *account.Directory) Group {
	g := Group{Carrier: row.Carrier, Country: row.Country, Network: row.Network, Reason: string(row.Reason), Error: row.Error}
	if slices.Contains(r.By, ByDay) {
		g.Day = r.Day(row.Start)
	}
	if slices.Contains(r.By, stats.ByClass) {
		g.Class = row.Class.String()
	}
	if a := accounts.ByID(row.Account); a != nil {
		g.Account = a.Name
	}
	return g
}

// Values lists the group's values in the order of by.
func (g Group) Values(by []stats.Dimension) []string {
	all := map[stats.Dimension]string{
		ByDay: g.Day, stats.ByAccount: g.Account, stats.ByClass: g.Class, stats.ByCarrier: g.Carrier,
		stats.ByCountry: g.Country, stats.ByNetwork: g.Network, stats.ByReason: g.Reason, stats.ByError: g.Error,
	}
	values := make([]string, len(by))
	for i, d := range by {
		values[i] = all[d]
	}
	return values
}

// TrafficRow is a group's messages whose revenue is in one currency.
type TrafficRow struct {
	Group
	stats.Counts
	Open         int64        `json:"open"`
	DeliveryRate *float64     `json:"delivery_rate"`
	Currency     string       `json:"currency"`
	Revenue      money.Amount `json:"revenue"`
	// Cost and Margin are nil if a segment has no cost, or an exchange rate is missing.
	Cost   *money.Amount `json:"cost"`
	Margin *money.Amount `json:"margin"`
	// KnownCosts are as the carriers charge them, by currency.
	KnownCosts map[string]money.Amount `json:"known_costs"`

	cost        money.Amount
	unconverted bool
	order       []string
}

// Traffic is volume, delivery and money.
type Traffic struct {
	Period
	Rows   []*TrafficRow `json:"rows"`
	Totals []*TrafficRow `json:"totals"` // one for each currency
	Notes  []string      `json:"notes"`
}

// ReadTraffic gives money in the currency, or if that is "" in each account's own.
func ReadTraffic(ctx context.Context, d *db.DB, r Request, currency string) (*Traffic, error) {
	rates, err := billing.LoadExchanges(ctx, d)
	if err != nil {
		return nil, err
	}
	q := r.query()
	for _, t := range rates.ExchangeTimes() {
		if r.Has(t) {
			q.Cuts = append(q.Cuts, t.Truncate(stats.Quarter))
		}
	}
	slices.SortFunc(q.Cuts, time.Time.Compare)
	q.Cuts = slices.CompactFunc(q.Cuts, time.Time.Equal)
	counts, accounts, err := read(ctx, d, q)
	if err != nil {
		return nil, err
	}
	x := exchanger{rates, map[[2]string]time.Time{}}
	rows, totals := tally{}, tally{}
	for i := range counts {
		part := x.value(&counts[i], currency)
		totals.add(Group{}, part)
		rows.add(r.group(&counts[i], accounts), part)
	}
	t := &Traffic{Period: r.Period, Rows: rows.finish(r.By), Totals: totals.finish(nil), Notes: x.notes(r.Period)}
	if slices.ContainsFunc(t.Totals, func(row *TrafficRow) bool { return row.Uncosted > 0 }) {
		t.Notes = append(t.Notes, "Cost and margin are unknown where a carrier had no rate for a segment when it was routed.")
	}
	return t, nil
}

// read gets the accounts last, so that it has all that the counts name.
func read(ctx context.Context, d *db.DB, q stats.Query) ([]stats.Row, *account.Directory, error) {
	rows, err := stats.Read(ctx, d, q)
	if err != nil {
		return nil, nil, err
	}
	accounts, err := account.LoadDirectory(ctx, d)
	return rows, accounts, err
}

// exchanger converts, and remembers the first time that each rate was missing.
type exchanger struct {
	rates   *billing.Tariffs
	missing map[[2]string]time.Time
}

// convert takes the rate in force at the end of the quarter of an hour, so that one set just
// before a message applies to it.
func (x exchanger) convert(amount money.Amount, from, to string, quarter time.Time) (money.Amount, bool) {
	converted, ok := x.rates.Convert(amount, from, to, quarter.Add(stats.Quarter-1))
	if ok || amount == 0 {
		return converted, true
	}
	if first, seen := x.missing[[2]string{from, to}]; !seen || quarter.Before(first) {
		x.missing[[2]string{from, to}] = quarter
	}
	return 0, false
}

// valued is counts with their money in one currency.
type valued struct {
	*stats.Row
	currency      string
	revenue, cost money.Amount
	costKnown     bool
}

func (x exchanger) value(row *stats.Row, currency string) valued {
	v := valued{Row: row, currency: cmp.Or(currency, row.Currency, row.CostCurrency)}
	var ok bool
	if v.revenue, ok = x.convert(row.Revenue, row.Currency, v.currency, row.Start); !ok {
		v.currency, v.revenue = row.Currency, row.Revenue
	}
	v.cost, v.costKnown = x.convert(row.Cost, row.CostCurrency, v.currency, row.Start)
	return v
}

func (x exchanger) notes(p Period) []string {
	notes := []string{}
	for pair, first := range x.missing {
		notes = append(notes, fmt.Sprintf(
			"The exchange rate from %[1]s to %[2]s is missing, so those amounts are not converted: gatewayd rates exchange set %[1]s %[2]s RATE --effective-from %[3]s",
			pair[0], pair[1], first.In(p.From.Location()).Format(time.RFC3339)))
	}
	slices.Sort(notes)
	return notes
}

type tallyKey struct {
	Group
	currency string
}

type tally map[tallyKey]*TrafficRow

func (t tally) add(g Group, v valued) {
	row := t[tallyKey{g, v.currency}]
	if row == nil {
		row = &TrafficRow{Group: g, Currency: v.currency, KnownCosts: map[string]money.Amount{}}
		t[tallyKey{g, v.currency}] = row
	}
	row.Add(v.Counts)
	row.Revenue += v.revenue
	row.cost += v.cost
	row.unconverted = row.unconverted || !v.costKnown
	if v.Cost != 0 {
		row.KnownCosts[v.CostCurrency] += v.Cost
	}
}

func (t tally) finish(by []stats.Dimension) []*TrafficRow {
	rows := slices.AppendSeq([]*TrafficRow{}, maps.Values(t))
	for _, row := range rows {
		row.Open, row.order = row.Counts.Open(), append(row.Values(by), row.Currency)
		if rate, known := row.Counts.DeliveryRate(); known {
			row.DeliveryRate = &rate
		}
		if row.Uncosted == 0 && !row.unconverted {
			row.Cost, row.Margin = &row.cost, new(row.Revenue-row.cost)
		}
	}
	slices.SortFunc(rows, func(a, b *TrafficRow) int { return slices.Compare(a.order, b.order) })
	return rows
}
