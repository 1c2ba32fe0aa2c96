package routing

import (
	"math"
	"time"
)

// SlotTime is the grain of measurement.
const SlotTime = 5 * time.Second

// Route is one carrier to one country: the unit that is measured, and that a breaker guards.
type Route struct {
	Carrier string `json:"carrier"`
	Country string `json:"country"`
}

// Slot is what a route showed in one SlotTime. A receipt counts in the slot in which its message
// was accepted, so a slot fills for as long as its receipts take.
type Slot struct {
	Start time.Time `json:"slot"`
	Counts
}

// Counts are fractions only where older ones have been given less weight.
type Counts struct {
	SubmitCounts
	ReceiptCounts
}

// SubmitCounts are about submits, one for each part.
type SubmitCounts struct {
	Submits         float64 `json:"submits"`
	Errors          float64 `json:"errors"` // refused or never answered
	Answers         float64 `json:"answers"`
	ResponseSeconds float64 `json:"response_seconds"` // of all Answers together
}

// ReceiptCounts are about messages of which the carrier accepted every part.
type ReceiptCounts struct {
	Awaited   float64 `json:"awaited"`   // the carrier is to report their delivery
	Receipted float64 `json:"receipted"` // of those, with a final receipt
	Delivered float64 `json:"delivered"` // of those, by what it said
	Failed    float64 `json:"failed"`

	Unreported float64 `json:"unreported"` // the carrier reports at most their failure
	Bounced    float64 `json:"bounced"`    // of those, reported as failed

	Latencies Latencies `json:"latencies"` // of Delivered
}

// Add adds o to c.
func (c *Counts) Add(o *Counts) {
	c.SubmitCounts.blend(1, &o.SubmitCounts)
	c.ReceiptCounts.blend(1, &o.ReceiptCounts)
}

// blend keeps that share of c, and adds o.
func (c *SubmitCounts) blend(keep float64, o *SubmitCounts) {
	c.Submits = keep*c.Submits + o.Submits
	c.Errors = keep*c.Errors + o.Errors
	c.Answers = keep*c.Answers + o.Answers
	c.ResponseSeconds = keep*c.ResponseSeconds + o.ResponseSeconds
}

func (c *ReceiptCounts) blend(keep float64, o *ReceiptCounts) {
	c.Awaited = keep*c.Awaited + o.Awaited
	c.Receipted = keep*c.Receipted + o.Receipted
	c.Delivered = keep*c.Delivered + o.Delivered
	c.Failed = keep*c.Failed + o.Failed
	c.Unreported = keep*c.Unreported + o.Unreported
	c.Bounced = keep*c.Bounced + o.Bounced
	for i, n := range &o.Latencies {
		c.Latencies[i] = keep*c.Latencies[i] + n
	}
}

// ResponseTime is the mean, or 0 if nothing was answered.
func (c *SubmitCounts) ResponseTime() time.Duration {
	if c.Answers == 0 {
		return 0
	}
	return time.Duration(c.ResponseSeconds / c.Answers * float64(time.Second))
}

func (c *SubmitCounts) errors() ratio     { return ratio{c.Errors, c.Submits} }
func (c *ReceiptCounts) receipted() ratio { return ratio{c.Receipted, c.Awaited} }
func (c *ReceiptCounts) delivered() ratio { return ratio{c.Delivered, c.Delivered + c.Failed} }
func (c *ReceiptCounts) bounced() ratio   { return ratio{c.Bounced, c.Unreported} }

// ratio is so many of so many.
type ratio struct{ some, of float64 }

// share is 0 of nothing.
func (r ratio) share() float64 {
	if r.of <= 0 {
		return 0
	}
	return min(1, r.some/r.of)
}

func (r ratio) rest() ratio { return ratio{max(0, r.of-r.some), r.of} }

// deviations is how many standard errors r lies above usual, were both drawn from one source.
func (r ratio) deviations(usual ratio) float64 {
	pooled := ratio{r.some + usual.some, r.of + usual.of}.share()
	return (r.share() - usual.share()) / math.Sqrt(pooled*(1-pooled)*(1/r.of+1/usual.of))
}

// Latencies is a histogram. The first bucket ends at firstLatency, and each other at twice the
// one before it.
type Latencies [16]float64

const firstLatency = 125 * time.Millisecond

// Count adds one latency.
func (l *Latencies) Count(d time.Duration) {
	i := 0
	for i < len(l)-1 && d > firstLatency<<i {
		i++
	}
	l[i]++
}

// Quantile is an estimate within its bucket, or 0 if nothing was counted.
func (l *Latencies) Quantile(q float64) time.Duration {
	var wanted float64
	for _, n := range l {
		wanted += q * n
	}
	var from time.Duration
	for i, n := range l {
		to := firstLatency << i
		if n > 0 && wanted <= n {
			return from + time.Duration(wanted/n*float64(to-from))
		}
		from, wanted = to, wanted-n
	}
	return 0
}
