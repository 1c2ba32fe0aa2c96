package events

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"gatewayd/internal/db"
	"gatewayd/internal/deadletter"
	"gatewayd/internal/due"
)

// TooManyWaiting is the reason of an event that made way for newer ones.
const TooManyWaiting = "too_many_waiting"

// shed makes dead letters of as many of a lane's oldest events as it has over its bound, and
// returns the other lines of the payload.
func shed(ctx context.Context, d *db.DB, work *due.Table, kind due.Kind, key string, payload []byte) (rest []byte, err error) {
	surplus := work.Surplus(kind, key)
	if surplus <= 0 {
		return payload, nil
	}
	name, eventType, _ := strings.Cut(key, ".")
	detail := "the account's event queue is full, and too many newer events wait for it"
	if kind == WebhookKind {
		detail = "the webhook is slower than the account's traffic, and too many newer events wait for it"
	}
	var letters []deadletter.Letter
	count := 0
	for rest = payload; count < surplus && len(rest) > 0; count++ {
		var line []byte
		line, rest, _ = bytes.Cut(rest, []byte{'\n'})
		if eventType != TypeDeadLetter { // the letter that it tells of says the same
			letter := letterOf(name, line, kind, key)
			letter.Reason, letter.Detail = TooManyWaiting, detail
			letters = append(letters, letter)
		}
	}
	if err := bury(ctx, d, letters); err != nil {
		return payload, err
	}
	work.Grew(kind, key, -count)
	slog.DebugContext(ctx, "events made way for newer ones", "kind", kind, "key", key, "events", count)
	return rest, nil
}

// shedOldTexts makes dead letters without content of the inbound messages from before a time, and
// returns the other lines of the payload.
func shedOldTexts(ctx context.Context, d *db.DB, work *due.Table, key string, payload []byte, before time.Time) (rest []byte, err error) {
	name, eventType, _ := strings.Cut(key, ".")
	if eventType != TypeInbound {
		return payload, nil
	}
	var letters []deadletter.Letter
	for line := range bytes.Lines(payload) {
		var event struct {
			ID string    `json:"id"`
			At time.Time `json:"at"`
		}
		if json.Unmarshal(line, &event) != nil || !event.At.Before(before) {
			rest = append(rest, line...)
			continue
		}
		letters = append(letters, deadletter.Letter{
			Reason: deadletter.EventsUnread, Account: name, Erased: true, DueKind: Kind, DueKey: key,
			Detail: "inbound message " + event.ID + " waited for the account's full event queue for as long as texts are kept",
		})
	}
	if err := bury(ctx, d, letters); err != nil {
		return payload, err
	}
	work.Grew(Kind, key, -len(letters))
	return rest, nil
}

func bury(ctx context.Context, d *db.DB, letters []deadletter.Letter) error {
	if len(letters) == 0 {
		return nil
	}
	return d.Once(ctx, func(ctx context.Context, tx *db.Tx) error { return deadletter.Add(ctx, tx, letters) })
}

// letterOf starts the dead letter of an event, which a replay plans under that kind and key.
func letterOf(account string, line []byte, kind due.Kind, key string) deadletter.Letter {
	var event struct {
		RequestID string `json:"request_id"`
	}
	_ = json.Unmarshal(line, &event) // the outbox wrote it
	return deadletter.Letter{Account: account, RequestID: event.RequestID, Body: bytes.TrimSpace(line), DueKind: kind, DueKey: key}
}
