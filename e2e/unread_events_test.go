package e2e

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"gatewayd/internal/db"
	"gatewayd/internal/db/dbtest"
	"gatewayd/internal/due"
	"gatewayd/internal/events"
	"gatewayd/internal/money"
	"gatewayd/internal/rig"
	"gatewayd/internal/run"
	"gatewayd/internal/sim"
	"gatewayd/internal/testenv"
)

func upkeepRequest(account, id string) rig.Request {
	return rig.Request{Account: account, RequestID: id, To: "+6281234567890", From: "Shop", Text: "text of " + id}
}

// awaitRow waits until a query, which selects one boolean, is true.
func awaitRow(ctx context.Context, t *testing.T, d *db.DB, query string) {
	t.Helper()
	for holds := false; !holds; run.Sleep(ctx, 50*time.Millisecond) {
		if err := d.GetContext(ctx, &holds, query); err != nil {
			t.Fatalf("%s: %v", query, err)
		}
	}
}

// planEvents puts n events of that time in the outbox.
func planEvents(r *rig.Test, d *db.DB, key string, n int, at time.Time) {
	line := fmt.Appendf(nil, `{"type":"inbound","id":"7","text":"private","at":%q}`+"\n", at.Format(time.RFC3339))
	work := due.Work{Kind: events.Kind, Key: key, Items: n, Payload: bytes.Repeat(line, n)}
	r.Check(d.Tx(r.Ctx, func(tx *db.Tx) error { return due.New(d, 0).Add(r.Ctx, tx, work) }))
}

func TestUnreadEventsPauseOnlyTheirAccount(t *testing.T) {
	t.Parallel()
	r := rig.ForTestWith(t, rig.Options{
		Postgres: testenv.Postgres(t), AMQP: []string{testenv.AMQP(t)}, Config: "events: {queue_cap: 3, max_waiting: 5}",
	})
	carrier := r.Carrier(rig.Profile{Name: "acme"}, sim.Habits{})
	r.Check(r.Gateway.AddAccount(r.Ctx, rig.Account{Name: "deaf", Price: money.Unit, Credit: 1000 * money.Unit}))
	others := r.Account(rig.Account{Name: "deaf2", Price: money.Unit, Credit: money.Unit})
	node, d := r.Serve(), dbtest.At(t, r.Gateway.Postgres)

	sent := 0
	for ; !strings.Contains(node.Log(), "intake pauses"); run.Sleep(r.Ctx, 50*time.Millisecond) {
		sent++ // one by one, since the broker lets a burst overshoot the cap
		r.Send("transactional", upkeepRequest("deaf", fmt.Sprint("early-", sent)))
	}
	r.Check(r.Platform.SendRaw(r.Ctx, "transactional", []byte(`{"account": "deaf", "to": "+6281234567890", "from": "Shop", "text": "held",
		"messages": [{"request_id": "held"}, {"request_id": "misspelt", "sendat": "2099-01-01T00:00:00Z"},
		{"request_id": "other", "account": "deaf2", "text": "free"}]}`)))
	if e := r.Final(others, "other"); e.State != "delivered" {
		t.Errorf("the other account got %+v", e)
	}
	awaitRow(r.Ctx, t, d, `SELECT EXISTS (SELECT FROM due WHERE kind = 'request')
		AND NOT EXISTS (SELECT FROM requests WHERE request_id IN ('held', 'misspelt'))`)

	r.Check(brokerChannel(t, r.Gateway.AMQP[0]).Publish("sms.submit", "otp", false, false, amqp.Publishing{
		UserId: "guest", Timestamp: time.Now().Add(2*time.Second - 5*time.Minute),
		Body: []byte(`{"account": "deaf", "request_id": "code", "to": "+6281234567890", "from": "Shop", "text": "482913"}`),
	}))
	awaitRow(r.Ctx, t, d, `SELECT EXISTS (SELECT FROM dead_letters WHERE request_id = 'code' AND position('482913' IN body) = 0)
		AND NOT EXISTS (SELECT FROM due WHERE kind = 'request' AND key = 'otp.deaf')`)

	// Five requests of a class may wait, and five events of a type. A count under way may miss one.
	const more = 9
	for i := range more {
		r.Send("marketing", upkeepRequest("deaf", fmt.Sprint("more-", i)))
		awaitRow(r.Ctx, t, d, fmt.Sprint(`SELECT (SELECT count(*) FROM due WHERE key = 'marketing.deaf')
			+ (SELECT count(*) FROM dead_letters WHERE class = 'marketing' AND reason = 'events_unread') > `, i))
	}
	planEvents(r, d, "deaf.inbound", more, time.Now())
	awaitRow(r.Ctx, t, d, `SELECT max(items) <= 6 AND EXISTS (SELECT FROM dead_letters WHERE reason = 'too_many_waiting')
		FROM (SELECT sum(items) AS items FROM due WHERE key IN ('marketing.deaf', 'deaf.dead_letter', 'deaf.inbound') GROUP BY key) lanes`)
	if output := r.Run("dead-letters", "replay", "--account=deaf"); !strings.Contains(output, "\n0 replayed") {
		t.Errorf("while the queue is full, the replay gave %s", output)
	}

	events := r.Platform.Collect(r.Ctx, "deaf")
	awaitRow(r.Ctx, t, d, `SELECT NOT EXISTS (SELECT FROM event_jams)`)
	if output := r.Run("dead-letters", "replay", "--account=deaf"); !strings.Contains(output, "replayed, 1 left out") {
		t.Errorf("the replay gave %s", output)
	}
	sent += more
	r.Check(events.WaitFinals(r.Ctx, sent+2))
	_, err := events.WaitFor(r.Ctx, func(e rig.Event) bool { return e.Type == "inbound" })
	r.Check(err)
	if e := events.Finals()["held"]; e.State != "delivered" {
		t.Errorf("the held request ended as %+v", e)
	}
	if e := events.Finals()["misspelt"]; e.State != "rejected" || !strings.Contains(e.Detail, "sendat") {
		t.Errorf("the held request with an unknown field ended as %+v", e)
	}
	if got := len(carrier.Record().Submits); got != sent+2 {
		t.Errorf("the carrier got %d submits, want %d", got, sent+2)
	}
}

func TestSlowReaderKeepsItsRequestsButNoTextPastItsTime(t *testing.T) {
	t.Parallel()
	r := rig.ForTestWith(t, rig.Options{
		Postgres: testenv.Postgres(t), AMQP: []string{testenv.AMQP(t)}, Config: "events: {queue_cap: 3, max_waiting: 5}",
	})
	r.Carrier(rig.Profile{Name: "acme"}, sim.Habits{})
	r.Run("account", "add", "slow", "--billing", "none", "--amqp-user", "guest")
	node, d := r.Serve(), dbtest.At(t, r.Gateway.Postgres)
	for ; !strings.Contains(node.Log(), "intake pauses"); run.Sleep(r.Ctx, 50*time.Millisecond) {
		planEvents(r, d, "slow.status.otp", 5, time.Now())
	}

	planEvents(r, d, "slow.inbound", 1, time.Now().Add(-31*db.Day))
	planEvents(r, d, "slow.inbound", 1, time.Now().Add(-29*db.Day))
	awaitRow(r.Ctx, t, d, `SELECT sum(items) = 1 AND (SELECT count(*) = 1 AND bool_and(erased AND body = '') FROM dead_letters)
		FROM due WHERE key = 'slow.inbound'`)

	for range 4 { // far more than a burst can overshoot the cap by
		planEvents(r, d, "slow.status.otp", 1000, time.Now())
	}
	const waiting = `SELECT sum(items) FROM due WHERE key = 'slow.status.otp'`
	var before int
	r.Check(d.GetContext(r.Ctx, &before, waiting))
	_, err := brokerChannel(t, r.Gateway.AMQP[0]).QueuePurge("sms.events.slow", false)
	r.Check(err)
	awaitRow(r.Ctx, t, d, fmt.Sprint(`SELECT (`, waiting, `) < `, before))
	for i := range 9 {
		r.Send("marketing", upkeepRequest("slow", fmt.Sprint(i)))
		awaitRow(r.Ctx, t, d, fmt.Sprint(`SELECT (SELECT count(*) FROM due WHERE key = 'marketing.slow')
			+ (SELECT count(*) FROM dead_letters WHERE class = 'marketing') > `, i))
	}
	if output := r.Run("dead-letters", "list", "--request-id=8", "--json"); strings.Contains(output, "events_unread") {
		t.Errorf("a request did not wait: %s", output)
	}
}

func TestTurningAJammedEventQueueOffResumesItsAccount(t *testing.T) {
	t.Parallel()
	r := rig.ForTestWith(t, rig.Options{
		Postgres: testenv.Postgres(t), AMQP: []string{testenv.AMQP(t)}, Config: "events: {queue_cap: 3, max_waiting: 5}",
	})
	r.Carrier(rig.Profile{Name: "acme"}, sim.Habits{})
	r.Run("account", "add", "late", "--billing", "none", "--amqp-user", "guest")
	node, d := r.Serve(), dbtest.At(t, r.Gateway.Postgres)

	sent := 0
	r.Check(rig.Until(r.Ctx, func(context.Context) error {
		sent++
		r.Send("transactional", upkeepRequest("late", fmt.Sprint(sent)))
		if !strings.Contains(node.Log(), `nobody reads" account=late`) {
			run.Sleep(r.Ctx, 100*time.Millisecond) // a burst may overshoot the cap
			return errors.New("the queue has not overflowed")
		}
		return nil
	}))
	r.Run("account", "set", "late", "--no-event-queue")
	awaitRow(r.Ctx, t, d, fmt.Sprint(`SELECT count(*) = `, sent, ` FROM messages WHERE state = 'delivered'`))
	awaitRow(r.Ctx, t, d, `SELECT NOT EXISTS (SELECT FROM due WHERE kind = 'events' AND key LIKE 'late.%')`)
}

func TestBundleThatTheBrokerThrowsOutIsDispatchedAgain(t *testing.T) {
	t.Parallel()
	r := rig.ForTest(t)
	carrier := r.Carrier(rig.Profile{Name: "acme", SMPP: []string{"reconnect_delay: 100ms", "reconnect_max_delay: 200ms"}},
		sim.Habits{Password: "another"})
	events := r.Account(rig.Account{Name: "shop", Price: money.Unit, Credit: money.Unit})
	r.Serve()
	r.Send("transactional", upkeepRequest("shop", "one"))

	conn, err := amqp.Dial(r.Gateway.AMQP[0])
	r.Check(err)
	defer conn.Close()
	channel, err := conn.Channel()
	r.Check(err)
	bundles, err := channel.ConsumeWithContext(r.Ctx, "sms.carrier.acme.transactional", "", false, false, false, false, nil)
	r.Check(err)
	first := <-bundles
	r.Check(first.Reject(false))
	second := <-bundles
	if len(second.Body) != 8 || string(second.Body) != string(first.Body) {
		t.Fatalf("after %x the queue got %x", first.Body, second.Body)
	}
	r.Check(channel.Close())

	carrier.SetHabits(sim.Habits{})
	if e := r.Final(events, "one"); e.State != "delivered" || e.ID != fmt.Sprint(binary.BigEndian.Uint64(first.Body)) {
		t.Errorf("got %+v", e)
	}
	awaitRow(r.Ctx, t, dbtest.At(t, r.Gateway.Postgres), `SELECT NOT EXISTS (SELECT FROM dead_letters)`)
}
