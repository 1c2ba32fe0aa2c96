package policy

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"gatewayd/internal/db"
	"gatewayd/internal/message"
)

// ListKind says what a list of numbers governs.
type ListKind string

// The kinds of list.
const (
	OptOuts ListKind = "optout" // marketing
	Blocks  ListKind = "block"  // every class
)

// List is one account's list of a kind, or Everyone's.
type List struct {
	Kind    ListKind
	Account int64
}

// Listing is one number on a list.
type Listing struct {
	Number  string    `json:"number"` // "+" and digits
	Source  string    `json:"source"` // reply, command or import
	AddedAt time.Time `json:"added_at"`
}

// Add lists numbers, given as international digits, all or none. It returns how many were new.
func (l List) Add(ctx context.Context, d *db.DB, source string, numbers []string) (added int, err error) {
	numbers = slices.Compact(slices.Sorted(slices.Values(numbers))) // the order of locking
	err = d.Tx(ctx, func(tx *db.Tx) error {
		for some := range slices.Chunk(numbers, 50_000) {
			count, err := db.Column[int](ctx, tx, `
				WITH added AS (
					INSERT INTO listed_numbers SELECT $1, $2, unnest($3::text[]), $4, now() ON CONFLICT DO NOTHING RETURNING 1)
				SELECT count(*) FROM added`, string(l.Kind), l.Account, db.Strings(some), source)
			if err != nil {
				return err
			}
			added += count[0]
		}
		return db.Bump(ctx, tx, Topic)
	})
	return added, err
}

// Remove takes numbers off the list, and returns how many were on it.
func (l List) Remove(ctx context.Context, r db.Runner, numbers []string) (int, error) {
	removed, err := db.Column[int](ctx, r, `
		DELETE FROM listed_numbers WHERE list = $1 AND account_id = $2 AND number = ANY($3::text[]) RETURNING 1`,
		string(l.Kind), l.Account, db.Strings(numbers))
	return len(removed), err
}

// Each streams the list in order of number.
func (l List) Each(ctx context.Context, r db.Runner, use func(Listing) error) error {
	return r.Each(ctx, `SELECT '+' || number, source, added_at FROM listed_numbers WHERE list = $1 AND account_id = $2 ORDER BY number`,
		func(rows *sql.Rows) error {
			var entry Listing
			if err := rows.Scan(&entry.Number, &entry.Source, &entry.AddedAt); err != nil {
				return err
			}
			return use(entry)
		}, string(l.Kind), l.Account)
}

func listsInUse(ctx context.Context, r db.Runner) (map[List]bool, error) {
	inUse := map[List]bool{}
	return inUse, r.Each(ctx, `
		SELECT kind, a.id FROM (SELECT id FROM accounts UNION ALL SELECT 0) a, unnest(ARRAY['optout', 'block']) kind,
			LATERAL (SELECT FROM listed_numbers WHERE list = kind AND account_id = a.id LIMIT 1) entry`,
		func(rows *sql.Rows) error {
			var l List
			err := rows.Scan(&l.Kind, &l.Account)
			inUse[l] = true
			return err
		})
}

// Listed returns, by their index, the messages whose number is on a list that governs them. Lists
// that only operators add to are not asked while they are empty. An account's opt-outs always are,
// for marketing, since a STOP may have come a moment ago. A nil message is passed over.
func (b *Book) Listed(ctx context.Context, r db.Runner, ms []*message.Message) (map[int]*Refusal, error) {
	type question struct {
		List
		index int
	}
	var asked []question
	for i, m := range ms {
		if m == nil || m.Class != message.Marketing && len(b.inUse) == 0 {
			continue
		}
		for _, l := range [...]List{{Blocks, Everyone}, {Blocks, m.Account}, {OptOuts, Everyone}, {OptOuts, m.Account}} {
			if governs := l.Kind == Blocks || m.Class == message.Marketing; governs && (b.inUse[l] || l == List{OptOuts, m.Account}) {
				asked = append(asked, question{l, i})
			}
		}
	}
	if len(asked) == 0 {
		return nil, nil
	}
	hits, err := db.Column[int](ctx, r, `
		SELECT asked.n - 1 FROM unnest($1::text[], $2::int8[], $3::text[]) WITH ORDINALITY AS asked(list, account, number, n),
			LATERAL (SELECT FROM listed_numbers WHERE list = asked.list AND account_id = asked.account AND number = asked.number LIMIT 1) entry`,
		db.Texts(asked, func(q question) ListKind { return q.Kind }),
		db.Int8s(asked, func(q question) int64 { return q.Account }),
		db.Texts(asked, func(q question) string { return ms[q.index].To }))
	listed := map[int]*Refusal{}
	for _, hit := range hits {
		if q := asked[hit]; q.Kind == Blocks {
			listed[q.index] = &Refusal{message.Blocked, message.Blocked.Meaning()}
		} else if listed[q.index] == nil {
			listed[q.index] = &Refusal{message.OptedOut, message.OptedOut.Meaning()}
		}
	}
	return listed, err
}

// IsKeyword reports whether Heed would act on a reply for any account.
func (b *Book) IsKeyword(reply string) bool { return b.keywords[keyword(reply)] }

func (b *Book) noteKeywords(s *Settings) {
	for _, word := range slices.Concat(s.StopWords, s.StartWords) {
		b.keywords[keyword(word)] = true
	}
}

// keyword is alike for all that says takes for the same word.
func keyword(s string) string { return strings.ToUpper(strings.ToLower(bare(s))) }

// Heed opts a number out of an account's marketing, or in again, if its reply is one of the
// account's words for that. A START does not undo an opt-out that is newer than it.
func (b *Book) Heed(ctx context.Context, tx *db.Tx, account int64, digits, reply string, at time.Time) error {
	switch s := b.Of(account); {
	case says(reply, s.StopWords):
		return tx.Run(ctx, `
			INSERT INTO listed_numbers VALUES ('optout', $1, $2, 'reply', $3) ON CONFLICT (list, account_id, number)
			DO UPDATE SET source = 'reply', added_at = greatest(listed_numbers.added_at, $3)`, account, digits, at)
	case says(reply, s.StartWords):
		return tx.Run(ctx, `DELETE FROM listed_numbers WHERE list = 'optout' AND account_id = $1 AND number = $2 AND added_at <= $3`,
			account, digits, at)
	}
	return nil
}

// says reports whether the whole reply is one of the words, whatever its case, spaces and punctuation.
func says(reply string, words []string) bool {
	reply = bare(reply)
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(bare(word), reply) })
}

func bare(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, norm.NFKD.String(s)) // accents come apart from their letters, and are dropped
}
