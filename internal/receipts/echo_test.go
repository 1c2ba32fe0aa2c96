package receipts

import (
	"strings"
	"testing"
	"time"

	"gatewayd/internal/db"
	"gatewayd/internal/lifecycle"
	"gatewayd/internal/message"
)

func (n *node) expectKept(want, unwanted string) {
	n.Helper()
	raws, err := db.Column[string](n.ctx, n.admin, `SELECT raw FROM receipts`)
	n.must(err)
	if all := strings.Join(raws, "\n"); !strings.Contains(all, want) || strings.Contains(all, unwanted) {
		n.Fatalf("want %q and no %q in the receipts %q", want, unwanted, raws)
	}
}

func TestEchoOfAnOTPIsNotKeptWhateverTheLayout(t *testing.T) {
	n := newNode(t)
	n.text = "Parcel 5522 is here"
	n.sent(ann, message.Accepted, "parcel")
	n.class, n.text = message.OTP, "Your code is 482913. Tell nobody."
	understood, unmapped := n.sent(ann, message.Accepted, "first"), n.sent(ann, message.Accepted, "second")
	n.hear(n.receiptSaying(ann, "id:parcel stat:DELIVRD msg=Parcel 5522 is here"),
		n.receiptSaying(ann, "id:first stat:DELIVRD err:000 msg=Your code is 482913."),
		n.receiptSaying(ann, "id:second stat:1001 msg=Your code is 48291"))
	n.expect(understood, message.Delivered, "", price)
	n.expectKept("id:first stat:DELIVRD err:000", "4829")
	n.expectKept("Parcel 5522", "Your code")

	// No id can be read in these, and the second comes when its message's text has been erased.
	unread, late := n.sent(bob, message.Accepted, "7fe0"), n.sent(bob, message.Accepted, "71504862")
	n.must(n.life.Change(n.ctx, []message.ID{late}, endUnknown))
	n.hear(n.receiptSaying("", "270102|32736|1001|Your code is 482913. Te"), n.receiptSaying("", "2701020900|71504862|OK|code 482913"))
	n.hear(n.receiptSaying("", "2701020900|zz-unknown|OK|code 482-913"))
	n.pass(time.Minute)
	n.expectKept("270102|32736|1001|***", "4829")
	n.expectKept("zz-unknown|OK", "913")

	n.configure(`receipts: {pattern: '^\d+\|(?P<id>\w+)\|(?P<stat>\w+)\|', status: {"1001": delivered, OK: delivered}}`)
	n.must(n.reviewAll(n.ctx, "acme", nil))
	for _, id := range []message.ID{unmapped, unread, late} {
		n.expect(id, message.Delivered, "", price)
	}
}

func TestBlottedReceiptStillFitsItsPattern(t *testing.T) {
	const pattern = `pattern: '^\d{6}\|(?P<to>\d*)\|(?P<id>[\w/]+)\|(?P<stat>\w+)\|[\w ]*$'`
	n := newNode(t, `receipts: {`+pattern+`}`)
	n.class, n.text = message.OTP, "Your code is 482913"
	ended, answeredLate := n.sent(ann, message.Accepted, "first"), n.claimed(bob, 1)
	n.must(n.life.Change(n.ctx, []message.ID{ended}, endUnknown))
	n.hear(n.receiptSaying("", "270102|234567890|first|OK|Your code is 482913"), n.receiptSaying("", "270102||smsc/5120|OK|Your code is 482913"))
	n.pass(time.Minute)
	n.expectKept("|234567890|first|OK|", "4829")

	n.hear(n.answer(answeredLate, 1, message.Accepted, "smsc/5120"))
	n.configure(`receipts: {` + pattern + `, status: {OK: delivered}}`)
	n.must(n.reviewAll(n.ctx, "acme", nil))
	n.expect(ended, message.Delivered, "", price)
	n.expect(answeredLate, message.Delivered, "", price)
}

func endUnknown(b *lifecycle.Batch, m *message.Message) {
	m.End(message.Unknown, message.NoReceipt, "", b.Now)
}
