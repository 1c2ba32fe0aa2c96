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

// storedKind is requests that wait in the database instead of the broker, one storedRequest a
// line. Its key is the class and the account.
const storedKind due.Kind = "request"

type storedRequest struct {
	At   time.Time `json:"at"`
	Body []byte    `json:"body"`
}

// Enqueue plans a request that a daemon will take in as if the account had published it at that time.
func Enqueue(plan *due.Plan, accountName string, class message.Class, body []byte, at time.Time) error {
	line, err := json.Marshal(storedRequest{at, body})
	if err != nil {
		return err
	}
	row := plan.Row(storedKind, class.String()+"."+accountName, time.Time{})
	row.Payload = append(append(row.Payload, line...), '\n')
	return nil
}

func (s *Service) takeStored(ctx context.Context, key string, payload []byte) error {
	class, _, _ := strings.Cut(key, ".")
	var batch []parcel
	for line := range bytes.Lines(payload) {
		var stored storedRequest
		if err := json.Unmarshal(line, &stored); err != nil {
			return err
		}
		batch = append(batch, parcel{queue.Delivery{Body: stored.Body, RoutingKey: class, Timestamp: stored.At}, true})
	}
	return s.take(ctx, &reader{}, batch)
}
