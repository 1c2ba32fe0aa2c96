package intake

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"gatewayd/internal/run"
)

// lane lets the callers of one class share transactions: whoever comes during one joins the next.
// The zero value is ready, and runs a goroutine only while someone waits.
type lane struct {
	mu      sync.Mutex
	waiting []*call
	busy    bool

	expected int        // callers that the next transaction waits for
	joined   run.Signal // raised when they are there
}

// returnTime is how long a transaction waits for the callers of the one before. Those who send
// one request after another come straight back, and would otherwise go in ever smaller groups.
const (
	returnTime = 3 * time.Millisecond
	crowd      = 8 // fewer callers are not worth a wait
)

type call struct {
	ctx      context.Context
	requests []*request
	done     chan error
}

type committer func(context.Context, []*request) error

// share has the requests committed. After an error the lane may still be using them.
func (l *lane) share(ctx context.Context, requests []*request, commit committer) error {
	c := &call{ctx, requests, make(chan error, 1)}
	l.mu.Lock()
	l.waiting = append(l.waiting, c)
	if !l.busy {
		l.busy = true
		go l.drain(commit)
	}
	if len(l.waiting) == l.expected {
		l.joined.Raise()
	}
	l.mu.Unlock()
	select {
	case err := <-c.done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (l *lane) drain(commit committer) {
	for {
		calls, requests := l.next()
		if len(calls) == 0 {
			return
		}
		ctx, release := whileAnyWaits(calls)
		err := commit(ctx, requests)
		release()
		awaited := len(calls) >= crowd && len(requests) < batchLimit
		if awaited {
			l.expect(len(calls))
		}
		for _, c := range calls {
			c.done <- err
		}
		if awaited {
			select {
			case <-l.joined:
			case <-time.After(returnTime):
			}
		}
	}
}

// expect has joined raised once n more callers wait.
func (l *lane) expect(n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.expected, l.joined = len(l.waiting)+n, run.NewSignal()
}

// next takes a transaction's worth of the calls that still wait. With none, the lane falls idle.
func (l *lane) next() (calls []*call, requests []*request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.waiting) > 0 && len(requests) < batchLimit {
		c := l.waiting[0]
		l.waiting[0], l.waiting = nil, l.waiting[1:]
		if c.ctx.Err() == nil {
			calls, requests = append(calls, c), append(requests, c.requests...)
		}
	}
	l.busy = len(calls) > 0
	return calls, requests
}

// whileAnyWaits gives a context that ends when those of all the calls have.
func whileAnyWaits(calls []*call) (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var gone atomic.Int64
	stops := make([]func() bool, len(calls))
	for i, c := range calls {
		stops[i] = context.AfterFunc(c.ctx, func() {
			if gone.Add(1) == int64(len(calls)) {
				cancel()
			}
		})
	}
	return ctx, func() {
		for _, stop := range stops {
			stop()
		}
		cancel()
	}
}
