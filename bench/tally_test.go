package main

import "testing"

func TestARoundCountsOnlyIfEachMessageWentOnce(t *testing.T) {
	const earlier, a, b = "6281200000004", "6281200000005", "6281200000006"
	for name, c := range map[string]struct {
		submitted, delivered []string
		ok                   bool
	}{
		"clean":               {[]string{a, b}, []string{"+" + a, b}, true},
		"repeated statuses":   {[]string{a, b}, []string{a, a, earlier, b}, true},
		"a status missing":    {[]string{a, b}, []string{a, a}, false},
		"sent twice":          {[]string{a, b, a}, []string{a, b}, false},
		"invented delivery":   {[]string{a}, []string{a, b}, false},
		"an old one repeated": {[]string{a, b, earlier}, []string{a, b}, false},
	} {
		round := newTally(5, 2)
		for _, number := range c.submitted {
			round.submitted(number)
		}
		for _, number := range c.delivered {
			round.delivered(number)
		}
		if err := round.check(); (err == nil) != c.ok {
			t.Errorf("%s: check gave %v", name, err)
		}
	}
}
