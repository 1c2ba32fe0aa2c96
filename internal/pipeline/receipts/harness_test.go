package receipts

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"gatewayd/carriers/driver"
	"gatewayd/carriers/profile"
	"gatewayd/internal/dev/dbtest"
	"gatewayd/internal/dev/testenv"
	"gatewayd/internal/domain/message"
	"gatewayd/internal/domain/money"
	"gatewayd/internal/pipeline"
	"gatewayd/internal/platform/cluster"
	"gatewayd/internal/platform/db"
	"gatewayd/internal/platform/jobs"
	"gatewayd/internal/store/account"
	"gatewayd/internal/store/billing"
	"gatewayd/internal/store/messages"
	"gatewayd/routing"
	"gatewayd/smpp"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	price, failedPrice money.Amount = 50, 7

	ann, bob = "6281234567890", "6281234567891"
)

// node is one gateway node with no broker, carrier or timers, so that a test chooses the order of
// everything. Its one carrier is acme.
type node struct {
	*testing.T
	*Service
	core    *pipeline.Core
	ctx     context.Context
	admin   *db.DB
	account int64
	class   message.Class // and text, of the next messages
	text    string
}

func newNode(t *testing.T, settings ...string) *node {
	t.Helper()
	t.Parallel()
	url := dbtest.URL(t)
	n := &node{T: t, ctx: t.Context(), admin: dbtest.At(t, url), class: message.Transactional, text: "Hello"}
	bounded, err := db.OpenBounded(url)
	n.must(err)
	t.Cleanup(func() { _ = bounded.Close() })
	n.must(n.admin.MakePartitions(n.ctx, time.Now()))
	a := account.New("shop")
	a.Currency = "USD"
	n.must(account.Add(n.ctx, n.admin, a, billing.OpenBalance))
	n.account = a.ID
	n.join(bounded, "first")
	n.configure(settings...)
	t.Cleanup(n.checkBalance)
	return n
}

func (n *node) join(d *db.DB, name string) {
	member, err := cluster.Join(n.ctx, d, name)
	n.must(err)
	n.core = pipeline.NewCore(d, member)
	n.Service = New(d, member, n.core.Jobs, n.core.Messages, n.core.Router)
	n.must(n.core.Settings.Refresh(n.ctx))
	n.beat()
}

// peer is a second node of the same cluster.
func (n *node) peer() *node {
	other := *n
	other.join(n.core.DB, "second")
	other.core.Router.SetTable(n.core.Router.Table())
	return &other
}

func (n *node) beat() { n.must(n.core.Node.Beat(n.ctx, cluster.Report{}, func(*cluster.View) {})) }

func (n *node) must(err error) {
	n.Helper()
	if err != nil {
		n.Fatal(err)
	}
}

func (n *node) exec(query string, args ...any) {
	n.Helper()
	_, err := n.admin.ExecContext(n.ctx, query, args...)
	n.must(err)
}

func (n *node) carrier(name string, settings ...string) routing.Carrier {
	p, err := profile.Parse(name+".yaml", []byte("name: "+name+"\ncountries: [ID]\n"+
		"smpp: {address: '127.0.0.1:1', system_id: gateway, password: secret}\n"+strings.Join(settings, "\n")))
	n.must(err)
	return routing.Carrier{Profile: p, Up: true}
}

func (n *node) configure(settings ...string) {
	n.core.Router.SetTable(routing.NewTable([]routing.Carrier{n.carrier("acme", settings...)}))
}

// checkBalance compares the balance with both the messages and the ledger.
func (n *node) checkBalance() {
	var adds bool
	err := n.admin.GetContext(context.Background(), &adds, `
		SELECT balance = -(SELECT coalesce(sum(charged), 0) FROM messages) AND balance = (SELECT coalesce(sum(amount), 0) FROM ledger)
			AND frozen = (SELECT coalesce(sum(price * segments), 0) FROM messages WHERE state IN ('queued', 'submitted'))
		FROM balances`)
	if !adds {
		n.Errorf("the balance does not add up: %v", err)
	}
}

func (n *node) queue(to string, parts int) message.ID {
	return n.queueAs(n.core.Node.IDs.Next(time.Now()), to, parts)
}

func (n *node) queueAs(id message.ID, to string, parts int) message.ID {
	m := message.Message{
		ID: id, Account: n.account, Class: n.class, ExpiresAt: time.Now().Add(time.Hour),
		Content: message.Content{To: to, Country: "ID", From: "Shop", Text: n.text}, Route: message.Route{Carrier: "acme"},
		Segments: parts, Price: price, FailedPrice: failedPrice,
	}
	m.Admit(time.Now())
	n.must(n.core.DB.Once(n.ctx, func(ctx context.Context, tx *db.Tx) error {
		b := n.core.Messages.Begin(tx, 1)
		b.Create(&m)
		return b.Write(ctx)
	}))
	return m.ID
}

// claim reports whether this node got the message.
func (n *node) claim(id message.ID) (got bool) {
	n.must(n.core.Messages.Change(n.ctx, []message.ID{id}, func(b *messages.Batch, m *message.Message) {
		got = b.Claimable(m, "acme", nil) && b.Claim(m, message.NewParts(m.Segments, func(int) bool { return true }), m.Segments, 1)
	}))
	return got
}

func (n *node) claimed(to string, parts int) message.ID {
	id := n.queue(to, parts)
	n.claim(id)
	return id
}

// sent is a message of one part whose submit had that outcome.
func (n *node) sent(to string, outcome message.Outcome, carrierID string) message.ID {
	id := n.claimed(to, 1)
	n.storeAll(n.response(id, 1, outcome, carrierID))
	return id
}

func (n *node) response(id message.ID, part int, outcome message.Outcome, carrierID string) Entry {
	m := n.read(id)
	return Entry{Submit: &message.Submit{
		Message: id, Attempt: m.Attempt, Part: part, Outcome: outcome, Carrier: "acme", WireTo: m.To, CarrierID: carrierID,
		SentAt: m.ClaimedAt, At: time.Now(),
	}}
}

func (n *node) receipt(carrierID, recipient, stat string) Entry {
	return n.receiptSaying(recipient, fmt.Sprintf("id:%s stat:%s err:000", carrierID, stat))
}

func (n *node) receiptSaying(recipient, body string) Entry {
	m := &smpp.Message{
		Source: smpp.Address{Value: recipient}, Destination: smpp.Address{Value: "6281100000000"}, ESMClass: smpp.ESMReceipt,
		ShortMessage: []byte(body),
	}
	p := n.core.Router.Table().Profile("acme")
	return Entry{Delivery: &driver.Delivery{
		Profile: p, At: time.Now(), Raw: p.StoredReceipt(m), Receipt: new(p.Receipts.Parse(m)), Done: func(bool) {},
	}}
}

// storeAll stores entries as one batch.
func (n *node) storeAll(batch ...Entry) {
	n.storeBatch(n.ctx, batch)
}

func (n *node) storeIn(tx *db.Tx, batch []Entry) error {
	b, err := n.Apply(n.ctx, tx, batch, nil)
	if err != nil {
		return err
	}
	return b.Write(n.ctx)
}

// age moves everything into the past.
func (n *node) age(d time.Duration) {
	n.exec(`
		WITH m AS (UPDATE messages SET expires_at = expires_at - $1::interval, not_before = not_before - $1, claimed_at = claimed_at - $1,
				waiting_since = waiting_since - $1),
			b AS (UPDATE bundles SET check_at = check_at - $1, ready_at = ready_at - $1),
			l AS (UPDATE backlog SET ready_from = ready_from - $1),
			d AS (UPDATE doubts SET claimed_at = claimed_at - $1),
			a AS (UPDATE attempts SET sent_at = sent_at - $1),
			r AS (UPDATE receipts SET received_at = received_at - $1)
		UPDATE due SET due_at = due_at - $1::interval`, fmt.Sprint(d.Seconds(), " seconds"))
	n.reviewed.Clear()
}

// take removes the jobs of a kind that are due within a second, and returns their payload.
func (n *node) take(kind jobs.Kind) (payload []byte) {
	n.must(n.admin.GetContext(n.ctx, &payload, `
		WITH taken AS (DELETE FROM due WHERE kind = $1 AND due_at < now() + interval '1s' RETURNING payload)
		SELECT string_agg(payload, '') FROM taken`, string(kind)))
	return payload
}

// pass moves time forward, and runs the retries and deadline checks that fall due.
func (n *node) pass(d time.Duration) {
	n.age(d)
	n.must(n.retry(n.ctx, "acme", n.take(retryKind)))
	n.tick()
}

// tick runs the deadline checks that are due within a second.
func (n *node) tick() {
	n.exec(`UPDATE bundles SET check_at = least(check_at, now()) WHERE check_at < now() + interval '1s'`)
	n.exec(`DELETE FROM bundles WHERE account_id = 0 AND check_at <= now()`) // see plantClaims
	n.beat()
	for _, class := range message.Classes {
		n.must(n.CheckDeadlines(n.ctx, class, new(db.Bookmark)))
	}
}

// plantClaims makes it look as if acme had many more claims, whose responses are overdue after the given time.
func (n *node) plantClaims(count int, overdueAfter time.Duration) {
	n.exec(`
		INSERT INTO bundles (id, ready_at, check_at, account_id, class, open, queued, scheduled, carrier, message_ids)
		SELECT $1::int8 - i, now(), $2, 0, 0, 100, 0, false, 'acme', $3 FROM generate_series(0, $4::int8 / 100) i`,
		rand.Int64(), time.Now().Add(overdueAfter), make([]byte, 8*100), count)
}

func (n *node) read(id message.ID) *message.Message {
	found, err := messages.Read(n.ctx, n.core.DB, []message.ID{id})
	n.must(err)
	return found[0]
}

func (n *node) expect(id message.ID, state message.State, reason message.Reason, charged money.Amount) {
	n.Helper()
	if m := n.read(id); m.State != state || (state.Final() && m.Reason != reason) || m.Charged != charged {
		n.Fatalf("want %s (%s) charged %d, got %+v", state, reason, charged, m.Progress)
	}
}

func (n *node) expectResults(want string) {
	n.Helper()
	var got string
	n.must(n.admin.GetContext(n.ctx, &got, `SELECT string_agg(result, ' ' ORDER BY received_at) FROM receipts`))
	if got != want {
		n.Fatalf("the receipts are %q, want %q", got, want)
	}
}
