package main

import (
	"context"
	"time"

	"gatewayd/internal/platform/db"
)

// measureYear shows what the number of stored days costs. A near carrier makes the most commits, and so shows it best.
func measureYear(ctx context.Context, l *lab) error {
	near := oneBind(2*time.Millisecond, 0)
	return fillWindow(ctx, l,
		scenario{"first_day", "one bind, window 10, carrier 2 ms away", startSingle, near, 0, ""},
		scenario{"year", "the same with a year of empty partitions", startAfterYear, near, 0.9, "first_day"})
}

func startAfterYear(ctx context.Context, r *row) (system, error) {
	s, err := startSingle(ctx, r)
	if err != nil {
		return nil, err
	}
	d, err := db.Open(s.gateway().Postgres)
	if err != nil {
		return nil, err
	}
	r.lab.onClose(d.Close)
	for age := range 365 {
		if err := d.MakePartitions(ctx, time.Now().AddDate(0, 0, -age)); err != nil {
			return nil, err
		}
	}
	return s, nil
}
