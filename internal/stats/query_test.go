package stats

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/db"
	"gatewayd/internal/message"
	"gatewayd/internal/testenv"
)

func openMigrated(tb testing.TB) *db.DB {
	d, err := db.Open(testenv.Postgres(tb))
	if err == nil {
		tb.Cleanup(func() { _ = d.Close() })
		err = d.Migrate(tb.Context())
	}
	if err != nil {
		tb.Fatal(err)
	}
	return d
}

// generate counts n messages spread over some time: 20 accounts, 50 countries with 3 networks
// each, 10 carriers of which 3 serve a country, and one failure in ten.
func generate(tb testing.TB, d *db.DB, random *rand.Rand, n int, from time.Time, span time.Duration, each func(*message.Message)) {
	accounts, countries := rand.NewZipf(random, 1.2, 1, 19), rand.NewZipf(random, 1.2, 1, 49)
	var changes Changes
	for range n {
		country := rune(countries.Uint64())
		m := message.Message{ID: message.FirstID(from.Add(time.Duration(random.Int64N(int64(span))))), Account: 1 + int64(accounts.Uint64())}
		m.Class, m.Country, m.Carrier = message.Classes[random.IntN(3)], string('A'+country), string('a'+(country+random.Int32N(3))%10)
		m.Network, m.State, m.Parts, m.CarrierSegments, m.Charged = m.Country+string('1'+random.Int32N(3)), message.Delivered, "D", 1, 42
		if random.IntN(10) == 0 {
			m.State, m.Reason = message.Undelivered, message.Reasons[random.IntN(5)].Reason
		}
		changes.Add(nil, &message.Progress{}, &m)
		each(&m)
	}
	if err := d.Once(tb.Context(), changes.Write); err != nil {
		tb.Fatal(err)
	}
}

func TestEveryLevelAgreesWithTheMessages(t *testing.T) {
	d, random := openMigrated(t), rand.New(rand.NewPCG(1, 2))
	end := time.Now().Truncate(Quarter)
	d.MustExec(`UPDATE traffic_frontier SET rolled_until = $1`, end.Add(-70*time.Hour))
	var all []message.Message
	// The frontier stays, moves into the periods, is asked to go back, and moves on. The last changes stay unfolded.
	for _, until := range []time.Duration{70 * time.Hour, 41 * time.Hour, 60 * time.Hour, 39 * Quarter, 0} {
		generate(t, d, random, 400, end.Add(-4*db.Day), 4*db.Day, func(m *message.Message) { all = append(all, *m) })
		if until > 0 {
			if err := fold(t.Context(), d, end.Add(-until)); err != nil {
				t.Fatal(err)
			}
		}
	}
	long := []time.Time{end.Add(-80 * time.Hour), end.Add(-21 * Quarter), end}
	queries := []Query{{Cuts: long}, {Cuts: []time.Time{end.Add(-601 * time.Minute), end.Add(-7 * time.Minute), end}, By: minutes.keeps}}
	for _, l := range append(rolledUp, quarters) {
		queries = append(queries, Query{Cuts: long, By: l.keeps, OnlyFailures: l.onlyFailures})
	}
	for _, q := range queries {
		rows, err := Read(t.Context(), d, q)
		if err != nil {
			t.Fatal(err)
		}
		for i, start := range q.Cuts[:2] {
			var got, want int64
			for _, m := range all {
				if at := m.ID.Time(); !at.Before(start) && at.Before(q.Cuts[i+1]) && (!q.OnlyFailures || m.Reason != "") {
					want++
				}
			}
			for _, r := range rows {
				if r.Start.Equal(start) {
					got += r.Messages
				}
			}
			if got != want {
				t.Errorf("period %d of %+v has %d messages, want %d", i, q, got, want)
			}
		}
	}
}

// BenchmarkMonth reads ten million messages' roll-ups, by the days of Kathmandu.
func BenchmarkMonth(b *testing.B) {
	d, random := openMigrated(b), rand.New(rand.NewPCG(1, 2))
	first := time.Date(2026, 11, 1, 0, 0, 0, 0, time.UTC)
	for quarter := range 96 { // each in one minute, to spare the level that is not kept
		generate(b, d, random, 3473, first.Add(time.Duration(quarter)*Quarter), time.Minute, func(*message.Message) {})
	}
	if err := Fold(b.Context(), d); err != nil {
		b.Fatal(err)
	}
	columns := strings.TrimPrefix(countColumns, "at") + ", level, span"
	d.MustExec(`INSERT INTO traffic (at` + columns + `) SELECT at + day * interval '1 day'` + columns +
		` FROM generate_series(1, 29) day, traffic WHERE level > 1 ORDER BY day, level, span, at; ANALYZE traffic`)
	var byDay []time.Time
	for day := range 31 {
		byDay = append(byDay, first.AddDate(0, 0, day).Add(-23*Quarter))
	}
	whole := []time.Time{byDay[0], byDay[30]}
	for name, q := range map[string]Query{
		"day,account": {Cuts: byDay, By: []Dimension{ByAccount}}, "day,carrier": {Cuts: byDay, By: []Dimension{ByCarrier}},
		"day,network": {Cuts: byDay, By: []Dimension{ByCountry, ByNetwork}}, "failures": {Cuts: byDay, By: []Dimension{ByReason}, OnlyFailures: true},
		"account,carrier,country": {Cuts: whole, By: []Dimension{ByAccount, ByCarrier, ByCountry}},
		"day,carrier,country":     {Cuts: byDay, By: []Dimension{ByCarrier, ByCountry}},
		"day,account,carrier":     {Cuts: byDay, By: []Dimension{ByAccount, ByCarrier}},
		"account,network":         {Cuts: whole, By: []Dimension{ByAccount, ByNetwork}},
		"day,account,network":     {Cuts: byDay, By: []Dimension{ByAccount, ByNetwork}},
		"day,class,country":       {Cuts: byDay, By: []Dimension{ByClass, ByCountry}},
		"day,account,country":     {Cuts: byDay, By: []Dimension{ByAccount, ByCountry}},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Read(b.Context(), d, q); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
