package intake

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"gatewayd/internal/account"
	"gatewayd/internal/db"
	"gatewayd/internal/deadletter"
	"gatewayd/internal/message"
)

// What Rehearse finds that an operator can overrule.
var (
	ErrNotVerified = errors.New("its publisher is not the account's RabbitMQ user")
	ErrExpired     = errors.New("its validity has passed")
)

// Rehearse runs the checks that need no database, and returns the account of the first message
// that passes them. If none does, the error says why.
func (r Stored) Rehearse(accounts *account.Directory, class message.Class, now time.Time) (*account.Account, error) {
	_, messages, bad := new(reader).read(r.Body)
	if bad != nil {
		return nil, errors.New(bad.detail)
	}
	source := r.parcel(class.String())
	var first error
	for i := range messages {
		a := arrival{source: &source}
		a.draft.Class = class
		err := a.rehearse(accounts, &messages[i], now)
		if err == nil {
			return a.account, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, first
}

func (a *arrival) rehearse(accounts *account.Directory, f *fields, now time.Time) error {
	if bad := a.identify(accounts, f); bad != nil && bad.reason == deadletter.NotVerified {
		return ErrNotVerified
	} else if bad != nil {
		return errors.New(bad.detail)
	}
	if rejected := cmp.Or(f.validate(&a.draft, a.account, a.source.Timestamp), measure(&a.draft, a.account)); rejected != nil {
		return errors.New(rejected.detail)
	}
	if !now.Before(a.draft.ExpiresAt) {
		return ErrExpired
	}
	return nil
}

// RequestFor writes a request for a message like m. With a zero expiresAt it has the usual validity.
func RequestFor(a *account.Account, m *message.Message, expiresAt time.Time) ([]byte, error) {
	_, requestID := deadletter.Replays(m.RequestID)
	return json.Marshal(struct {
		Account   string         `json:"account"`
		RequestID string         `json:"request_id"`
		To        string         `json:"to"`
		From      string         `json:"from"`
		Text      string         `json:"text,omitzero"`
		ExpiresAt time.Time      `json:"expires_at,omitzero"`
		Metadata  jsontext.Value `json:"metadata,omitzero"`
		message.Extras
	}{a.Name, cmp.Or(requestID, m.RequestID), "+" + m.To, m.From, m.Text, expiresAt, append(jsontext.Value(nil), m.Metadata...), m.Extras})
}

// linkReplay notes on a dead letter which message its replay came to.
func linkReplay(ctx context.Context, tx *db.Tx, a *arrival) error {
	id, err := Find(ctx, tx, a.account.ID, a.draft.RequestID)
	if err != nil {
		return err
	}
	return deadletter.Link(ctx, tx, a.source.Letter, id)
}
