// Package routing chooses a message's carrier by rules, cost and measured quality, and holds the
// breakers that take a failing route out of use. It is handed the time and does no I/O but to
// read its rules.
package routing

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"gatewayd/carriers"
)

// Carrier is one candidate.
type Carrier struct {
	*carriers.Profile
	Up     bool // some node can send to it
	Paused bool // by an operator, which is why it is not up
}

// Healths is the breakers of all routes that have been measured.
type Healths map[Route]*Health

// Basis is what choices rest on, besides the carriers. Each part is optional.
type Basis struct {
	Rules  *Rules
	Health Healths
	Costs  Costs
}

// Table is the carriers, their state and the rules at one moment. It never changes, and is safe
// for concurrent use.
type Table struct {
	Basis
	carriers []Carrier // by priority, then name
	byName   map[string]*Carrier
	turn     atomic.Uint64

	mu    sync.RWMutex
	plans map[planKey][]option
}

// NewTable has no rules, measurements or costs.
func NewTable(all []Carrier) *Table { return Basis{}.Table(all) }

// Table keeps the slice.
func (b Basis) Table(all []Carrier) *Table {
	slices.SortFunc(all, func(a, b Carrier) int {
		return cmp.Or(cmp.Compare(a.Priority, b.Priority), cmp.Compare(a.Name, b.Name))
	})
	b.Rules = cmp.Or(b.Rules, defaultRules)
	t := &Table{Basis: b, carriers: all, byName: make(map[string]*Carrier, len(all)), plans: map[planKey][]option{}}
	t.turn.Store(rand.Uint64()) // under thin traffic, every message is its table's first
	for i := range all {
		t.byName[all[i].Name] = &all[i]
	}
	return t
}

// Profile is nil for a carrier that has none.
func (t *Table) Profile(name string) *carriers.Profile {
	if c := t.byName[name]; c != nil {
		return c.Profile
	}
	return nil
}

// Up reports whether messages can flow to the carrier now.
func (t *Table) Up(name string) bool { return t.byName[name] != nil && t.byName[name].Up }

// StandIns lists the carriers that are up and share a destination with the given one.
func (t *Table) StandIns(name string) (others []*carriers.Profile) {
	p := t.Profile(name)
	for _, c := range t.carriers {
		shares := p == nil || p.Covers("") || slices.ContainsFunc(p.Countries, c.Covers)
		if c.Up && c.Name != name && shares {
			others = append(others, c.Profile)
		}
	}
	return others
}

// RemovedFrom lists the countries in which a breaker has removed the carrier, in order.
func (t *Table) RemovedFrom(name string) (countries []string) {
	for route, h := range t.Health {
		if route.Carrier == name && h.Phase == Removed {
			countries = append(countries, route.Country)
		}
	}
	slices.Sort(countries)
	return countries
}
