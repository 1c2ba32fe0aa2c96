// Package routing chooses a message's carrier.
package routing

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"gatewayd/carriers"
	"gatewayd/internal/message"
)

// Table is the carriers and their state at one moment. It never changes.
type Table struct {
	carriers []Carrier // by priority, then name
	byName   map[string]*Carrier
	turn     atomic.Uint64
}

// Carrier is one candidate.
type Carrier struct {
	*carriers.Profile
	Up bool // some node can send to it
}

// NewTable keeps the slice.
func NewTable(all []Carrier) *Table {
	slices.SortFunc(all, func(a, b Carrier) int {
		return cmp.Or(cmp.Compare(a.Priority, b.Priority), cmp.Compare(a.Name, b.Name))
	})
	t := &Table{carriers: all, byName: make(map[string]*Carrier, len(all))}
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

// StandIns names the carriers that are up and share a destination with the given one.
func (t *Table) StandIns(name string) (names []string) {
	p := t.Profile(name)
	for _, c := range t.carriers {
		shares := p == nil || p.Covers("") || slices.ContainsFunc(p.Countries, c.Covers)
		if c.Up && c.Name != name && shares {
			names = append(names, c.Name)
		}
	}
	return names
}

// Choice is a carrier and the reason for it.
type Choice struct {
	Carrier
	Why string
}

// Choose picks among the carriers that can carry the message and have not refused it: one that
// is up before one that is down, then the lowest priority. Equals take turns.
func (t *Table) Choose(m *message.Message) (Choice, error) {
	best := make([]*Carrier, 0, 8)
	var unable error
	passedOver := ""
	for i := range t.carriers {
		c := &t.carriers[i]
		if len(best) > 0 && best[0].Up && c.Priority > best[0].Priority {
			break
		}
		if !c.Covers(m.Country) || (m.RefusedBy != "" && slices.Contains(strings.Fields(m.RefusedBy), c.Name)) {
			continue
		}
		if err := c.CanCarry(&m.Content); err != nil {
			unable = errors.Join(unable, fmt.Errorf("%s: %w", c.Name, err))
			continue
		}
		switch {
		case len(best) == 0 || (c.Up == best[0].Up && c.Priority == best[0].Priority):
			best = append(best, c)
		case c.Up:
			passedOver, best = best[0].Name, append(best[:0], c)
		}
	}
	if len(best) == 0 {
		return Choice{}, cmp.Or(unable, fmt.Errorf("no carrier covers %s", cmp.Or(m.Country, "this number")))
	}
	choice := Choice{*best[t.turn.Add(1)%uint64(len(best))], "best priority"}
	switch {
	case !choice.Up:
		choice.Why = "best priority; no carrier was up"
	case passedOver != "":
		choice.Why = passedOver + " was down"
	}
	return choice, nil
}
