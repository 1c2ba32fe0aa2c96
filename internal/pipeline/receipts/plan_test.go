package receipts

import (
	"slices"
	"testing"
	"time"

	"gatewayd/internal/domain/message"
	"gatewayd/internal/platform/db"
	"gatewayd/internal/store/messages"
)

const copies = 3000

// addCopies copies one row of each table many times, under other keys.
const addCopies = `
	INSERT INTO messages SELECT c.* FROM (SELECT * FROM messages LIMIT 1) m, generate_series(1, 3000) i,
		jsonb_populate_record(m::messages, jsonb_build_object('id', m.id + 100000 + i, 'recipient', i, 'price', 0, 'charged', 0)) c;
	INSERT INTO attempts SELECT c.* FROM (SELECT * FROM attempts LIMIT 1) a, generate_series(1, 3000) i,
		jsonb_populate_record(a::attempts, jsonb_build_object('message_id', i, 'match_key', i)) c;
	INSERT INTO receipts SELECT c.* FROM (SELECT * FROM receipts LIMIT 1) r, generate_series(1, 3000) i,
		jsonb_populate_record(r::receipts, jsonb_build_object('id', r.id + 100000 + i, 'message_id', i, 'result', 'unmatched')) c`

// A connection keeps a plan that it made when a partition was new and empty.
func TestPlansStayIndexLookupsAsTablesGrow(t *testing.T) {
	for name, c := range map[string]struct{ whenEmpty, whenLarge string }{
		"never analysed":       {"SELECT", "SELECT"},
		"analysed while empty": {"ANALYZE", "SELECT"},
		"analysed when large":  {"SELECT", "ANALYZE messages, attempts, receipts"},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t)
			n.exec(c.whenEmpty)
			first, second := n.claimed(ann, 1), n.claimed(bob, 1)
			n.must(n.core.DB.Tx(n.ctx, func(tx *db.Tx) error {
				n.rowsReadToDeliver(tx, first, "1001")
				_, err := tx.ExecContext(n.ctx, addCopies+";"+c.whenLarge)
				n.must(err)
				if rows := n.rowsReadToDeliver(tx, second, "1002"); rows == 0 || rows > copies/10 {
					t.Errorf("one message took %d rows to be read, in tables of %d", rows, copies)
				}
				return nil
			}))
		})
	}
}

// Each partition in a statement's plan is locked and opened every time that the statement runs.
func TestSendingAndReceiptsLeaveOldPartitionsAlone(t *testing.T) {
	n := newNode(t, "receipts: {id_format: exact}")
	now := time.Now()
	old := now.Add(-200 * db.Day)
	n.must(n.admin.MakePartitions(n.ctx, old))
	id := n.claimed(ann, 1)
	n.must(n.core.DB.Tx(n.ctx, func(tx *db.Tx) error {
		n.must(n.storeIn(tx, []Entry{n.response(id, 1, message.Accepted, "1001")}))
		n.must(n.storeIn(tx, []Entry{n.receipt("1001", ann, "DELIVRD")}))
		n.must(update(n.ctx, tx, "acme", []receipt{{Stored: Stored{ID: id}}}))
		_, err := selectUnresolved(n.ctx, tx, "acme", []message.ID{id}, forUpdate)
		n.must(err)
		_, err = unresolvedAfter(n.ctx, tx, "acme", id, 1)
		n.must(err)
		_, err = messages.Attempts(n.ctx, tx, id)
		n.must(err)
		_, err = messages.LatestAccepted(n.ctx, tx, "acme", []messages.NumberLookup{{Key: 1, SentBy: now}}, now, 1)
		n.must(err)
		_, err = messages.AwaitingAt(n.ctx, tx, "acme", []string{ann}, message.Unreceipted, now)
		n.must(err)
		_, err = messages.UnconfirmedOTP(n.ctx, tx, []messages.Recipient{{Account: n.account, Phone: ann}}, now)
		n.must(err)

		locked, err := db.Column[string](n.ctx, tx,
			`SELECT relation::regclass::text FROM pg_locks WHERE pid = pg_backend_pid() AND relation IS NOT NULL`)
		n.must(err)
		for _, table := range db.PartitionedTables {
			if !slices.Contains(locked, table.Partition(now)) || slices.Contains(locked, table.Partition(old)) {
				t.Errorf("want a lock on %s, and none on %s", table.Partition(now), table.Partition(old))
			}
		}
		return nil
	}))
	n.expect(id, message.Delivered, "", price)
}

func TestMatchByNumberSearchesAnOldDayOnlyIfOneOfItsMessagesWasSentLately(t *testing.T) {
	n := newNode(t, "receipts: {match_by_number: true}")
	takenIn := time.Now().Add(-200 * db.Day)
	n.must(n.admin.MakePartitions(n.ctx, takenIn))
	id := n.queueAs(message.FirstID(takenIn), ann, 1)
	n.claim(id)
	n.storeAll(n.response(id, 1, message.Accepted, "1001"))

	n.must(n.core.DB.Tx(n.ctx, func(tx *db.Tx) error {
		searchesOfNextDay := func() (searches int) {
			n.must(tx.GetContext(n.ctx, &searches, `SELECT sum(pg_stat_get_xact_numscans(indexrelid)) FROM pg_index WHERE indrelid = $1::text::regclass`,
				db.PartitionedTables[0].Partition(takenIn.Add(db.Day))))
			return searches
		}
		before := searchesOfNextDay()
		found, err := messages.AwaitingAt(n.ctx, tx, "acme", []string{ann}, message.Unreceipted, time.Now())
		if searches := searchesOfNextDay() - before; len(found) != 1 || searches != 0 {
			t.Errorf("found %v, with %d searches of a day that has no such message", found, searches)
		}
		return err
	}))
	n.storeAll(n.receipt("", ann, "DELIVRD"))
	n.pass(time.Minute)
	n.expect(id, message.Delivered, "", price)
}

func (n *node) rowsRead(tx *db.Tx) (rows int) {
	n.must(tx.GetContext(n.ctx, &rows, `
		SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relnamespace = 'public'::regnamespace`))
	return rows
}

func (n *node) rowsReadToDeliver(tx *db.Tx, id message.ID, carrierID string) int {
	before := n.rowsRead(tx)
	early := n.receipt(carrierID, n.read(id).To, "DELIVRD")
	n.must(n.storeIn(tx, []Entry{n.response(id, 1, message.Accepted, carrierID)}))
	n.must(n.storeIn(tx, []Entry{early}))
	stored, err := Of(n.ctx, tx, id)
	if err != nil || len(stored) != 1 {
		n.Fatalf("the message has the receipts %v: %v", stored, err)
	}
	_, err = selectUnresolved(n.ctx, tx, "acme", []message.ID{stored[0].ID}, forUpdate)
	n.must(err)
	n.must(update(n.ctx, tx, "acme", []receipt{{Stored: stored[0]}}))
	_, err = messages.Attempts(n.ctx, tx, id)
	n.must(err)
	_, err = messages.AwaitingAt(n.ctx, tx, "acme", []string{ann, bob}, message.Unreceipted, time.Now())
	n.must(err)
	_, err = messages.ReadOpen(n.ctx, tx, []message.ID{id})
	n.must(err)
	return n.rowsRead(tx) - before
}
