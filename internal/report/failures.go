package report

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"gatewayd/internal/db"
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
	rows, accounts, err := read(ctx, d, q)
	if err != nil {
		return nil, err
	}
	causes := map[Group]*Failure{}
	var total int64
	for _, row := range rows {
		g := r.group(&row, accounts)
		if causes[g] == nil {
			causes[g] = &Failure{Group: g, ByDay: make([]int64, len(days)-1)}
		}
		if day, within := slices.BinarySearchFunc(days, row.Start, time.Time.Compare); within {
			causes[g].ByDay[day] += row.Messages
			causes[g].Messages += row.Messages
			total += row.Messages
		} else {
			causes[g].Previous += row.Messages
		}
	}
	maps.DeleteFunc(causes, func(_ Group, f *Failure) bool { return f.Messages == 0 })
	failures := slices.AppendSeq([]*Failure{}, maps.Values(causes))
	slices.SortFunc(failures, func(a, b *Failure) int {
		if a.Messages != b.Messages {
			return cmp.Compare(b.Messages, a.Messages)
		}
		return slices.Compare(a.Values(r.By), b.Values(r.By))
	})
	for _, f := range failures {
		f.Share = float64(f.Messages) / float64(total)
	}
	return failures[:min(len(failures), top)], nil
}
