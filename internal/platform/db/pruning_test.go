package db

import (
	"testing"
	"time"
)

func TestFirstDayInPlanKeepsEveryRowAndTakesFewValues(t *testing.T) {
	now := time.Date(2027, 3, 14, 0, 30, 0, 0, time.FixedZone("ahead of UTC", 7*3600))
	today, days := now.Truncate(Day), map[time.Time]bool{}
	for age := -2 * Day; age < 1000*Day; age += 5 * time.Hour {
		oldest := now.Add(-age)
		first := firstDayInPlan(oldest, now)
		if first.After(oldest) || today.Sub(first) > 2*max(0, today.Sub(oldest.Truncate(Day))) {
			t.Fatalf("a plan for rows from %s on starts at %s", oldest, first)
		}
		days[first] = true
	}
	if len(days) != 11 {
		t.Errorf("rows of up to 1,000 days need %d statements, want 11", len(days))
	}
}
