package receipts

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gatewayd/carriers"
	"gatewayd/dlr"
	"gatewayd/internal/db"
	"gatewayd/internal/lifecycle"
	"gatewayd/internal/message"
	"gatewayd/internal/phone"
)

// lateness is how long after its timeout a receipt still finds its message.
const lateness = 30 * db.Day

// gather finds the parts that one carrier's receipts may be about. Rivals are read first: a part
// that is answered between the two reads is then seen twice rather than not at all.
func (s *Service) gather(ctx context.Context, tx *db.Tx, submits []*message.Submit, receipts []*receipt) error {
	p, now := receipts[0].profile, time.Now()
	matcher := s.matcher(p.Name)
	from := now.Add(-p.Receipts.Timeout - time.Hour)
	keys := make([]int64, 0, len(receipts))
	for _, r := range receipts {
		if r.thorough || r.parsed.Queried {
			from = now.Add(-p.Receipts.Timeout - lateness)
		}
		r.keys, r.thorough = matcher.Keys(nil, &p.Receipts, r.parsed, r.thorough)
		keys = append(keys, r.keys...)
	}
	if err := findRivals(ctx, tx, p, receipts, s.life.Node.View().Outages); err != nil {
		return err
	}
	stored, err := lifecycle.AcceptedUnder(ctx, tx, p.Name, keys, from, now.Add(time.Minute))
	if err != nil {
		return err
	}
	byKey := make(map[int64][]*message.Submit, len(receipts))
	index := func(a *message.Submit) {
		if a.Carrier == p.Name && a.CarrierID != "" {
			key := dlr.Key(a.CarrierID)
			byKey[key] = append(byKey[key], a)
		}
	}
	for i := range stored {
		index(&stored[i])
	}
	for _, submit := range submits {
		index(submit)
	}
	for _, r := range receipts {
		for _, key := range r.keys {
			r.accepted = append(r.accepted, byKey[key]...)
		}
	}
	return nil
}

// findRivals gives each thorough receipt the parts that its id cannot rule out.
func findRivals(ctx context.Context, tx *db.Tx, p *carriers.Profile, receipts []*receipt, outages message.Outages) error {
	receipts = slices.DeleteFunc(slices.Clone(receipts), func(r *receipt) bool { return !r.thorough })
	if len(receipts) == 0 {
		return nil
	}
	numbers, states := make([][]string, len(receipts)), message.Unanswered
	var nameless []*receipt
	for i, r := range receipts {
		numbers[i] = slices.Concat(spellingsOf(r.parsed.Source, p), spellingsOf(r.parsed.Destination, p))
		if p.Receipts.Idless(r.parsed) {
			states = message.Unreceipted
		} else if r.parsed.Source == "" || len(numbers[i]) == 0 {
			nameless = append(nameless, r)
		}
	}
	if err := findCrowd(ctx, tx, p, nameless, outages); err != nil {
		return err
	}
	found, err := lifecycle.AwaitingAt(ctx, tx, p.Name, slices.Concat(numbers...), states)
	byNumber := map[string][]lifecycle.Awaiting{}
	for _, a := range found {
		byNumber[a.To] = append(byNumber[a.To], a)
	}
	for i, r := range receipts {
		var rivals []lifecycle.Awaiting
		for _, number := range numbers[i] {
			rivals = append(rivals, byNumber[number]...)
		}
		rivals = slices.DeleteFunc(rivals, func(a lifecycle.Awaiting) bool { return !p.Receipts.InTime(a.ClaimedAt, r.At, outages) })
		slices.SortStableFunc(rivals, func(a, b lifecycle.Awaiting) int { return cmp.Compare(a.ID, b.ID) })
		r.rivals = slices.CompactFunc(rivals, func(a, b lifecycle.Awaiting) bool { return a.ID == b.ID })
	}
	return err
}

// spellingsOf lists the international numbers that an address may stand for: itself, itself
// without a routing prefix, or a national number in one of the carrier's countries.
func spellingsOf(address string, p *carriers.Profile) (numbers []string) {
	digits := dlr.Subscriber(address)
	for rest := digits; dlr.Subscriber(rest) != ""; rest = rest[1:] {
		numbers = append(numbers, rest)
	}
	for _, country := range p.Countries {
		if code := phone.CountryCode(country); code != "" && digits != "" {
			numbers = append(numbers, code+digits)
		}
	}
	return numbers
}
