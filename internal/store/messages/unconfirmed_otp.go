package messages

import (
	"context"
	"database/sql"
	"time"

	"gatewayd/internal/domain/message"
	"gatewayd/internal/domain/phone"
	"gatewayd/internal/platform/db"
)

// TriesRemembered is the most carriers that UnconfirmedOTP lists for one recipient.
const TriesRemembered = 3

// Recipient is a phone that one account writes to.
type Recipient struct {
	Account int64
	Phone   string // its phone.Identity
}

// RecipientOf is the message's account and phone.
func RecipientOf(m *message.Message) Recipient { return Recipient{m.Account, phone.Identity(m.To)} }

// UnconfirmedOTP lists the carriers of each recipient's otp since a time, the latest first. A list ends before the first
// otp that has a receipt or a conversion, or that has failed.
func UnconfirmedOTP(ctx context.Context, r db.Runner, recipients []Recipient, since time.Time) (map[Recipient][]string, error) {
	var spelt []Recipient
	asked := make(map[Recipient]bool, len(recipients))
	for _, to := range recipients {
		if !asked[to] {
			asked[to] = true
			for _, digits := range phone.Spellings(to.Phone) {
				spelt = append(spelt, Recipient{to.Account, digits})
			}
		}
	}
	carriers, confirmed := map[Recipient][]string{}, map[Recipient]bool{}
	// Only a number's latest messages are read, so that a flood to one number cannot slow down intake.
	return carriers, r.Each(ctx, `
		SELECT m.account_id, m.recipient, m.carrier, m.state, m.reason, (SELECT true FROM conversions WHERE message_id = m.id) IS NOT NULL
		FROM (SELECT unnest($1::int8[]), unnest($2::text[])) AS asked(account_id, recipient), LATERAL (
			SELECT id, account_id, class, recipient, carrier, state, reason FROM messages
			WHERE recipient = asked.recipient AND id + 0 >= $3 AND id BETWEEN $3 AND $4 AND `+db.IDsFrom("id", message.FirstID(since))+`
			ORDER BY id + 0 DESC LIMIT 20) m
		WHERE m.account_id = asked.account_id AND m.class = 0 AND m.carrier <> '' AND m.state <> 'scheduled' ORDER BY m.id DESC`,
		func(rows *sql.Rows) error {
			var m message.Message
			var converted bool
			if err := rows.Scan(&m.Account, &m.To, &m.Carrier, &m.State, &m.Reason, &converted); err != nil {
				return err
			}
			to := RecipientOf(&m)
			if confirmed[to] = confirmed[to] || converted || !m.LacksReceipt(); !confirmed[to] && len(carriers[to]) < TriesRemembered {
				carriers[to] = append(carriers[to], m.Carrier)
			}
			return nil
		},
		db.Int8s(spelt, func(to Recipient) int64 { return to.Account }),
		db.Texts(spelt, func(to Recipient) string { return to.Phone }),
		int64(message.FirstID(since)), int64(message.FirstID(time.Now().Add(time.Minute))))
}
