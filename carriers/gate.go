package carriers

import (
	"time"

	"gatewayd/internal/message"
)

// A gate stays shut to lower classes for this long after a higher class's last message is due back.
const gateGrace = 500 * time.Millisecond

// gate limits a part of a carrier's traffic: one sender, one country, or retries. What it cannot
// pass now does not wait, since it would hold up the rest: it is told when to come back.
type gate struct {
	share  share
	passed lastSecond
	usedAt time.Time
	booked [len(message.Classes)]time.Time // until when each class's surplus has been spread
}

// wait says how long a message of so many segments must wait to start.
func (g *gate) wait(now time.Time, class message.Class, segments int) time.Duration {
	wait := g.passed.wait(now, segments, g.share.at(now))
	for _, until := range g.booked[:class] {
		wait = max(wait, until.Add(gateGrace).Sub(now))
	}
	return wait
}

// book gives a message that must wait its own time to come back, from earliest to latest.
func (g *gate) book(class message.Class, segments int, earliest, latest time.Time) time.Time {
	at := earliest
	if g.booked[class].After(at) {
		at = g.booked[class]
	}
	if at.After(latest) {
		return latest
	}
	// A little slower than the limit, so that those who come back get through.
	g.booked[class] = at.Add(seconds(1.03 * float64(segments) / float64(max(1, g.share.granted))))
	return at
}

// forgetIfUnused drops the bookings of messages that are not coming back: they were cancelled,
// or went through another node or carrier.
func (g *gate) forgetIfUnused(now time.Time) {
	if now.Sub(g.usedAt) > 10*time.Second {
		g.usedAt, g.booked = now, [len(message.Classes)]time.Time{}
	}
}

func (g *gate) pass(now time.Time, segments int) {
	g.usedAt = now
	g.passed.add(now, segments)
}
