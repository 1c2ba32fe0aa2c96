package smpp

import "time"

// RelativeTime writes d as the 16 characters of a relative SMPP time, in whole seconds.
// It gives at least a second, since carriers read zero as their default, and at most 99 days,
// since they disagree on the length of a month.
func RelativeTime(d time.Duration) string {
	const day = 24 * time.Hour
	d = min(max(d, time.Second), 99*day)
	out := []byte("000000000000000R")
	for i, n := range [...]time.Duration{d / day, d / time.Hour % 24, d / time.Minute % 60, d / time.Second % 60} {
		out[4+2*i], out[5+2*i] = '0'+byte(n/10), '0'+byte(n%10)
	}
	return string(out)
}

// AbsoluteTime writes t as the 16 characters of an absolute SMPP time, in UTC and whole seconds.
func AbsoluteTime(t time.Time) string {
	out := t.UTC().AppendFormat(make([]byte, 0, 16), "060102150405")
	return string(append(out, "000+"...))
}
