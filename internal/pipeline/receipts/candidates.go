package receipts

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gatewayd/carriers/profile"
	"gatewayd/dlr"
	"gatewayd/internal/domain/message"
	"gatewayd/internal/domain/phone"
	"gatewayd/internal/platform/db"
	"gatewayd/internal/store/messages"
)

// maxByNumber is how many messages to a receipt's number are locked and compared one by one. A match by number
// needs a single candidate anyway.
const maxByNumber = 8

// findCandidates finds the parts that one carrier's receipts may be about. It searches by number before it
// searches by id, so that a part whose response is stored in between is found twice and not missed.
func (s *Service) findCandidates(ctx context.Context, tx db.Runner, submits []*message.Submit, receipts []*receipt) error {
	s.setKeys(receipts)
	p, outages := receipts[0].profile, s.node.View().Outages
	fullSearch := filter(receipts, func(r *receipt) bool { return r.fullSearch })
	if err := findByNumber(ctx, tx, fullSearch, outages); err != nil {
		return err
	}
	numberless := filter(fullSearch, func(r *receipt) bool {
		return !p.Receipts.Idless(r.parsed) && (r.parsed.Source == "" || len(r.parsed.NumberEndings()) == 0)
	})
	if err := findPool(ctx, tx, p, numberless, outages); err != nil {
		return err
	}
	return findByID(ctx, tx, submits, receipts)
}

func (s *Service) setKeys(receipts []*receipt) {
	for _, r := range receipts {
		r.keys, r.fullSearch = s.matcher(r.Carrier).Keys(nil, &r.profile.Receipts, r.parsed, r.retried)
	}
}

func filter(receipts []*receipt, keep func(*receipt) bool) []*receipt {
	return slices.DeleteFunc(slices.Clone(receipts), func(r *receipt) bool { return !keep(r) })
}

// findByNumber finds the candidates of one carrier's receipts by their number. It leaves out those whose id does not fit.
func findByNumber(ctx context.Context, tx db.Runner, receipts []*receipt, outages message.Outages) error {
	if len(receipts) == 0 {
		return nil
	}
	type addressee struct {
		source, destination string
		idless              bool
	}
	p, states := receipts[0].profile, message.Unanswered
	byAddressee := map[addressee][]*receipt{}
	for _, r := range receipts {
		a := addressee{r.parsed.Source, r.parsed.Destination, p.Receipts.Idless(r.parsed)}
		if byAddressee[a] = append(byAddressee[a], r); a.idless {
			states = message.Unreceipted
		}
	}
	numbers, all := map[addressee][]string{}, []string{}
	for a := range byAddressee {
		numbers[a] = distinct(slices.Concat(spellingsOf(a.source, p), spellingsOf(a.destination, p)))
		all = append(all, numbers[a]...)
	}
	found, err := messages.AwaitingAt(ctx, tx, p.Name, distinct(all), states, earliestClaim(receipts, outages))
	atNumber := map[string][]messages.Awaiting{}
	for _, m := range found {
		atNumber[phone.Identity(m.To)] = append(atNumber[phone.Identity(m.To)], m)
	}
	for a, some := range byAddressee {
		var candidates []messages.Awaiting
		for _, number := range numbers[a] {
			candidates = append(candidates, atNumber[number]...)
		}
		if !a.idless {
			candidates = slices.DeleteFunc(candidates, func(m messages.Awaiting) bool { return m.Parts.Count(message.Unanswered) == 0 })
		}
		shared := newPool(candidates, true, a.idless)
		for _, r := range some {
			r.byNumber = inTime(candidates, func(m messages.Awaiting) time.Time { return m.ClaimedAt }, r, outages)
			if r.manyAtNumber = len(r.byNumber) > maxByNumber; r.manyAtNumber {
				r.byNumber, r.pool = nil, shared
			}
		}
	}
	return err
}

func distinct[T cmp.Ordered](values []T) []T {
	slices.Sort(values)
	return slices.Compact(values)
}

// spellingsOf lists the phone.Identity of each number that an address may stand for: itself, itself
// without a routing prefix, or a national number in one of the carrier's countries.
func spellingsOf(address string, p *profile.Profile) (numbers []string) {
	digits := dlr.Subscriber(address)
	for rest := digits; dlr.Subscriber(rest) != ""; rest = rest[1:] {
		numbers = append(numbers, phone.Identity(rest))
	}
	for _, country := range p.Countries {
		if code := phone.CountryCode(country); code != "" && digits != "" {
			numbers = append(numbers, phone.Identity(code+digits))
		}
	}
	return numbers
}
