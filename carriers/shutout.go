package carriers

import (
	"slices"
	"time"
)

const (
	// shutoutTime is how long a carrier may throttle everything, and then the pause between two tries of it.
	shutoutTime = 5 * time.Second
	// shutoutRecipients is how many it must have refused, since one's own queue may be full.
	shutoutRecipients = 3
)

// shutout is the throttling answers since the carrier last gave any other. It tells a carrier that
// takes nothing, whose traffic should go elsewhere, from one that is only slow.
type shutout struct {
	since      time.Time
	recipients []string
}

// add reports whether the carrier takes nothing.
func (s *shutout) add(now time.Time, refusal *submit) bool {
	if s.recipients == nil {
		s.since = now
	}
	if to := refusal.claim.Content.To; len(s.recipients) < shutoutRecipients && !slices.Contains(s.recipients, to) {
		s.recipients = append(s.recipients, to)
	}
	return len(s.recipients) == shutoutRecipients && refusal.at.Sub(s.since) >= shutoutTime
}
