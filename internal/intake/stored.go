package intake

import (
	"bytes"
	"context"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"gatewayd/internal/due"
	"gatewayd/internal/message"
	"gatewayd/queue"
)

// storedKind is requests that wait in the database instead of the broker, one Stored a line.
// Its key is the class and the account.
const storedKind due.Kind = "request"

// Stored is a request that a daemon will take in as if it had been published.
type Stored struct {
	At        time.Time `json:"at"` // validity counts from here
	Body      []byte    `json:"body"`
	Publisher string    `json:"publisher,omitzero"`
	Origin
}

// Origin is what the gateway itself knows of a request. No publisher can set it.
type Origin struct {
	// VouchedFor is an account that the request may use whoever published it.
	VouchedFor string     `json:"vouched_for,omitzero"`
	Letter     int64      `json:"letter,omitzero"`    // the dead letter that it replays
	ReplayOf   message.ID `json:"replay_of,omitzero"` // that letter's message
}

// Enqueue plans a request that a daemon will take in as if the account had published it at that time.
func Enqueue(plan *due.Plan, accountName string, class message.Class, body []byte, at time.Time) error {
	return Stored{At: at, Body: body, Origin: Origin{VouchedFor: accountName}}.Plan(plan, accountName, class)
}

// Plan puts the request in line behind the account's other stored requests of the class.
func (r Stored) Plan(plan *due.Plan, accountName string, class message.Class) error {
	line, err := json.Marshal(r)
	if err != nil {
		return err
	}
	row := plan.Row(storedKind, class.String()+"."+accountName, time.Time{})
	row.Payload = append(append(row.Payload, line...), '\n')
	return nil
}

func (r Stored) parcel(class string) parcel {
	return parcel{
		Delivery: queue.Delivery{Body: r.Body, RoutingKey: class, UserID: r.Publisher, Timestamp: r.At},
		Origin:   r.Origin, stored: true,
	}
}

// takeStored fails while the account is paused, which makes its lane look again every few seconds.
// A pause holds a request for no longer than its class's usual validity. Then it is taken in all the
// same, as a rule to expire, so that neither the line nor an otp's text stays for ever.
func (s *Service) takeStored(ctx context.Context, key string, payload []byte) error {
	className, accountName, _ := strings.Cut(key, ".")
	class, err := message.ParseClass(className)
	if err != nil {
		return err
	}
	paused, held := s.Jams.Full(accountName), &due.Unfinished{Cause: ErrPaused}
	var batch []parcel
	for line := range bytes.Lines(payload) {
		var stored Stored
		if err := json.Unmarshal(line, &stored); err != nil {
			return err
		}
		if paused && time.Since(stored.At) < class.DefaultValidity() {
			held.Items, held.Payload = held.Items+1, append(held.Payload, line...)
		} else {
			batch = append(batch, stored.parcel(className))
		}
	}
	if err := s.take(ctx, &reader{}, batch); err != nil || held.Items == 0 {
		return err
	}
	return held
}
