package text

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// standIns gives GSM text for characters that are not just a letter with accents.
var standIns = func() map[rune]string {
	table := map[rune]string{}
	for standIn, characters := range map[string]string{
		"":   "\u00AD\u200B\u2060\uFEFF",
		" ":  "\t\u00A0\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A\u202F\u205F\u3000",
		"\n": "\u2028\u2029",
		"'":  "`´‘’‚‛′‹›ʼ", `"`: "“”„‟″«»", "-": "‐‑‒–—―−•", ".": "·", "...": "…", "/": "⁄÷", "x": "×",
		"(c)": "©", "(R)": "®", "TM": "™", "No": "№", "a": "ª", "o": "º",
		"D": "ĐÐ", "d": "đð", "H": "Ħ", "h": "ħ", "i": "ı", "L": "Ł", "l": "ł",
		"OE": "Œ", "oe": "œ", "Th": "Þ", "th": "þ", "SS": "ẞ",
	} {
		for _, r := range characters {
			table[r] = standIn
		}
	}
	return table
}()

// Transliterate replaces what GSM 03.38 lacks with the nearest that it has: “ with ", á with a.
// If some character has no stand-in, the text needs UCS-2 anyway and is returned unchanged.
func Transliterate(s string) string {
	if survey(s)&beyondGSM == 0 {
		return s
	}
	var out strings.Builder
	for _, r := range norm.NFC.String(s) {
		standIn, listed := standIns[r]
		switch {
		case gsmWidth(r) > 0:
			out.WriteRune(r)
		case listed:
			out.WriteString(standIn)
		default:
			base := []rune(norm.NFD.String(string(r)))[0]
			if !unicode.IsLetter(base) || gsmWidth(base) == 0 { // "≠" is not an accented "="
				return s
			}
			out.WriteRune(base)
		}
	}
	return out.String()
}
