package campaign

import (
	"testing"
	"time"
)

func TestScheduleFollowsItsZone(t *testing.T) {
	for _, c := range []struct{ cron, zone, now, want string }{
		{"0 9 * * MON", "Asia/Jakarta", "2027-03-01T02:00:00Z", "2027-03-08T02:00:00Z"},
		{"0 9 * * *", "Europe/Berlin", "2027-03-27T08:30:00Z", "2027-03-28T07:00:00Z"},  // summer time begins
		{"30 2 * * *", "Europe/Berlin", "2027-10-31T00:31:00Z", "2027-11-01T01:30:00Z"}, // 02:30 comes twice
	} {
		now, _ := time.Parse(time.RFC3339, c.now)
		next, err := (&Plan{Cron: c.cron, Zone: c.zone}).nextRun(now)
		if got := next.UTC().Format(time.RFC3339); err != nil || got != c.want {
			t.Errorf("%+v gave %s, %v", c, got, err)
		}
	}
}

func TestLeadFollowsTheCarriers(t *testing.T) {
	for _, perSecond := range []int{5, 100, 1000} {
		c, now := &Campaign{}, time.Now()
		for range 100 {
			now = now.Add(Interval)
			c.progress.noteTaken(perSecond/int(time.Second/Interval), now)
		}
		if lead := c.room(now) - shortestLead; lead < 2*perSecond-1 || lead > 3*perSecond {
			t.Errorf("at %d a second it keeps %d more waiting", perSecond, lead)
		}
		if lead := c.room(now.Add(time.Minute)); lead != shortestLead {
			t.Errorf("with stalled carriers it keeps %d waiting", lead)
		}
	}
}

func TestLostTimeIsNoBurst(t *testing.T) {
	now := time.Now()
	c := &Campaign{State: Scheduled, Plan: Plan{Rate: 10}}
	c.beginIfDue(now)
	if room := c.room(now.Add(time.Hour)); room != 5 {
		t.Errorf("after an hour's pause there is room for %d", room)
	}
}
