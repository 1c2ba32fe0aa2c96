package daemon

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// readingLife is how long a reading is served when no newer one can be had. Kept for longer, a node
// that is cut off would go on contradicting the others.
const readingLife = time.Minute

// errNotNow skips a reading because of an outage that is logged elsewhere.
var errNotNow = errors.New("the server is away")

// poll asks a server in the background for what scrapes will need.
type poll struct {
	source   string
	interval time.Duration
	read     func(context.Context) error
	lastRead func() time.Time
}

// polled calls read each interval, and has scrapes write its last whole result.
func polled[T any](
	m *metrics, source string, interval time.Duration,
	read func(context.Context) (T, error), write func(series, T), families ...family,
) {
	type reading struct {
		value T
		at    time.Time
	}
	var last atomic.Pointer[reading]
	last.Store(&reading{at: time.Unix(0, 0)})
	m.polls = append(m.polls, poll{
		source: source, interval: interval, lastRead: func() time.Time { return last.Load().at },
		read: func(ctx context.Context) error {
			value, err := read(ctx)
			if err == nil {
				last.Store(&reading{value, time.Now()})
			} else if errors.Is(err, errNotNow) {
				return nil
			}
			return err
		},
	})
	m.collect(func(out series) {
		if r := last.Load(); time.Since(r.at) < readingLife {
			write(out, r.value)
		}
	}, families...)
}

func (m *metrics) watchPolls() {
	read := gauge("reading_timestamp_seconds", "When this node last read a source of metrics; 0 for never.", "source")
	m.collect(func(out series) {
		for _, p := range m.polls {
			out.add(read, float64(p.lastRead().Unix()), p.source)
		}
	}, read)
}

// start needs the daemon's services.
func (m *metrics) start(s *stage) {
	s.every("start new series at zero", time.Second, nil, m.meetNewcomers())
	for _, p := range m.polls {
		s.every("read the "+p.source+" metrics", p.interval, nil, p.read)
	}
}
