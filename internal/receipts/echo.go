package receipts

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"gatewayd/dlr"
	"gatewayd/internal/db"
	"gatewayd/internal/lifecycle"
	"gatewayd/internal/message"
	"gatewayd/smpp"
)

// hideEchoes keeps the text of an otp out of receipts whose layout does not say where it is echoed.
// The batch still has the texts of the messages that it ends.
func hideEchoes(ctx context.Context, tx *db.Tx, b *lifecycle.Batch, receipts []receipt) error {
	strays := map[string][]*receipt{}
	for i := range receipts {
		r := &receipts[i]
		if !r.parsed.Unusual {
			continue
		}
		switch m := b.Get(r.Message); {
		case m == nil:
			if r.ripe(b.Now) { // until then, its message's answer may come
				strays[r.Carrier] = append(strays[r.Carrier], r)
			}
		case m.Class != message.OTP:
		case r.Result == message.ReceiptUnmapped:
			r.blot([]*message.Message{m}, nil)
		default: // it is never parsed again
			r.editBody(func([]byte) []byte {
				return fmt.Appendf(nil, "id:%.64s stat:%.64s err:%.64s", r.parsed.ID, r.parsed.Stat, r.parsed.Err)
			})
		}
	}
	for _, some := range strays {
		if err := blotStrays(ctx, tx, some); err != nil {
			return err
		}
	}
	return nil
}

// editBody gives edit a copy of the stored body, and stores what it returns.
func (r *receipt) editBody(edit func(body []byte) []byte) {
	pdu, err := smpp.Decode(bytes.Clone(r.Raw))
	m, isMessage := pdu.Body.(*smpp.Message)
	if err != nil || !isMessage {
		return
	}
	body := &m.ShortMessage
	if i := slices.IndexFunc(m.TLVs, func(t smpp.TLV) bool { return t.Tag == smpp.TagMessagePayload }); i >= 0 && len(*body) == 0 {
		body = &m.TLVs[i].Value
	}
	*body = edit(*body)
	r.Raw, _ = pdu.Append(nil) // what was decoded encodes again
}

// blot overwrites the texts of the otps among the messages that the receipt may be about, or whatever
// may be a code if a text is not known. The layout and the ids stay, for a later profile to read.
func (r *receipt) blot(suspects []*message.Message, ids []string) {
	var spared []string
	for _, field := range append(ids, r.parsed.ID, r.parsed.TextID, r.parsed.Stat, r.parsed.Err, r.parsed.Source) {
		spared = append(spared, dlr.Words(field)...)
	}
	spare := func(word string) bool { return slices.Contains(spared, word) }
	r.editBody(func(body []byte) []byte {
		original, unknownText := bytes.Clone(body), len(suspects) == 0
		for _, m := range suspects {
			if m.Class == message.OTP {
				dlr.BlotText(body, m.Text, spare)
				unknownText = unknownText || m.Text == ""
			}
		}
		if unknownText {
			dlr.BlotCodes(body, spare)
		}
		r.profile.Receipts.KeepPattern(body, original)
		return body
	})
}

// stray is a receipt without a match, and what it mentions.
type stray struct {
	*receipt
	keys     map[string][]int64 // of each word that may be an id
	numbers  []string
	ids      []string // the words that are
	suspects []message.ID
}

// blotStrays blots one carrier's receipts that have no match.
func blotStrays(ctx context.Context, tx *db.Tx, receipts []*receipt) error {
	strays := make([]stray, len(receipts))
	for i, r := range receipts {
		strays[i] = stray{receipt: r, numbers: spellingsOf(r.parsed.Source, r.profile)}
		r.editBody(func(body []byte) []byte {
			strays[i].keys = dlr.PossibleIDs(r.parsed, body)
			return body
		})
	}
	if err := suspectByID(ctx, tx, strays); err != nil {
		return err
	}
	if err := suspectByNumber(ctx, tx, strays); err != nil {
		return err
	}
	var all []message.ID
	for _, s := range strays {
		all = append(all, s.suspects...)
	}
	messages, err := lifecycle.Read(ctx, tx, all)
	if err != nil {
		return err
	}
	for _, s := range strays {
		s.blot(slices.DeleteFunc(slices.Clone(messages), func(m *message.Message) bool { return !slices.Contains(s.suspects, m.ID) }), s.ids)
	}
	return nil
}

func suspectByID(ctx context.Context, tx *db.Tx, strays []stray) error {
	var keys []int64
	for _, s := range strays {
		for _, readings := range s.keys {
			keys = append(keys, readings...)
		}
	}
	slices.Sort(keys)
	p, now := strays[0].profile, time.Now()
	accepted, err := lifecycle.AcceptedUnder(ctx, tx, p.Name, slices.Compact(keys), now.Add(-p.Receipts.Timeout-lateness), now)
	byKey := map[int64][]message.ID{}
	for _, a := range accepted {
		byKey[dlr.Key(a.CarrierID)] = append(byKey[dlr.Key(a.CarrierID)], a.Message)
	}
	for i := range strays {
		s := &strays[i]
		for word, readings := range s.keys {
			for _, key := range readings {
				if found := byKey[key]; found != nil {
					s.suspects, s.ids = append(s.suspects, found...), append(s.ids, word)
				}
			}
		}
	}
	return err
}

// suspectByNumber adds the messages to a receipt's number that its ids cannot rule out.
func suspectByNumber(ctx context.Context, tx *db.Tx, strays []stray) error {
	var numbers []string
	for _, s := range strays {
		numbers = append(numbers, s.numbers...)
	}
	found, err := lifecycle.AwaitingAt(ctx, tx, strays[0].Carrier, numbers, message.Unreceipted)
	for i := range strays {
		s := &strays[i]
		for _, a := range found {
			if slices.Contains(s.numbers, a.To) && !a.ClaimedAt.After(s.At) && (s.ids == nil || a.Parts.Count(message.Unanswered) > 0) {
				s.suspects = append(s.suspects, a.ID)
			}
		}
	}
	return err
}
