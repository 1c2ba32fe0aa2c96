package dispatch

import (
	"fmt"
	"testing"
	"time"

	"gatewayd/carriers"
	"gatewayd/internal/account"
	"gatewayd/internal/billing"
	"gatewayd/internal/cluster"
	"gatewayd/internal/db"
	"gatewayd/internal/db/dbtest"
	"gatewayd/internal/lifecycle"
	"gatewayd/internal/message"
	"gatewayd/routing"
)

// twoCarriers has messages queued for a primary, and a backup that is up.
type twoCarriers struct {
	*testing.T
	*Service
	account  int64
	profiles []*carriers.Profile
}

func newTwoCarriers(t *testing.T) *twoCarriers {
	t.Parallel()
	c, d := &twoCarriers{T: t}, dbtest.New(t)
	shop := account.New("shop")
	shop.Billing = account.Unbilled
	c.must(account.Add(t.Context(), d, shop, billing.OpenBalance))
	node, err := cluster.Join(t.Context(), d, "test")
	c.must(err)
	c.Service = New(lifecycle.New(d, node), nil)
	c.must(c.life.Refresh(t.Context()))
	c.account = c.life.Accounts.Get().ByName("shop").ID
	for priority, name := range []string{"primary", "backup"} {
		p, err := carriers.Parse(name, fmt.Appendf(nil,
			"{name: %s, priority: %d, countries: [ID, BR], smpp: {address: 'h:1', system_id: s, password: p}}", name, priority+1))
		c.must(err)
		c.profiles = append(c.profiles, p)
	}
	c.route(false, nil)
	return c
}

func (c *twoCarriers) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *twoCarriers) route(primaryUp bool, health routing.Healths) {
	c.life.Routes.Store(routing.Basis{Health: health}.Table([]routing.Carrier{{Profile: c.profiles[0], Up: primaryUp}, {Profile: c.profiles[1], Up: true}}))
}

func (c *twoCarriers) queue(n int, class message.Class, country string, progress message.Progress) {
	c.must(c.life.DB.Tx(c.Context(), func(tx *db.Tx) error {
		b := c.life.Begin(tx, n)
		for range n {
			m := &message.Message{
				ID: c.life.IDs.Next(b.Now), Account: c.account, Class: class, ExpiresAt: b.Now.Add(time.Hour), Segments: 1,
				Content: message.Content{To: "6281234567890", Country: country, From: "Shop", Text: "Hello"},
				Route:   message.Route{Carrier: "primary"}, Progress: progress,
			}
			m.Admit(b.Now)
			b.Create(m)
		}
		return b.Write(c.Context())
	}))
}

func (c *twoCarriers) reroute(why string) (unfinished bool) {
	unfinished, err := c.Reroute(c.Context(), func(carrier string) Stranding {
		return map[string]Stranding{"primary": {Why: why}}[carrier]
	})
	c.must(err)
	return unfinished
}

func (c *twoCarriers) wantBacklogs(want string) {
	c.Helper()
	backlogs, err := lifecycle.Backlogs(c.Context(), c.life.DB)
	c.must(err)
	got := ""
	for _, b := range backlogs {
		got += fmt.Sprintf("%s %s %d; ", b.Class, b.Carrier, b.Messages)
	}
	if got != want {
		c.Fatalf("backlogs are %q, want %q", got, want)
	}
}

func TestOTPOvertakesAStretchOfMarketingThatIsBeingMoved(t *testing.T) {
	c := newTwoCarriers(t)
	c.turn = 0                                                         // one chunk a call
	c.life.IDs.Next(time.Now().Add(time.Minute).Truncate(time.Minute)) // all in one stretch
	c.queue(sweepChunk+100, message.Marketing, "ID", message.Progress{})
	c.reroute("primary was down")
	c.queue(2, message.OTP, "ID", message.Progress{})
	c.reroute("primary was down")
	c.wantBacklogs("otp backup 2; marketing backup 500; marketing primary 100; ")
	for c.reroute("primary was down") {
	}
	c.wantBacklogs("otp backup 2; marketing backup 600; ")
}

func TestWhatMayHaveReachedACarrierStaysWithIt(t *testing.T) {
	c := newTwoCarriers(t)
	c.queue(1, message.OTP, "ID", message.Progress{Parts: "AW"})
	c.queue(1, message.OTP, "ID", message.Progress{Parts: "W", Resends: 1})
	c.queue(1, message.OTP, "ID", message.Progress{Parts: "WW"})
	for c.reroute("primary was down") {
	}
	c.wantBacklogs("otp backup 1; otp primary 2; ")
}

func TestABreakerMovesOnlyItsCountrysBacklog(t *testing.T) {
	c := newTwoCarriers(t)
	c.queue(3, message.OTP, "ID", message.Progress{})
	c.queue(2, message.OTP, "BR", message.Progress{})
	c.route(true, routing.Healths{
		{Carrier: "primary", Country: "ID"}: {Phase: routing.Removed},
		{Carrier: "primary", Country: "BR"}: {Phase: routing.OnTrial, Share: 0.05},
	})
	for c.reroute("") {
	}
	c.wantBacklogs("otp backup 3; otp primary 2; ")
}
