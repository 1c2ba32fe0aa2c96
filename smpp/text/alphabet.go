// Package text turns Unicode into the user data of short messages, and back.
//
// [Split] picks the cheapest coding that keeps every character and cuts between whole characters.
// [Count] runs the same splitter, so what is billed is what is sent. [Decode] and [Alphabet.Text]
// read whatever a peer sends.
package text

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// Alphabet says how octets stand for characters.
type Alphabet uint8

// The first four can be a carrier's default alphabet.
const (
	GSM7       Alphabet = iota // GSM 03.38, one septet in each octet
	GSM7Packed                 // GSM 03.38, eight septets in seven octets
	Latin1                     // ISO 8859-1
	ASCII
	UCS2     // UTF-16, big-endian
	Octets   // binary data, or a coding that is not known
	Cyrillic // ISO 8859-5; read, never written
	Hebrew   // ISO 8859-8; read, never written
	UTF8     // read, never written
)

var alphabetNames = []string{"gsm7", "gsm7_packed", "latin1", "ascii", "ucs2", "octets", "cyrillic", "hebrew", "utf8"}

func (a Alphabet) String() string { return nameOf(alphabetNames, a) }

// MarshalText gives the name, such as "gsm7_packed".
func (a Alphabet) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText reads a name in any case.
func (a *Alphabet) UnmarshalText(name []byte) error {
	if !parseName(alphabetNames, name, a) {
		return fmt.Errorf("%q is not an alphabet: use gsm7, gsm7_packed, latin1, ascii or ucs2", name)
	}
	return nil
}

// Text reads the Data of a [Fragment] as valid UTF-8. Join the Data of a long message's fragments
// first, because peers cut inside characters. [Octets], and any octet that GSM or ASCII lacks,
// are read as Latin-1, which loses nothing.
func (a Alphabet) Text(data []byte) string {
	switch a {
	case GSM7, GSM7Packed:
		return gsmText(data)
	case UCS2:
		return utf16Text(data)
	case UTF8:
		return strings.ToValidUTF8(string(data), "\uFFFD")
	case Cyrillic:
		return charmapText(charmap.ISO8859_5, data)
	case Hebrew:
		return charmapText(charmap.ISO8859_8, data)
	default:
		return charmapText(charmap.ISO8859_1, data)
	}
}

func charmapText(m *charmap.Charmap, data []byte) string {
	var out strings.Builder
	out.Grow(len(data))
	for _, b := range data {
		out.WriteRune(m.DecodeByte(b))
	}
	return out.String()
}

func utf16Text(data []byte) string {
	units := make([]uint16, 0, len(data)/2+1)
	for ; len(data) >= 2; data = data[2:] {
		units = append(units, binary.BigEndian.Uint16(data))
	}
	if len(data) == 1 && data[0] != 0 { // a lone NUL is a stray terminator
		units = append(units, utf8.RuneError)
	}
	return string(utf16.Decode(units))
}

func appendUTF16(dst []byte, s string) []byte {
	for _, r := range s {
		if utf16.RuneLen(r) == 2 {
			var high rune
			high, r = utf16.EncodeRune(r)
			dst = binary.BigEndian.AppendUint16(dst, uint16(high))
		}
		dst = binary.BigEndian.AppendUint16(dst, uint16(r))
	}
	return dst
}

func appendLatin1(dst []byte, s string) []byte {
	for _, r := range s {
		dst = append(dst, byte(r))
	}
	return dst
}

func nameOf[T ~uint8](names []string, value T) string {
	if int(value) < len(names) {
		return names[value]
	}
	return fmt.Sprint(uint8(value))
}

func parseName[T ~uint8](names []string, name []byte, into *T) bool {
	i := slices.Index(names, strings.ToLower(string(name)))
	if i >= 0 {
		*into = T(i)
	}
	return i >= 0
}
