package dlr

import (
	"slices"
	"sync"
	"time"

	"gatewayd/internal/message"
	"gatewayd/internal/phone"
)

// Candidate is a part that a receipt may be about.
type Candidate struct {
	Message   message.ID
	Part      int
	CarrierID string // "" if the carrier's answer is not known
	To        string
	WireTo    string
	From      string
	ClaimedAt time.Time
	State     message.PartState
}

// Evidence is what is known when a receipt is matched.
type Evidence struct {
	Receipt *Receipt
	At      time.Time   // it arrived
	ByID    []Candidate // accepted under one of the receipt's Keys
	// Thorough says that ByID covers all readings, and that Rivals was read, before ByID.
	Thorough bool
	// Rivals are parts that an id cannot rule out: unanswered ones and, for a receipt without an
	// id, accepted ones. They go to the receipt's number or, if it gives none, to anyone.
	Rivals []Candidate
	// Ripe says that the response timeout has passed since the receipt arrived.
	Ripe bool
}

const (
	// ruledOutAfter is how many more receipts a reading must fail to explain than the best one.
	ruledOutAfter = 3
	// longestMemory lets a carrier that changes its habit be learned anew.
	longestMemory = 20
	// longID is the length from which two readings of an id will not both exist by chance.
	longID = 7
)

// Matcher matches one carrier's receipts and learns how it writes its ids. The zero value is
// ready, and it is safe for concurrent use.
type Matcher struct {
	mu     sync.Mutex
	misses [readings]int
}

// Idless reports whether the receipt can only be matched by its number.
func (r *Rules) Idless(receipt *Receipt) bool { return r.MatchByNumber || receipt.ID == "" }

// likely keeps the spellings of the readings that are still believed.
func (m *Matcher) likely(rules *Rules, all spellings) (kept spellings) {
	switch rules.IDFormat {
	case IDExact:
		kept[sameID] = all[sameID]
	case IDHexToDecimal:
		kept[fromHex] = all[fromHex]
	case IDDecimalToHex:
		kept[fromDecimal] = all[fromDecimal]
	default:
		m.mu.Lock()
		defer m.mu.Unlock()
		for r, misses := range m.misses {
			if misses < ruledOutAfter {
				kept[r] = all[r]
			}
		}
	}
	return kept
}

// possible keeps the spellings that the profile allows at all.
func possible(rules *Rules, all spellings) spellings {
	if rules.IDFormat == IDExact || rules.IDFormat == IDDecimalToHex {
		all[fromHex] = ""
	}
	if rules.IDFormat == IDExact || rules.IDFormat == IDHexToDecimal {
		all[fromDecimal] = ""
	}
	return all
}

// only returns the one id that all the spellings agree on, or "".
func (s spellings) only() (id string) {
	for _, spelling := range s {
		if spelling != "" && id != "" && spelling != id {
			return ""
		} else if spelling != "" {
			id = spelling
		}
	}
	return id
}

// Keys appends what to look the receipt up by. It reports thorough if that was asked for or if
// the id can be read in several ways; the Evidence must then be Thorough.
func (m *Matcher) Keys(keys []int64, rules *Rules, r *Receipt, thorough bool) ([]int64, bool) {
	if rules.Idless(r) {
		return keys, thorough
	}
	all := spell(r)
	if id := m.likely(rules, all).only(); id != "" && !thorough {
		return append(keys, Key(id)), false
	}
	for _, id := range possible(rules, all) {
		if id != "" && !slices.Contains(keys, Key(id)) {
			keys = append(keys, Key(id))
		}
	}
	return keys, true
}

// Match finds the one part that a receipt is about. Otherwise it returns nil and says whether the
// receipt is unmatched or ambiguous; a later, thorough try may do better.
func (m *Matcher) Match(rules *Rules, e Evidence) (*Candidate, message.ReceiptResult) {
	tooLate := func(c Candidate) bool { return c.ClaimedAt.After(e.At) }
	e.Rivals = slices.DeleteFunc(e.Rivals, tooLate)
	e.ByID = slices.DeleteFunc(e.ByID, func(c Candidate) bool { return tooLate(c) || e.Receipt.namesOtherThan(&c) })
	all := possible(rules, spell(e.Receipt))
	if !e.Thorough {
		// A part that already has its receipt may be an earlier holder of a reused id.
		if c, _ := pick(rules, e.Receipt, e.ByID, m.likely(rules, all)); c != nil && c.State.In(message.Open) {
			return c, ""
		}
		return nil, message.ReceiptUnmatched
	}
	if len(hits(rules, e.Receipt, e.ByID, all)) == 0 {
		return byNumber(rules, e)
	}
	likely := m.likely(rules, all)
	if c, _ := pick(rules, e.Receipt, e.ByID, likely); c != nil && c.State.In(message.Open) && likely.only() != "" {
		return c, ""
	}
	return m.weigh(rules, e, all)
}

// weigh decides a receipt that its id alone does not settle.
func (m *Matcher) weigh(rules *Rules, e Evidence, all spellings) (*Candidate, message.ReceiptResult) {
	inFlight := func(c Candidate) bool { return c.State == message.PartClaimed }
	if slices.ContainsFunc(e.Rivals, inFlight) { // its answer may bear this very id
		return nil, message.ReceiptUnmatched
	}
	long := len(all[sameID]) >= longID
	if len(e.Rivals) > 0 && !long { // the receipt may be that of a part in doubt
		trusted := m.likely(rules, all)
		if trusted.only() == "" {
			trusted = spellings{all[sameID], all[sameAsText]}
		}
		if len(hits(rules, e.Receipt, e.ByID, trusted)) == 0 {
			return byNumber(rules, e)
		}
	}
	confirmed := slices.ContainsFunc(e.ByID, func(c Candidate) bool { return e.Receipt.names(&c) })
	if confirmed || !rules.SharedAccount {
		m.learn(rules, e, all)
	}
	c, result := pick(rules, e.Receipt, e.ByID, m.likely(rules, all))
	if result == message.ReceiptUnmatched && (long || (confirmed && !rules.SharedAccount)) {
		return pick(rules, e.Receipt, e.ByID, all)
	}
	return c, result
}

// learn counts a miss for each reading that finds nothing where another finds a part.
func (m *Matcher) learn(rules *Rules, e Evidence, all spellings) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for r, id := range all {
		if len(hits(rules, e.Receipt, e.ByID, spellings{id})) == 0 {
			m.misses[r]++
		}
	}
	best := slices.Min(m.misses[:])
	for r := range m.misses {
		m.misses[r] = min(m.misses[r]-best, longestMemory)
	}
}

// hits lists the candidates whose id is one of the spellings.
func hits(rules *Rules, r *Receipt, candidates []Candidate, ids spellings) (found []*Candidate) {
	for i := range candidates {
		c := &candidates[i]
		caseDiffers := rules.CaseSensitiveIDs && c.CarrierID != r.ID && c.CarrierID != r.TextID && !phone.IsDigits(r.ID)
		known := func(f *Candidate) bool { return f.Message == c.Message && f.Part == c.Part }
		if slices.Contains(ids[:], plain(c.CarrierID)) && !caseDiffers && !slices.ContainsFunc(found, known) {
			found = append(found, c)
		}
	}
	return found
}

// pick chooses among the hits. Those under one id are told apart by recipient, by exact spelling
// and by still awaiting a receipt; those under different ids are not told apart at all.
func pick(rules *Rules, r *Receipt, candidates []Candidate, ids spellings) (*Candidate, message.ReceiptResult) {
	found := hits(rules, r, candidates, ids)
	if len(found) == 0 {
		return nil, message.ReceiptUnmatched
	}
	if len(found) == 1 {
		return found[0], ""
	}
	if slices.ContainsFunc(found, func(c *Candidate) bool { return plain(c.CarrierID) != plain(found[0].CarrierID) }) {
		return nil, message.ReceiptAmbiguous
	}
	for _, better := range []func(*Candidate) bool{
		r.names,
		func(c *Candidate) bool { return c.CarrierID == r.ID },
		func(c *Candidate) bool { return c.State.In(message.Open) },
	} {
		if slices.ContainsFunc(found, better) {
			found = slices.DeleteFunc(found, func(c *Candidate) bool { return !better(c) })
		}
	}
	if len(found) > 1 {
		return nil, message.ReceiptAmbiguous
	}
	return found[0], ""
}

// byNumber is the last resort.
func byNumber(rules *Rules, e Evidence) (*Candidate, message.ReceiptResult) {
	fits := slices.DeleteFunc(e.Rivals, func(c Candidate) bool {
		return !e.Receipt.names(&c) || e.At.Sub(c.ClaimedAt) > max(rules.Timeout, rules.InDoubtWait)
	})
	switch {
	case rules.SharedAccount || !e.Ripe || len(fits) == 0:
		return nil, message.ReceiptUnmatched
	case len(fits) > 1:
		return nil, message.ReceiptAmbiguous
	case fits[0].State == message.PartClaimed:
		return nil, message.ReceiptUnmatched
	}
	return &fits[0], ""
}

// names reports whether the receipt gives the candidate's recipient. Some carriers do not swap
// the addresses, so either will do.
func (r *Receipt) names(c *Candidate) bool {
	return sameNumber(r.Source, c.To) || sameNumber(r.Source, c.WireTo) ||
		(!sameNumber(r.Destination, c.From) && (sameNumber(r.Destination, c.To) || sameNumber(r.Destination, c.WireTo)))
}

// namesOtherThan reports whether the receipt gives a recipient that is not the candidate's.
func (r *Receipt) namesOtherThan(c *Candidate) bool {
	recipient := r.Source
	if c.From != "" && (r.Source == c.From || sameNumber(r.Source, c.From)) {
		recipient = r.Destination
	}
	return Subscriber(recipient) != "" && !r.names(c)
}
