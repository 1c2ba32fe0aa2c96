package message

import (
	"fmt"
	"time"
)

// Report is what a matched receipt says of one part.
type Report struct {
	Part         int
	State        State // final, or "" if the part is still on its way
	Reason       Reason
	Status, Code string // in the carrier's words
}

// ReceiptResult is what a receipt did. It is stored beside the receipt.
type ReceiptResult string

// The results. The last four are kept for review.
const (
	ReceiptApplied       ReceiptResult = "applied"
	ReceiptInterim       ReceiptResult = "interim"
	ReceiptRepeated      ReceiptResult = "repeated"
	ReceiptContradicting ReceiptResult = "contradicting"
	ReceiptUnmapped      ReceiptResult = "unmapped"
	ReceiptAmbiguous     ReceiptResult = "ambiguous"
	ReceiptUnmatched     ReceiptResult = "unmatched"
)

func reportedState(s State) PartState {
	switch s {
	case Delivered:
		return PartDelivered
	case Undelivered:
		return PartUndelivered
	case Expired:
		return PartExpired
	case Rejected:
		return PartRejected
	case Unknown:
		return PartUnknown
	default:
		return PartAccepted
	}
}

// Received applies a receipt. Any receipt proves that the carrier has the part.
func (m *Message) Received(r Report, t Terms, now time.Time) ReceiptResult {
	was, is := m.Parts.State(r.Part), reportedState(r.State)
	result := ReceiptApplied
	switch {
	case is == PartAccepted && was.In(atCarrier) && (r.State != Sent || was != PartAccepted):
		return ReceiptInterim
	case r.State == Sent: // the profile says that this is the carrier's last word
		m.Parts = m.Parts.with(r.Part, is).unreported(r.Part)
	case is == PartAccepted:
		m.Parts, m.WaitingSince, result = m.Parts.with(r.Part, is), now, ReceiptInterim
	case is == was:
		return ReceiptRepeated
	case was.In(atCarrier) && !was.In(Open):
		return ReceiptContradicting
	default:
		m.setPart(r.Part, is, r.cause(m.Carrier))
	}
	switch outcome := m.Parts.outcome(); {
	case !m.State.Final():
		m.rollUp(t, now)
	case !m.State.Correctable():
	case outcome != "":
		m.finish(outcome, now)
	default:
		m.finish(m.State, now) // a part that was in doubt is now charged
	}
	return result
}

func (r Report) cause(carrier string) Cause {
	c := Cause{Reason: r.Reason, CarrierStatus: r.Status, CarrierError: r.Code}
	if r.State != Delivered {
		c.Detail = fmt.Sprintf("%s reported %s: %s", carrier, r.Status, r.Reason.Meaning())
	}
	return c
}
