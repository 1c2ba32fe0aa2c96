package probe

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gatewayd/carriers"
	"gatewayd/dlr"
	"gatewayd/internal/message"
	"gatewayd/smpp"
)

// afterLastText is how long the rest of a long text's receipts get, once every text has one.
const afterLastText = 2 * time.Second

var idFormats = []dlr.IDFormat{dlr.IDExact, dlr.IDHexToDecimal, dlr.IDDecimalToHex}

// receipt is a delivery that is about a test text.
type receipt struct {
	dlr.Receipt
	unmarked bool // the gateway would take it for an inbound message
}

// names reports whether the receipt has the id of a submit's answer, written in this format.
func (r *receipt) names(id string, format dlr.IDFormat) bool {
	keys, _ := new(dlr.Matcher).Keys(nil, &dlr.Rules{IDFormat: format}, &r.Receipt, false)
	return slices.Contains(keys, dlr.Key(id))
}

// recognise runs under the lock.
func (c *connection) recognise(m *smpp.Message) (r receipt, ours bool) {
	rules := &c.asWritten.Receipts
	r = receipt{Receipt: rules.Parse(m), unmarked: !rules.IsReceipt(m)}
	toTestPhone := c.isTestPhone(r.Source) || c.isTestPhone(r.Destination)
	if !toTestPhone && dlr.Subscriber(r.Source) != "" {
		return r, false
	}
	return r, slices.ContainsFunc(c.ids, func(id string) bool {
		named := slices.ContainsFunc(idFormats, func(f dlr.IDFormat) bool { return r.names(id, f) })
		return named || !r.unmarked && (toTestPhone || id != "" && bytes.Contains(m.UserData(), []byte(id)))
	})
}

// isTestPhone allows for a routing prefix, and for the national form.
func (c *connection) isTestPhone(number string) bool {
	number = dlr.Subscriber(number)
	return number != "" && (strings.HasSuffix(c.content.To, number) || strings.HasSuffix(number, c.content.To))
}

// awaitReceipts waits until every part has a receipt that is not an interim one, or time is up.
func (c *connection) awaitReceipts(ctx context.Context) []receipt {
	p := c.profile
	if p.Receipts.Expect != dlr.ExpectAll || p.SMPP.Bind == carriers.Transmitter {
		return nil
	}
	deadline := time.Now().Add(c.Wait)
	for {
		c.mu.Lock()
		receipts, parts, lost := slices.Clone(c.receipts), len(c.ids), c.lost
		c.mu.Unlock()
		ended := map[string]int{}
		for i, r := range receipts {
			if p.Receipts.Judge(r.Receipt) != (dlr.Verdict{}) {
				ended[cmp.Or(r.ID, strconv.Itoa(i))]++ // a repeat counts once
			}
		}
		if len(ended) >= len(c.report.Texts) && time.Until(deadline) > afterLastText {
			deadline = time.Now().Add(afterLastText)
		}
		if len(ended) >= parts || lost != nil {
			return receipts
		}
		select {
		case <-c.arrived:
		case <-time.After(time.Until(deadline)):
			return receipts
		case <-ctx.Done():
			return receipts
		}
	}
}

func (pr *prober) judgeReceipts(receipts []receipt) {
	switch p := pr.profile; {
	case p.Receipts.Expect != dlr.ExpectAll:
		return
	case p.SMPP.Bind == carriers.Transmitter:
		pr.fail("Receipts are expected, but a transmitter gets none: use smpp.bind: split or transceiver, or receipts.expect: none.")
		return
	case len(receipts) == 0:
		pr.find("No receipt came within %v. The phone may be off, or another bind of the account may have got them.", pr.Wait)
		pr.suggest("receipts", "# expect: none", "only if the texts arrived and this route sends no receipts")
		return
	}
	pr.judgeIDs(receipts)
	for _, r := range receipts {
		pr.judgeState(r)
	}
}

// judgeIDs finds the format that explains the most parts, and gives each part its receipts.
func (pr *prober) judgeIDs(receipts []receipt) {
	parts := pr.report.acceptedParts()
	explained := func(format dlr.IDFormat) (n int) {
		for _, part := range parts {
			if slices.ContainsFunc(receipts, func(r receipt) bool { return r.names(part.ID, format) }) {
				n++
			}
		}
		return n
	}
	format := slices.MaxFunc(idFormats, func(a, b dlr.IDFormat) int { return explained(a) - explained(b) })
	if explained(format) == 0 {
		if !pr.profile.Receipts.MatchByNumber && receipts[0].Stat != "" {
			pr.report.OK = false
			pr.suggest("receipts", "match_by_number: true", "receipts name the recipient, but no id that the carrier gave")
		}
		return
	}
	if given := pr.profile.Receipts.IDFormat; given != format && (given != dlr.IDAuto || format != dlr.IDExact) {
		pr.report.OK = pr.report.OK && given == dlr.IDAuto
		pr.suggest("receipts", "id_format: "+string(format), "how the ids of receipts relate to those of the answers")
	}
	for _, part := range parts {
		for _, r := range receipts {
			if r.names(part.ID, format) {
				verdict := pr.profile.Receipts.Judge(r.Receipt)
				part.Receipts = append(part.Receipts, Receipt{ID: r.ID, Stat: r.Stat, Err: r.Err, State: verdict.State})
			}
		}
	}
	pr.judgeParts()
}

// judgeParts looks at which parts of the long text drew receipts.
func (pr *prober) judgeParts() {
	for _, test := range pr.report.Texts {
		if len(test.Parts) < 2 || !test.Parts[len(test.Parts)-1].Accepted {
			continue
		}
		found := map[[2]bool]dlr.Parts{{true, true}: dlr.AllParts, {true, false}: dlr.FirstPart, {false, true}: dlr.LastPart}
		which := found[[2]bool{len(test.Parts[0].Receipts) > 0, len(test.Parts[len(test.Parts)-1].Receipts) > 0}]
		if which != "" && which != pr.profile.Receipts.Parts {
			pr.suggest("receipts", "parts: "+string(which), "the parts of the long text that drew a receipt")
		}
	}
}

func (pr *prober) judgeState(r receipt) {
	if r.unmarked {
		pr.report.OK = false
		pr.suggest("receipts", "unmarked: true", "receipts come with esm_class 0, like inbound messages")
	}
	switch verdict := pr.profile.Receipts.Judge(r.Receipt); {
	case r.Stat == "":
		pr.fail("Receipts are in a private format: describe it with receipts.pattern, using groups named id and stat.")
	case verdict.Unmapped:
		pr.report.OK = false
		pr.suggest("receipts.status", fmt.Sprintf("%q: delivered", r.Stat), "if the texts arrived; else undelivered, rejected or pending")
	case verdict.State != "" && verdict.State != message.Delivered:
		pr.fail("A text ended as %s (stat %q, err %q): %s.", verdict.State, r.Stat, r.Err, verdict.Reason.Meaning())
		if unlisted := (&dlr.Rules{}).Judge(r.Receipt) == verdict; unlisted && strings.Trim(r.Err, "0") != "" {
			pr.suggest("receipts.errors", fmt.Sprintf("%q: %s", r.Err, verdict.Reason), "look this code up, and name the reason that it means")
		}
	}
}
