package main

import (
	"fmt"
	"strconv"
	"sync/atomic"
)

// firstNumber is an Indonesian mobile number. Each message of a run goes to the next one.
const firstNumber = 6281200000000

// tally follows the messages of one round by their numbers. It is safe for concurrent use.
type tally struct {
	first    int
	submits  []atomic.Int32 // as the carrier saw them
	finished []atomic.Bool  // as the client was told
	strays   atomic.Int64   // submits to numbers outside the round
	left     atomic.Int64
	complete chan struct{} // closed with the last final status
}

func newTally(alreadySent, messages int) *tally {
	t := &tally{
		first:    firstNumber + alreadySent,
		submits:  make([]atomic.Int32, messages),
		finished: make([]atomic.Bool, messages),
		complete: make(chan struct{}),
	}
	t.left.Store(int64(messages))
	return t
}

// numbers lists the round's destinations as international digits.
func (t *tally) numbers() []string {
	numbers := make([]string, len(t.submits))
	for i := range numbers {
		numbers[i] = strconv.Itoa(t.first + i)
	}
	return numbers
}

// index takes a number with or without its plus.
func (t *tally) index(number string) (int, bool) {
	n, err := strconv.Atoi(number)
	return n - t.first, err == nil && n >= t.first && n < t.first+len(t.submits)
}

func (t *tally) submitted(number string) {
	if i, ok := t.index(number); ok {
		t.submits[i].Add(1)
	} else {
		t.strays.Add(1)
	}
}

// delivered counts a number once, since a status may be repeated, even from an earlier round.
func (t *tally) delivered(number string) {
	if i, ok := t.index(number); ok && !t.finished[i].Swap(true) && t.left.Add(-1) == 0 {
		close(t.complete)
	}
}

// check fails unless every message reached the carrier exactly once and was reported delivered.
func (t *tally) check() error {
	never, repeated := 0, 0
	for i := range t.submits {
		switch t.submits[i].Load() {
		case 0:
			never++
		case 1:
		default:
			repeated++
		}
	}
	if strays, left := t.strays.Load(), t.left.Load(); never > 0 || repeated > 0 || strays > 0 || left > 0 {
		return fmt.Errorf("of %d messages, %d never reached the carrier, %d reached it more than once and %d have no final status; "+
			"it also got %d submits from outside the round", len(t.submits), never, repeated, left, strays)
	}
	return nil
}
