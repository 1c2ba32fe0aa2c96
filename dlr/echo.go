package dlr

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
)

// isUsualLayout reports whether a body, up to its text key, has nothing but the usual fields.
func isUsualLayout(head string) bool {
	for word := range strings.FieldsSeq(strings.TrimRight(head, "\x00")) {
		key, value, isPair := strings.Cut(word, ":")
		switch {
		case !isPair && isAny(key, "submit", "done", "t", "te", "tex", "text"):
		case !isPair, !isAny(key, "id", "sub", "dlvrd", "date", "stat", "err"), strings.ContainsAny(value, ":,;|="):
			return false
		}
	}
	return true
}

const (
	// blot is no digit or letter, so what it covers cannot be read as another id or status.
	blot = '*'
	// shortestEcho is the length from which a likeness to the text is no accident.
	shortestEcho = 4
)

var (
	words = regexp.MustCompile(`[0-9A-Za-z]+`)
	// codes are what a one-time password looks like. Dates and phone numbers are longer.
	codes = regexp.MustCompile(`\b\d{3}[- ]\d{3}\b|\b[0-9A-Za-z]{4,9}\b`)
)

// Words splits a value as blotting does.
func Words(s string) []string { return words.FindAllString(s, -1) }

// BlotText overwrites, in a body of any layout, the start of a text and each of its words that has
// a digit. Words for which spare is true stay.
func BlotText(body []byte, text string, spare func(word string) bool) {
	var wide []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = binary.BigEndian.AppendUint16(wide, unit)
	}
	original := bytes.Clone(body)
	blotStart(body, []byte(text), shortestEcho)
	blotStart(body, wide, 2*shortestEcho)
	ofText := Words(text)
	for _, at := range words.FindAllIndex(original, -1) {
		word := string(original[at[0]:at[1]])
		echoed := func(w string) bool { return strings.HasPrefix(w, word) }
		if spare(word) {
			copy(body[at[0]:], word)
		} else if len(word) >= shortestEcho && hasDigit(word) && slices.ContainsFunc(ofText, echoed) {
			fill(body[at[0]:at[1]])
		}
	}
}

// blotStart overwrites the longest start of the text that the body has. A short one must be whole words.
func blotStart(body, text []byte, shortest int) {
	for n := min(len(text), len(body)); n >= shortest; n-- {
		at := bytes.Index(body, text[:n])
		if at < 0 {
			continue
		}
		if inWord := at > 0 && isWordByte(body[at-1]) || at+n < len(body) && isWordByte(body[at+n]); !inWord || n >= 2*shortest {
			fill(body[at : at+n])
			return
		}
	}
}

// BlotCodes is BlotText for a text that is not known: it overwrites whatever may be a code.
func BlotCodes(body []byte, spare func(word string) bool) {
	for _, at := range codes.FindAllIndex(body, -1) {
		if word := string(body[at[0]:at[1]]); hasDigit(word) && !spare(word) {
			fill(body[at[0]:at[1]])
		}
	}
}

// KeepPattern mends a blotted body that the pattern no longer matches: its blots get the shape of what
// they cover. The fields have been found, so no zero can then be taken for a status.
func (r *Rules) KeepPattern(blotted, original []byte) {
	if r.match(blotted) != nil || r.match(original) == nil {
		return
	}
	for i, c := range original {
		if blotted[i] != c {
			blotted[i] = shapeOf(c)
		}
	}
}

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }

func fill(b []byte) {
	for i := range b {
		b[i] = blot
	}
}

// ids are the words of a body that may be one. They may have dashes, unlike the words of a text.
var ids = regexp.MustCompile(`[0-9A-Za-z_-]+`)

// maxIDs bounds the words of a body that are looked up.
const maxIDs = 30

// PossibleIDs lists the receipt's id and the words of its body that may be one, each with the keys of all its readings.
func PossibleIDs(r *Receipt, body []byte) map[string][]int64 {
	keys := map[string][]int64{r.ID: spell(r).appendKeys(nil)}
	for _, found := range slices.Concat(ids.FindAll(body, maxIDs), words.FindAll(body, maxIDs)) {
		if word := string(found); hasDigit(word) && keys[word] == nil {
			keys[word] = spell(&Receipt{ID: word}).appendKeys(nil)
		}
	}
	return keys
}
