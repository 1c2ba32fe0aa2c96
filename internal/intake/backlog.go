package intake

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gatewayd/internal/db"
	"gatewayd/internal/lifecycle"
	"gatewayd/internal/message"
)

// otpQueues is the segments of otp that wait for each carrier. An otp that would expire behind
// them goes to another carrier or is refused at once, while its user can still do something else.
type otpQueues struct {
	life     *lifecycle.Lifecycle
	segments map[string]int
}

func (s *Service) otpQueues(ctx context.Context, tx *db.Tx, requests []*request) (otpQueues, error) {
	q := otpQueues{s.life, map[string]int{}}
	if !slices.ContainsFunc(requests, func(r *request) bool { return q.rate(&r.draft) > 0 }) {
		return q, nil
	}
	backlogs, err := lifecycle.Backlogs(ctx, tx)
	for _, b := range backlogs {
		if b.Class == message.OTP {
			q.segments[b.Carrier] = b.Segments
		}
	}
	return q, err
}

// rate is the limit of an otp's carrier, or 0.
func (q otpQueues) rate(m *message.Message) int {
	if p := q.life.Routes.Load().Profile(m.Carrier); p != nil && m.Class == message.OTP {
		return int(p.Rate)
	}
	return 0
}

func (q otpQueues) wait(m *message.Message) time.Duration {
	if rate := q.rate(m); rate > 0 {
		return time.Duration(q.segments[m.Carrier]) * time.Second / time.Duration(rate)
	}
	return 0
}

func (q otpQueues) check(m *message.Message, now time.Time) *rejection {
	first, wait, left := m.Carrier, q.wait(m), m.ExpiresAt.Sub(now)
	for m.NotBefore.Before(now) && q.wait(m) >= left {
		m.RefusedBy += " " + m.Carrier
		route, up, err := q.life.Route(m, now)
		if err != nil || !up {
			return &rejection{message.BacklogFull, fmt.Sprintf("the otp that wait for %s need %s to send, and this one is valid for %s",
				first, wait.Round(time.Second), left.Round(time.Second))}
		}
		m.Route = route
		m.Why = first + " had too long a backlog"
	}
	m.RefusedBy = ""
	return nil
}

func (q otpQueues) add(m *message.Message) {
	if m.Class == message.OTP && m.State == message.Queued {
		q.segments[m.Carrier] += m.Segments
	}
}
