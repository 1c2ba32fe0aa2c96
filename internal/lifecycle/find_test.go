package lifecycle

import (
	"context"
	"slices"
	"testing"
	"time"

	"gatewayd/internal/db"
	"gatewayd/internal/db/dbtest"
	"gatewayd/internal/message"
	"gatewayd/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestUnansweredSubmitsAreFoundBehindABacklog(t *testing.T) {
	t.Parallel()
	d, now := dbtest.New(t), time.Now()
	first := message.FirstID(now)
	// Before the oldest that waits, just after it, and among the newest.
	want := []message.ID{first, first + 3, first + 199}
	var all []*msg
	queued := backlogChanges{}
	for id := first; id < first+200; id++ {
		m := &msg{ID: id, ExpiresAt: now}
		m.Carrier, m.State, m.Parts, m.ChangedAt = "acme", message.Queued, "w", now
		if slices.Contains(want, id) {
			m.State, m.Parts, m.ClaimedAt = message.Submitted, "c", now
		} else {
			queued.add(m.Carrier, m, 1)
		}
		all = append(all, m)
	}
	var arrays []any
	for _, c := range allColumns {
		arrays = append(arrays, c.array(all))
	}
	err := d.Once(t.Context(), func(ctx context.Context, tx *db.Tx) error {
		if err := tx.Run(ctx, insertStatement, arrays...); err != nil {
			return err
		}
		return queued.write(ctx, tx)
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, reach := range []int{5, 1000} {
		found, err := unansweredWithin(t.Context(), d, "acme", reach)
		var got []message.ID
		for _, a := range found {
			got = append(got, a.ID)
		}
		if slices.Sort(got); err != nil || !slices.Equal(got, want) {
			t.Errorf("within %d: found %v (%v), want %v", reach, got, err, want)
		}
	}
}
