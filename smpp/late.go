package smpp

// lateLimit is how many timed-out requests are remembered, beyond one window.
const lateLimit = 1024

// timeout is a request that left the window unanswered.
type timeout struct {
	request
	sequence uint32
	told     bool // done has been told of the timeout
	answer   *PDU // came before that
}

// lateAnswers remembers the latest timeouts, in case their answers still come.
type lateAnswers struct {
	waiting map[uint32]*timeout
	order   []uint32 // oldest first
}

func (l *lateAnswers) await(t timeout, window int) {
	if l.waiting == nil {
		l.waiting = map[uint32]*timeout{}
	}
	if len(l.order) >= lateLimit+window {
		delete(l.waiting, l.order[0])
		l.order = l.order[1:]
	}
	l.waiting[t.sequence] = &t
	l.order = append(l.order, t.sequence)
}

// match returns the callback that is owed resp. An answer that races its own timeout is kept
// for reported to return, so the callback hears of the two in order and the reader need not wait.
func (l *lateAnswers) match(resp PDU) func(PDU, error) {
	t := l.waiting[resp.Sequence]
	switch {
	case t == nil || !t.answeredBy(resp.Command) || t.answer != nil:
		return nil
	case !t.told:
		answer := resp
		t.answer = &answer
		return nil
	}
	delete(l.waiting, resp.Sequence)
	return t.done
}

// reported notes that a timeout has been told, and returns any answer that came meanwhile.
func (l *lateAnswers) reported(sequence uint32) *PDU {
	t := l.waiting[sequence]
	if t == nil {
		return nil
	}
	t.told = true
	if t.answer != nil {
		delete(l.waiting, sequence)
	}
	return t.answer
}
