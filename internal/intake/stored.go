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
func (s *Service) takeStored(ctx context.Context, key string, payload []byte) error {
	class, accountName, _ := strings.Cut(key, ".")
	if s.Jams.Full(accountName) {
		return ErrPaused
	}
	var batch []parcel
	for line := range bytes.Lines(payload) {
		var stored Stored
		if err := json.Unmarshal(line, &stored); err != nil {
			return err
		}
		batch = append(batch, stored.parcel(class))
	}
	return s.take(ctx, &reader{}, batch)
}
