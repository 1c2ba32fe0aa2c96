package carriers

import (
	"math"
	"time"
)

const (
	shortestHold = 20 * time.Millisecond
	longestHold  = time.Second

	// A rate that drew a refusal is resumed at this fraction.
	resumeFraction = 0.94
	// A learned ceiling is forgotten after this many periods without a refusal.
	forgetAfter = 10
	// A window that drew refusals is tried again after this many acceptances for each.
	windowProbeAfter = 50
)

// throttle learns the limit that a carrier enforces but did not disclose.
//
// A refused submit that had more company in flight than any accepted one blames the window. Any
// other blames the rate and starts a streak, in which single submits try the carrier at growing
// intervals. What was accepted in the second before the streak becomes the ceiling. The rate
// resumes just under it, stays near it for a period, and then grows ever faster. The period
// lengthens each time the same ceiling is met again, so a real limit is seldom tested and a stray
// refusal is soon forgotten.
type throttle struct {
	accepted  lastSecond
	busySince time.Time // the first submit after a second without any
	deepest   int       // the most company that an accepted submit had of late
	deepestAt time.Time

	window    int // over all binds; 0 when it is not cut
	growIn    int // acceptances until it grows by one
	tooDeep   int // the company that was last blamed for a refusal
	cutAt     time.Time
	roundTrip time.Duration // of accepted submits

	streak    *streak
	ceiling   float64 // parts a second; 0 when none is known
	period    time.Duration
	resumedAt time.Time // when the last streak ended
}

type streak struct {
	since, nextTry time.Time
	pace           float64 // what was allowed when it began
	accepted       int     // in the second before
}

// rate is what the carrier is believed to take at present.
func (t *throttle) rate(now time.Time) float64 {
	rate := math.Inf(1)
	if t.tooDeep > 0 || t.window > 0 && t.ceiling == 0 {
		// A cut window is spread over its round trip, or a limit on bursts would pass for one on depth.
		rate = 1.25 * float64(t.window) / t.roundTrip.Seconds()
	}
	if periods := now.Sub(t.resumedAt).Seconds() / t.period.Seconds(); t.ceiling > 0 && periods < forgetAfter {
		rate = min(rate, t.ceiling*(resumeFraction+(1-resumeFraction)*periods*periods*periods))
	}
	return rate
}

// wait says how long the next submit is held back by a streak.
func (t *throttle) wait(now time.Time) time.Duration {
	if t.streak == nil {
		return 0
	}
	return max(0, t.streak.nextTry.Sub(now))
}

func (t *throttle) sent(now time.Time, afterIdle bool) {
	if afterIdle {
		t.busySince = now
	}
	if s := t.streak; s != nil {
		s.nextTry = now.Add(min(max(now.Sub(s.since), shortestHold), longestHold))
	}
}

// refused takes a throttling answer, which came at the given pace.
func (t *throttle) refused(now time.Time, refusal *submit, fullWindow int, pace float64) {
	sentAt, depth := refusal.at, refusal.depth
	if t.window == 0 {
		t.window = fullWindow
	}
	switch {
	case t.streak != nil:
		t.streak.accepted = max(t.streak.accepted, t.accepted.count(now))
	case sentAt.Before(t.resumedAt): // that streak is over
	case t.tooDeep > 0 && depth >= t.tooDeep:
		t.window = min(t.window, depth)
		if sentAt.After(t.cutAt) { // met again
			t.growIn = min(t.growIn+windowProbeAfter, windowProbeAfter*(t.window+1))
		}
	case depth > t.deepest:
		t.window = min(t.window, depth)
		t.tooDeep, t.cutAt, t.growIn = depth, now, 2*t.window
	default:
		t.tooDeep = 0
		t.streak = &streak{since: now, nextTry: now.Add(shortestHold), pace: pace, accepted: t.accepted.count(now)}
		t.window = max(1, t.window-max(1, t.window/10))
		t.growIn = t.window
	}
}

// taken takes any other answer. It reports whether a streak ended with nothing to learn from,
// because the carrier had been accepting nothing at all.
func (t *throttle) taken(now time.Time, accepted *submit, fullWindow int) (blind bool) {
	sentAt, depth := accepted.at, accepted.depth
	t.roundTrip = smoothed(t.roundTrip, now.Sub(sentAt))
	if depth >= t.deepest || now.Sub(t.deepestAt) > 2*time.Second {
		t.deepest, t.deepestAt = depth, now
	}
	if s := t.streak; s != nil {
		s.accepted = max(s.accepted, t.accepted.count(now))
		if sentAt.After(s.since) {
			blind = s.accepted == 0
			t.resume(now, s)
		}
	}
	t.accepted.add(now, accepted.claim.Parts[accepted.part].Segments)
	if t.growIn--; t.window > 0 && t.growIn <= 0 {
		if t.window > t.tooDeep {
			t.tooDeep = 0 // disproved
		}
		t.window += max(1, t.window/8)
		t.growIn = t.window + 2*t.tooDeep
		if t.window >= fullWindow {
			t.window, t.tooDeep = 0, 0
		}
	}
	return blind
}

func (t *throttle) resume(now time.Time, s *streak) {
	t.streak = nil
	if s.accepted > 0 {
		span := min(now.Sub(t.busySince), paddedSecond)
		ceiling := min(0.96*s.pace, float64(s.accepted)/span.Seconds())
		switch metAgain := ceiling > t.ceiling/1.5 && ceiling < 1.5*t.ceiling; {
		case !metAgain:
			t.period = time.Second
		case s.since.Sub(t.resumedAt) > t.period/2:
			// At a low rate each refusal is a larger part of the traffic.
			t.period = min(2*t.period, seconds(min(max(6, 80/ceiling), 40)))
		}
		t.ceiling = ceiling
	}
	t.resumedAt = now
}
