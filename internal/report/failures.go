package report

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gatewayd/internal/db"
	"gatewayd/internal/stats"
)

// Failure counts the messages that ended for one cause.
type Failure struct {
	Group
	Messages int64   `json:"messages"`
	Share    float64 `json:"share"`    // of the period's failures
	Previous int64   `json:"previous"` // in as many days before the period
	ByDay    []int64 `json:"by_day"`
}

// ReadFailures lists the top causes, the most frequent first. The request must not group by day.
func ReadFailures(ctx context.Context, d *db.DB, r Request, top int) ([]*Failure, error) {
	days := r.Days()
	q := r.query()
	q.OnlyFailures, q.Cuts = true, append([]time.Time{StartOfDay(r.From, 1-len(days))}, days...)
	causes := map[stats.Key]*Failure{}
	var recent bySeries[Failure]
	var total int64
	day := 0
	accounts, err := read(ctx, d, q, func(row *stats.Row) {
		cause := recent.of(row)
		if *cause == nil {
			if causes[row.Key] == nil {
				causes[row.Key] = &Failure{ByDay: make([]int64, len(days)-1)}
			}
			*cause = causes[row.Key]
		}
		if row.Start.Before(r.From) {
			(*cause).Previous += row.Messages
			return
		}
		for days[day].Before(row.Start) {
			day++
		}
		(*cause).ByDay[day] += row.Messages
		(*cause).Messages += row.Messages
		total += row.Messages
	})
	if err != nil {
		return nil, err
	}
	failures := []*Failure{}
	for key, f := range causes {
		if f.Messages > 0 {
			f.Group, f.Share = r.group(key, accounts), float64(f.Messages)/float64(total)
			failures = append(failures, f)
		}
	}
	slices.SortFunc(failures, func(a, b *Failure) int {
		if a.Messages != b.Messages {
			return cmp.Compare(b.Messages, a.Messages)
		}
		return a.compare(&b.Group, r.By)
	})
	return failures[:min(len(failures), top)], nil
}
