package reconcile

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"github.com/lib/pq"
	"github.com/shopspring/decimal"

	"gatewayd/dlr"
	"gatewayd/internal/billing"
	"gatewayd/internal/db"
	"gatewayd/internal/message"
	"gatewayd/internal/money"
)

// Carrier is whose invoice it is, and how its profile reads a status.
type Carrier struct {
	Name  string
	Rules dlr.Rules
}

// sent is a message that was submitted to the carrier.
type sent struct {
	id message.ID
	billing.Destination
	at       time.Time
	unknown  bool
	parts    message.Parts
	accepted int // segments
	cost     decimal.NullDecimal
	currency string

	carrierIDs pq.StringArray
	idParts    pq.Int64Array // the part that each id belongs to
	billed     []billed
}

// eachSent streams the messages whose last submit to the carrier was between two times.
func eachSent(ctx context.Context, d *db.DB, carrier string, from, until time.Time, use func(*sent)) error {
	return d.EachInBulk(ctx, `
		SELECT m.id, recipient, country, network, claimed_at, state, parts, carrier_segments, cost, coalesce(r.currency, ''), ids, id_parts
		FROM messages m LEFT JOIN rates r ON r.id = cost_rate
		LEFT JOIN (
			SELECT message_id, array_agg(carrier_id) AS ids, array_agg(part) AS id_parts FROM attempts
			WHERE carrier = $1 AND outcome = 'accepted' AND sent_at >= $2::timestamptz - interval '3 days'
				AND sent_at < $3::timestamptz + interval '3 days' GROUP BY message_id) a ON a.message_id = m.id
		WHERE carrier = $1 AND claimed_at >= $2 AND claimed_at < $3 AND m.id < $4 ORDER BY m.id`,
		func(rows *sql.Rows) error {
			var s sent
			var p message.Progress
			var cost money.Amount
			err := rows.Scan(&s.id, &s.Digits, &s.Country, &s.Network, &s.at, &p.State, &p.Parts, &p.CarrierSegments,
				&cost, &s.currency, &s.carrierIDs, &s.idParts)
			if err != nil {
				return err
			}
			s.unknown, s.parts, s.accepted = p.State == message.Unknown, p.Parts, p.AcceptedSegments()
			s.cost = decimal.NullDecimal{Decimal: decimal.New(int64(cost.Times(s.accepted)), -money.Decimals), Valid: s.currency != ""}
			use(&s)
			return nil
		}, carrier, from, until, int64(message.FirstID(until.Add(clockSlack))))
}

func (s *sent) addTo(sides ...*Side) {
	for _, side := range sides {
		if s.accepted > 0 {
			side.add(s.accepted, s.cost, s.currency)
		}
	}
}

// addRecord takes a record that names no currency to be in that of our costs.
func (r *Result) addRecord(rec *billing.Record, segments int, sides ...*Side) {
	currency := rec.Currency
	if currency == "" && len(r.Ours.Amounts) == 1 {
		for currency = range r.Ours.Amounts {
			break
		}
	}
	for _, side := range append(sides, &r.Theirs) {
		side.add(segments, rec.Amount, cmp.Or(currency, "unnamed"))
	}
}
