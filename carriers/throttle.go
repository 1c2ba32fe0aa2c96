package carriers

import (
	"cmp"
	"math"
	"time"
)

const (
	shortestHold = 20 * time.Millisecond
	longestHold  = time.Second

	// A rate that drew a refusal is resumed at this fraction.
	resumeFraction = 0.94
	// A refusal this soon after resuming says that the ceiling was too high.
	provenAfter = 1500 * time.Millisecond
	// After this many periods without a refusal the limit has moved, and periods last a second at most.
	outgrownAfter = 2
	// A learned ceiling is forgotten after this many.
	forgetAfter = 10
	// A window that drew refusals is tried again after this many acceptances for each.
	windowProbeAfter = 50
)

// throttle learns the limit that a carrier enforces but did not disclose.
//
// A refused submit that had more company in flight than any accepted one blames the window. Any
// other blames the rate and starts a streak, in which single submits try the carrier at growing
// intervals. The speed before the streak becomes the ceiling. The rate resumes just under it, stays
// near it for a period, and then grows ever faster. The period lengthens each time the same
// ceiling is met again, so a real limit is seldom tested and a stray refusal is soon forgotten.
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
	pace           float64 // what was allowed just before the refused submit
	accepted       int     // in the second before
}

// rate is what the carrier is believed to take at present.
func (t *throttle) rate(now time.Time) float64 {
	rate := t.belowCeiling(now)
	if t.streak != nil {
		rate = min(rate, 0.9*t.streak.pace)
	}
	switch filled := float64(t.tooDeep) / t.roundTrip.Seconds(); {
	case t.tooDeep == 0:
	case t.window > t.tooDeep:
		// One more in flight is tried at barely more speed, so that only the depth can be to blame.
		rate = min(rate, 1.05*filled)
	default:
		// A cut window is spread over its round trip, or a limit on bursts would pass for one on depth.
		rate = min(rate, 1.25*filled)
	}
	return rate
}

func (t *throttle) belowCeiling(at time.Time) float64 {
	periods := max(0, at.Sub(t.resumedAt).Seconds()/t.period.Seconds())
	if periods > outgrownAfter {
		periods = outgrownAfter + (periods-outgrownAfter)*max(1, t.period.Seconds())
	}
	if t.ceiling == 0 || periods >= forgetAfter {
		return math.Inf(1)
	}
	return t.ceiling * (resumeFraction + (1-resumeFraction)*periods*periods*periods)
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
		pace = cmp.Or(pace, math.Inf(1)) // a node that has lost its share has no pace
		pace = min(pace, t.belowCeiling(sentAt.Add(-seconds(1.5/pace))))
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
		if t.tooDeep > 0 && t.window > t.tooDeep { // the window was not to blame
			t.ceiling, t.period, t.resumedAt = t.rate(now)/resumeFraction, time.Second/2, now
			t.tooDeep, t.window = 0, fullWindow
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
		ceiling := t.limitMet(now, s)
		remembered := !math.IsInf(t.belowCeiling(s.since), 1) // stray refusals in steady traffic also look alike
		switch metAgain := remembered && ceiling > t.ceiling/1.5 && ceiling < 1.5*t.ceiling; {
		case !metAgain:
			t.period = time.Second
		case s.since.Sub(t.resumedAt) > t.period/2:
			// At a low rate each refusal is a larger part of the traffic.
			t.period = min(max(2*t.period, seconds(20/ceiling)), seconds(min(max(6, 80/ceiling), 60)))
		}
		t.ceiling = ceiling
	}
	t.resumedAt = now
}

// limitMet estimates the limit that began a streak. The pace is exact for a carrier that judges
// gaps, and the count of the last second for one that counts, so the pace is tried first.
func (t *throttle) limitMet(now time.Time, s *streak) float64 {
	span := min(now.Sub(t.busySince), paddedSecond).Seconds()
	counted, paced := float64(s.accepted)/span, 0.99*s.pace
	switch {
	case s.pace >= 2*float64(s.accepted+1)/span: // the traffic was not keeping that pace
		return counted
	case s.since.Sub(t.resumedAt) > provenAfter:
		return paced
	}
	// The last streak has lowered the count too.
	return min(paced, max(counted, 0.8*s.pace))
}
