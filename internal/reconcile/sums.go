package reconcile

import (
	"context"
	"time"

	"github.com/shopspring/decimal"

	"gatewayd/internal/billing"
	"gatewayd/internal/db"
)

// compareSums counts each of our messages under the most specific destination that the invoice
// lists for its day.
func (r *Result) compareSums(ctx context.Context, d *db.DB, carrier Carrier, records []billing.Record) error {
	dated := len(records) == 0 || !records[0].At.IsZero()
	day := func(t time.Time) string {
		if !dated {
			return ""
		}
		return r.Period.Day(t)
	}
	rows := map[*Total][]*billing.Record{}
	for i, rec := range records {
		total := r.total(day(rec.At), rec.Destination)
		rows[total] = append(rows[total], &records[i])
	}
	listed := func(day, destination string) bool { return rows[r.totals[[2]string{day, destination}]] != nil }
	err := submits{d, carrier.Name, r.Period.From, r.Period.Until}.each(ctx, func(s *sent) {
		if s.accepted > 0 {
			on := day(s.at)
			s.addTo(&r.Ours, &r.total(on, s.listedUnder(func(to string) bool { return listed(on, to) })).Ours)
		}
	})
	if err != nil {
		return err
	}
	for _, total := range r.sortedTotals() {
		row, tolerance := 0, decimal.Zero
		for _, rec := range rows[total] {
			r.addRecord(rec, rec.Segments, &total.Theirs)
			// A sum may be rounded, to cents at the coarsest.
			row, tolerance = rec.Line, tolerance.Add(decimal.New(5, min(rec.Amount.Decimal.Exponent(), -2)-1))
		}
		kind := NotBilled
		if total.Theirs.Segments > total.Ours.Segments {
			kind = NeverSent
		}
		r.judge(Difference{Row: row, Total: *total}, kind, tolerance)
	}
	return nil
}

func (s *sent) listedUnder(listed func(destination string) bool) string {
	for prefix := "+" + s.Digits; prefix != "+"; prefix = prefix[:len(prefix)-1] {
		if listed(prefix) {
			return prefix
		}
	}
	for _, wider := range [...]string{s.Network, s.Country, "*"} {
		if listed(wider) {
			return wider
		}
	}
	return s.Country
}
