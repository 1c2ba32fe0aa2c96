package routing

import (
	"fmt"
	"time"
)

// A share is bad when it is worse than usual by both a margin and more than chance explains. It
// is good within half the margin; the gap keeps a borderline route from going in and out.
const (
	beyondChance = 4 // standard errors

	errorMargin    = 0.25
	overdueMargin  = 0.40
	deliveryMargin = 0.25

	// mostUsualErrors keeps a route that has refused everything from the start from passing as usual.
	mostUsualErrors = 0.25
	// Answers are slow when their mean is above both of these.
	slowResponse = 2 * time.Second
	slowFactor   = 5
)

type grade int

const (
	unjudged grade = iota
	good
	unsure
	bad
)

// verdict is what one sample says of a route.
type verdict struct {
	grade   grade
	why     string // of a bad one
	overdue bool   // it is bad for want of receipts
}

func (v verdict) or(o verdict) verdict {
	if o.grade > v.grade {
		return o
	}
	return v
}

// compare grades a share of mishaps.
func compare(mishaps string, now, usual ratio, margin float64) verdict {
	switch rise := now.share() - usual.share(); {
	case now.of == 0 || usual.of == 0 || rise <= margin/2:
		return verdict{grade: good}
	case rise < margin || now.of < fewestOnTrial || now.deviations(usual) < beyondChance:
		return verdict{grade: unsure}
	}
	return verdict{grade: bad, why: fmt.Sprintf("%.0f%% %s, usually %.0f%%", 100*now.share(), mishaps, 100*usual.share())}
}

func judgeSubmits(now, usual *SubmitCounts) verdict {
	usualErrors := usual.errors()
	if usualErrors.of == 0 || usualErrors.share() > mostUsualErrors {
		usualErrors = ratio{mostUsualErrors * now.Submits, now.Submits}
	}
	v := compare("of submits failed", now.errors(), usualErrors, errorMargin)
	if took, usually := now.ResponseTime(), usual.ResponseTime(); usual.Answers > 0 && took > max(slowResponse, slowFactor*usually) {
		v = v.or(verdict{grade: bad, why: fmt.Sprintf("answers took %s, usually %s", took.Round(time.Millisecond), usually.Round(time.Millisecond))})
	}
	return v
}

func judgeReceipts(now, usual *ReceiptCounts) verdict {
	v := compare("of receipts overdue", now.receipted().rest(), usual.receipted().rest(), overdueMargin)
	v.overdue = v.grade == bad
	return v.or(compare("undelivered", now.delivered().rest(), usual.delivered().rest(), deliveryMargin)).
		or(compare("reported as failed", now.bounced(), usual.bounced(), deliveryMargin))
}
