package carriers

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"gatewayd/dlr"
	"gatewayd/smpp"
)

// maxStoring bounds the deliveries of one bind that wait for the database.
const maxStoring = 10_000

var errNotStored = errors.New("the carrier's answer could not be stored")

// receive takes deliver_sm and data_sm on the session's reader, so it waits for nothing.
func (l *smppLink) receive(session *smpp.Session, request smpp.PDU) {
	m, _ := request.Body.(*smpp.Message)
	request.Body = nil // only the header need live until the answer
	p := l.profile()
	isReceipt := p.Receipts.IsReceipt(m)
	done := func(stored bool) {
		status := smpp.StatusOK
		if !stored {
			status = p.SMPP.DeferStatus
		}
		session.Respond(request, status, nil)
		l.bind.countDelivery(isReceipt, stored)
		if l.storing.Add(-1) == 0 {
			signal(l.stored)
		}
	}
	if l.storing.Add(1) > maxStoring || l.closing.Load() {
		done(false)
		return
	}
	d := Delivery{Profile: p, At: time.Now(), Done: done}
	if isReceipt {
		d.Receipt, d.Raw = new(p.Receipts.Parse(m)), p.StoredReceipt(m)
	} else {
		d.Inbound = new(p.ReadInbound(m))
		d.Raw, _ = (&smpp.PDU{Command: request.Command, Body: m}).Append(nil) // Inbound holds the message even if this fails
	}
	l.bind.carrier.gateway.Deliver(d)
}

func (b *bind) countDelivery(isReceipt, stored bool) {
	b.carrier.mu.Lock()
	defer b.carrier.mu.Unlock()
	switch {
	case !stored:
		b.Deferred++
	case isReceipt:
		b.Receipts++
	default:
		b.Inbound++
	}
}

// query sends a query_sm, and calls release when its place in the window is free.
func (l *smppLink) query(q query, release func()) {
	p := l.profile()
	release = sync.OnceFunc(release) // a late answer follows a timeout
	parts, err := p.Compose(q.content, 0)
	if err == nil {
		body := &smpp.Query{MessageID: q.carrierID, Source: parts[0].Message.Source}
		err = l.session.Send(q.ctx, smpp.QuerySM, body, func(response smpp.PDU, err error) {
			release()
			l.storeQueryAnswer(p, q, response, err)
		})
	}
	if err != nil {
		release()
		q.finish(err)
	}
}

func (l *smppLink) storeQueryAnswer(p *Profile, q query, response smpp.PDU, err error) {
	body, isAnswer := response.Body.(*smpp.QueryResp)
	switch {
	case err != nil:
		q.finish(err)
		return
	case response.Status != smpp.StatusOK || !isAnswer:
		q.finish(cmp.Or(response.Status, smpp.StatusQueryFailed))
		return
	}
	body.MessageID = q.carrierID // the answer is about this id, however the carrier spells it
	raw, err := response.Append(nil)
	if err != nil {
		q.finish(err)
		return
	}
	l.bind.carrier.gateway.Deliver(Delivery{
		Profile: p, At: time.Now(), Raw: raw, Receipt: new(dlr.FromQuery(body)),
		Done: func(stored bool) {
			if stored {
				q.finish(nil)
			} else {
				q.finish(errNotStored)
			}
		},
	})
}
