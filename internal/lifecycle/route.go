package lifecycle

import (
	"cmp"
	"strings"
	"time"

	"gatewayd/internal/billing"
	"gatewayd/internal/message"
)

// Destination is what a message is priced and costed by.
func Destination(m *message.Message) billing.Destination {
	return billing.Destination{Digits: m.To, Country: m.Country, Network: m.Network}
}

// Route chooses a carrier for the message and says whether it is up.
func (l *Lifecycle) Route(m *message.Message, now time.Time) (route message.Route, up bool, err error) {
	choice, err := l.Routes.Load().Choose(m)
	if err != nil {
		return route, false, err
	}
	cost, _ := l.Tariffs.Get().Cost(choice.Name, Destination(m), now)
	return message.Route{
		Carrier: choice.Name, Why: choice.Why, RefusedBy: m.RefusedBy, Cost: cost.Price, CostRate: cost.ID,
	}, choice.Up, nil
}

// Unfit moves a queued message away from a carrier that cannot carry it after all, or ends it.
func (b *Batch) Unfit(m *message.Message, cause error) {
	if !b.leave(m, m.Carrier+" could not carry it") {
		m.Abandon(m.Carrier+": "+cause.Error(), b.Now)
	}
}

// leave moves a message to any other carrier, for good.
func (b *Batch) leave(m *message.Message, why string) bool {
	if !m.Untouched() {
		return false
	}
	m.RefusedBy = strings.TrimSpace(m.RefusedBy + " " + m.Carrier)
	route, _, err := b.life.Route(m, b.Now)
	if err != nil {
		return false
	}
	route.Why = "moved: " + why
	m.Move(route, b.Now)
	return true
}

// Reroute moves a waiting message if the best carrier for it is now another one, which is up.
func (b *Batch) Reroute(m *message.Message, why string) {
	if m.State != message.Queued || !m.Untouched() {
		return
	}
	if route, up, err := b.life.Route(m, b.Now); err == nil && up && route.Carrier != m.Carrier {
		route.Why = cmp.Or(why, route.Why)
		m.Move(route, b.Now)
	}
}
