package reconcile

import (
	"cmp"
	"context"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"gatewayd/dlr"
	"gatewayd/internal/billing"
	"gatewayd/internal/db"
	"gatewayd/internal/message"
	"gatewayd/internal/phone"
)

// clockSlack is how far the carrier's time for a message may be from ours.
const clockSlack = time.Hour

// billed is a record that was matched to a message.
type billed struct {
	*billing.Record
	part    int  // 0 if it was matched by number
	guessed bool // another message fitted too
}

// matcher finds our message for a record.
type matcher struct {
	byID     map[int64][]sentPart
	byNumber map[string][]*sent
}

// sentPart is what one of the carrier's ids stands for.
type sentPart struct {
	*sent
	part int
}

func (r *Result) compareMessages(ctx context.Context, d *db.DB, carrier Carrier, records []billing.Record) error {
	var ours []*sent
	m := matcher{map[int64][]sentPart{}, map[string][]*sent{}}
	err := eachSent(ctx, d, carrier.Name, r.Period.From.Add(-clockSlack), r.Period.Until.Add(clockSlack), func(s *sent) {
		ours, m.byNumber[s.Digits] = append(ours, s), append(m.byNumber[s.Digits], s)
		for i, id := range s.carrierIDs {
			m.byID[dlr.Key(id)] = append(m.byID[dlr.Key(id)], sentPart{s, int(s.idParts[i])})
		}
	})
	if err != nil {
		return err
	}
	strays := m.match(records)
	// A message just outside the period belongs to it only if the carrier says so.
	ours = slices.DeleteFunc(ours, func(s *sent) bool { return len(s.billed) == 0 && (s.accepted == 0 || !r.Period.Has(s.at)) })
	for _, s := range ours {
		s.addTo(&r.Ours, &r.total(r.Period.Day(s.at), s.Country).Ours)
	}
	for _, s := range ours {
		r.compareMessage(s)
		r.noteLate(carrier, s)
	}
	for _, stray := range strays {
		r.addStray(stray.Record, stray.kind)
	}
	return nil
}

func (r *Result) compareMessage(s *sent) {
	d := Difference{Message: s.id, To: s.Digits, CarrierID: strings.Join(s.carrierIDs, " ")}
	d.Day, d.Destination = r.Period.Day(s.at), s.Country
	s.addTo(&d.Ours)
	for _, b := range s.billed {
		d.Row, d.CarrierID = cmp.Or(d.Row, b.Line), cmp.Or(d.CarrierID, b.ID)
		segments := b.Segments
		if segments == 0 && len(s.parts) == 1 { // one submit may carry several
			segments = s.accepted
		}
		r.addRecord(b.Record, max(segments, 1), &d.Theirs, &r.total(d.Day, d.Destination).Theirs)
	}
	kind := SegmentsDiffer
	if extra := d.Theirs.Segments - d.Ours.Segments; len(s.billed) == 0 {
		kind = NotBilled
	} else if extra > 0 && extra <= s.parts.Count(message.Unanswered) {
		kind = InDoubt
	}
	r.judge(d, kind, decimal.Zero)
}

func (r *Result) addStray(rec *billing.Record, kind Kind) {
	if rec.Amount.Valid && rec.Amount.Decimal.IsZero() { // such as a submit that the carrier refused
		return
	}
	d := Difference{Row: rec.Line, CarrierID: rec.ID, To: rec.To}
	if !rec.At.IsZero() {
		d.Day = r.Period.Day(rec.At)
	}
	if number, err := phone.Parse(rec.To, ""); err == nil {
		d.Destination = number.Country
	}
	r.addRecord(rec, max(rec.Segments, 1), &d.Theirs, &r.total(d.Day, d.Destination).Theirs)
	r.found(kind, d)
}

type stray struct {
	*billing.Record
	kind Kind
}

// match goes by id first, so that a guess by number never takes another record's message.
func (m matcher) match(records []billing.Record) (strays []stray) {
	spell := m.spelling(records)
	var left []*billing.Record
	for i := range records {
		rec := &records[i]
		fits := m.withID(spell(rec.ID), rec)
		free := slices.DeleteFunc(slices.Clone(fits), func(c sentPart) bool { return c.hasRecordFor(c.part, rec) })
		switch {
		case len(fits) == 0:
			left = append(left, rec)
		case len(free) == 0:
			strays = append(strays, stray{rec, BilledTwice})
		default:
			best := slices.MinFunc(free, func(a, b sentPart) int { return cmp.Compare(a.distance(rec), b.distance(rec)) })
			best.billed = append(best.billed, billed{rec, best.part, len(fits) > 1})
		}
	}
	for _, rec := range left {
		if !m.matchByNumber(rec) {
			strays = append(strays, stray{rec, NeverSent})
		}
	}
	return strays
}

func (s *sent) hasRecordFor(part int, rec *billing.Record) bool {
	return slices.ContainsFunc(s.billed, func(b billed) bool { return b.part == part && b.ID == rec.ID })
}

func (m matcher) withID(id string, rec *billing.Record) (fits []sentPart) {
	if id == "" {
		return nil
	}
	for _, c := range m.byID[dlr.Key(id)] {
		if strings.HasSuffix(c.Digits, rec.To) || strings.HasSuffix(rec.To, c.Digits) {
			fits = append(fits, c)
		}
	}
	return fits
}

// spelling finds how the file writes our ids: as they are, or in the other of hex and decimal.
// It is chosen for the whole file, since a single id may fit another message in another base.
func (m matcher) spelling(records []billing.Record) func(string) string {
	rebase := func(from, to int) func(string) string {
		return func(id string) string {
			if n, ok := new(big.Int).SetString(id[:min(len(id), 100)], from); ok {
				return n.Text(to)
			}
			return ""
		}
	}
	best, most := func(id string) string { return id }, 0
	for _, spell := range []func(string) string{best, rebase(10, 16), rebase(16, 10)} {
		hits := 0
		for i := range records {
			hits += min(len(m.withID(spell(records[i].ID), &records[i])), 1)
		}
		if hits > most {
			best, most = spell, hits
		}
		if most == len(records) {
			break
		}
	}
	return best
}

// matchByNumber serves records without an id, and parts whose id we never learned.
func (m matcher) matchByNumber(rec *billing.Record) bool {
	var free []*sent
	fits := 0
	for _, s := range m.byNumber[rec.To] {
		room := len(s.openParts(rec))
		if room == 0 || s.distance(rec) > clockSlack {
			continue
		}
		fits++
		for _, b := range s.billed {
			if b.part == 0 {
				room -= max(b.Segments, 1)
			}
		}
		if room > 0 {
			free = append(free, s)
			continue
		}
		for i := range s.billed { // this record has as good a claim as they have
			s.billed[i].guessed = s.billed[i].guessed || s.billed[i].part == 0
		}
	}
	if len(free) == 0 {
		return false
	}
	best := slices.MinFunc(free, func(a, b *sent) int { return cmp.Compare(a.distance(rec), b.distance(rec)) })
	best.billed = append(best.billed, billed{rec, 0, fits > 1})
	return true
}

// openParts lists the parts that a record may be about when no id ties it to one.
func (s *sent) openParts(rec *billing.Record) (parts []int) {
	for part := 1; part <= len(s.parts); part++ {
		state := s.parts.State(part)
		taken := (&message.Progress{Parts: s.parts[part-1 : part], CarrierSegments: 1}).AcceptedSegments() == 1
		if (taken || state.In(message.Unanswered)) && (rec.ID == "" || !slices.Contains(s.idParts, int64(part))) {
			parts = append(parts, part)
		}
	}
	return parts
}

// distance is how far the record's time, or day, is from our submit.
func (s *sent) distance(rec *billing.Record) time.Duration {
	gap := s.at.Sub(rec.At)
	switch {
	case rec.At.IsZero():
		return 0
	case rec.DayOnly && gap > 0:
		return max(gap-db.Day, 0)
	}
	return gap.Abs()
}
