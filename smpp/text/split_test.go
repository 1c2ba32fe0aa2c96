package text

import (
	"bytes"
	"encoding/hex"
	"errors"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may still choose another
	os.Exit(m.Run())
}

func unhex(s string) []byte {
	b, err := hex.DecodeString(strings.ReplaceAll(s, " ", ""))
	if err != nil {
		panic(err)
	}
	return b
}

func as(n int) string { return strings.Repeat("a", n) }

var packed = Options{Default: GSM7Packed}

func TestBytesAndLabel(t *testing.T) {
	for _, c := range []struct {
		name, text string
		options    Options
		coding     byte
		want       string
	}{
		{"empty", "", Options{}, 0, ""},
		{"GSM moves some of ASCII", "a@_$£b", Options{}, 0, "61 00 11 02 01 62"},
		{"Latin-1 default", "a@_$£[", Options{Default: Latin1}, 0, "61 40 5f 24 a3 5b"},
		{"ASCII default", "a@_$[", Options{Default: ASCII}, 0, "61 40 5f 24 5b"},
		{"pound is not ASCII", "£", Options{Default: ASCII}, 8, "00a3"},
		{"euro is not Latin-1", "€", Options{Default: Latin1, Latin1: true}, 8, "20ac"},
		{"the network lacks some of a Latin-1 default", "á", Options{Default: Latin1}, 8, "00e1"},
		{"the network lacks the backtick", "`", Options{Default: ASCII}, 8, "0060"},
		{"extension table", "\f^{}\\[~]|€", Options{}, 0, "1b0a 1b14 1b28 1b29 1b2f 1b3c 1b3d 1b3e 1b40 1b65"},
		{"capital cedilla is GSM", "Ç", Options{}, 0, "09"},
		{"small cedilla is not", "ç", Options{}, 8, "00e7"},
		{"escape is not a character", "\x1be", Options{}, 8, "001b 0065"},
		{"no-break space is not the escape", "\u00a0", Options{}, 8, "00a0"},
		{"UTF-16 is big-endian", "中😀", Options{}, 8, "4e2d d83d de00"},
		{"forced UCS-2", "a@", Options{ForceUCS2: true}, 8, "0061 0040"},
		{"Latin-1 where it saves a segment", strings.Repeat("ç", 71), Options{Latin1: true}, 3, strings.Repeat("e7", 71)},
		{"packed", "hellohello", packed, 0, "e8329bfd4697d9ec37"},
		{"seven spare bits hold a CR", "1234567", packed, 0, "31d98c56b3dd1a"},
		{"a last at sign is kept", "1234567@", packed, 0, "31d98c56b3dd00"},
		{"a CR that looks like padding is doubled", "1234567\r", packed, 0, "31d98c56b3dd1a0d"},
	} {
		t.Run(c.name, func(t *testing.T) {
			e, err := Split(c.text, c.options, 0)
			if err != nil || len(e.Parts) != 1 || e.DataCoding != c.coding || e.Parts[0].HasUDH || !bytes.Equal(e.Parts[0].UserData, unhex(c.want)) {
				t.Errorf("got coding %d, %v, %v; want %d, %s", e.DataCoding, e.Parts, err, c.coding, c.want)
			}
		})
	}
}

func TestPartSizes(t *testing.T) {
	han := func(n int) string { return strings.Repeat("中", n) }
	for _, c := range []struct {
		name, text string
		options    Options
		want       []int // octets, with the header
	}{
		{"160 septets are not split", as(160), Options{}, []int{160}},
		{"160 two-byte letters are not split", strings.Repeat("é", 160), Options{}, []int{160}},
		{"153 a part", as(307), Options{}, []int{159, 159, 7}},
		{"152 with a wide reference", as(161), Options{Method: UDH16}, []int{159, 16}},
		{"SAR leaves room for the header", as(161), Options{Method: SAR}, []int{153, 8}},
		{"payload is whole", as(400), Options{Method: Payload}, []int{400}},
		{"an escape counts", as(159) + "€", Options{}, []int{159, 14}},
		{"an escape counts under Latin-1", as(159) + "[", Options{Default: Latin1}, []int{159, 13}},
		{"an escape is not cut", as(152) + "€" + as(10), Options{}, []int{158, 18}},
		{"70 units are not split", han(70), Options{}, []int{140}},
		{"67 a part", han(71), Options{}, []int{140, 14}},
		{"66 with a wide reference", han(71), Options{Method: UDH16}, []int{139, 17}},
		{"a surrogate pair is not cut", strings.Repeat("😀", 36), Options{}, []int{138, 18}},
		{"Latin-1 with a spare octet", strings.Repeat("ç", 140), Options{Latin1: true, PartOctets: 139}, []int{139, 13}},
		{"Latin-1 beats many escapes", strings.Repeat("[", 100), Options{Latin1: true}, []int{100}},
		{"160 packed septets", as(160), packed, []int{140}},
		{"153 packed septets a part", as(161), packed, []int{140, 14}},
		{"a CR moves on rather than look like padding", as(152) + "\r" + as(8), packed, []int{140, 14}},
		{"likewise in a bare part", as(151) + "\r[" + as(8), Options{Default: GSM7Packed, Method: SAR}, []int{133, 10}},
		{"no room to double a CR", as(159) + "\r", packed, []int{140, 13}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got []int
			for _, p := range checkSplit(t, c.text, c.options).Parts {
				got = append(got, len(p.UserData))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

func TestSecondPartOnTheWire(t *testing.T) {
	for want, o := range map[string]Options{
		"050003 34 0202 6161616161616161":     {},
		"060804 1234 0202 616161616161616161": {Method: UDH16},
		"050003 34 0202 c2e170381c0e871b":     packed, // one fill bit before, and a CR after
		"060804 1234 0202 e170381c0e87c361":   {Default: GSM7Packed, Method: UDH16},
	} {
		if e, _ := Split(as(161), o, 0x1234); !e.Parts[1].HasUDH || !bytes.Equal(e.Parts[1].UserData, unhex(want)) {
			t.Errorf("%+v: got %x, want %s", o, e.Parts[1].UserData, want)
		}
	}
}

func TestSplitRefusals(t *testing.T) {
	checkSplit(t, as(153*MaxParts), Options{})
	if _, err := Split(as(153*MaxParts+1), Options{}, 0); !errors.Is(err, ErrTooLong) {
		t.Errorf("256 parts gave %v", err)
	}
	if _, err := Split("caf\xe9", Options{}, 0); err == nil {
		t.Error("invalid UTF-8 was changed, not refused")
	}
	for _, o := range []Options{{PartOctets: 5}, {PartOctets: 160}, {Default: Octets}} {
		if _, err := Split("a", o, 0); err == nil {
			t.Errorf("%+v was accepted", o)
		}
	}
}

type fataler interface{ Fatalf(string, ...any) }

// checkSplit verifies that Count agrees, that each part fits and reads alone, and that nothing changed.
func checkSplit(t fataler, s string, o Options) Encoded {
	e, err := Split(s, o, 0x42)
	segments, alphabet := Count(s, o)
	if err != nil || segments != e.Segments || alphabet != e.Alphabet || o.Method != Payload && len(e.Parts) != segments {
		t.Fatalf("Split gave %d parts of %v, %v; Count gave %d of %v", len(e.Parts), e.Alphabet, err, segments, alphabet)
	}
	var joined strings.Builder
	for i, p := range e.Parts {
		f := Decode(p.UserData, p.HasUDH, e.DataCoding, o.Default)
		joined.WriteString(f.Alphabet.Text(f.Data))
		if p.HasUDH != (segments > 1 && o.Method <= UDH16) || p.HasUDH && f.Concat != (Concat{0x42, segments, i + 1}) {
			t.Fatalf("part %d of %d is numbered %+v", i+1, segments, f.Concat)
		}
		octets := len(p.UserData)
		if e.Alphabet == GSM7 {
			octets += (7*len(f.Data)+7)/8 - len(f.Data)
		}
		if o.Method != Payload && octets > o.partOctets() && (e.DataCoding != 0 || e.Alphabet <= GSM7Packed) {
			t.Fatalf("part %d has %d octets on the air", i+1, octets)
		}
	}
	got := joined.String()
	if doubled := e.Alphabet == GSM7Packed && strings.HasSuffix(s, "\r") && got == s+"\r"; got != s && !doubled {
		t.Fatalf("%q came back as %q", s, got)
	}
	return e
}

func TestAnyTextSurvives(t *testing.T) {
	repertoires := []string{"ab ", "a@\r", "a\r[", "a€é\rΔ", "aç[£", "a中😀\x1b\x00\uFFFD", string(gsmBasic)}
	rapid.Check(t, func(t *rapid.T) {
		letters := rapid.RuneFrom([]rune(rapid.SampledFrom(repertoires).Draw(t, "repertoire")))
		length := rapid.IntRange(0, 500).Draw(t, "length")
		s := rapid.StringOfN(letters, length, length, -1).Draw(t, "text")
		size := rapid.SampledFrom([]int{0, 139, 21, 16}).Draw(t, "size")
		for choice := range 32 {
			checkSplit(t, s, optionsFrom(byte(choice), size))
		}
	})
}

func optionsFrom(choice byte, size int) Options {
	return Options{Default: Alphabet(choice & 3), Method: Method(choice >> 2 & 3), Latin1: choice&16 != 0, PartOctets: size}
}

func FuzzSplit(f *testing.F) {
	f.Add(as(152)+"\r€"+as(20), byte(1), byte(124))
	f.Add("中😀ç", byte(20), byte(0))
	f.Fuzz(func(t *testing.T, s string, choice, size byte) {
		o := optionsFrom(choice, minPartOctets+int(size)%125)
		if segments, _ := Count(s, o); segments <= MaxParts && utf8.ValidString(s) {
			checkSplit(t, s, o)
		}
	})
}

func TestBinaryRepeatsItsHeaderInEveryPart(t *testing.T) {
	ports, data := unhex("0504 0b84 23f0"), bytes.Repeat([]byte{0xFF}, 134)
	for _, c := range []struct {
		method Method
		size   int
		last   string
	}{
		{UDH, 133, "06 05040b8423f0" + strings.Repeat("ff", 133)},
		{UDH, 134, "0b 05040b8423f0 0003070202 ffffffffffff"},
		{SAR, 134, "06 05040b8423f0 ffffffffffff"},
		{Payload, 134, "06 05040b8423f0" + strings.Repeat("ff", 134)},
	} {
		o := Options{Method: c.method}
		e, err := SplitBinary(ports, data[:c.size], o, 7)
		if err != nil || e.DataCoding != 4 || e.Segments != c.size-132 || CountBinary(ports, data[:c.size], o) != e.Segments ||
			!bytes.Equal(e.Parts[len(e.Parts)-1].UserData, unhex(c.last)) {
			t.Errorf("%v of %d: got %+v, %v", c.method, c.size, e, err)
		}
	}
	for cause, header := range map[string][]byte{
		"length octet": unhex("06 05040b8423f0"),
		"no room":      append([]byte{0x70, 133}, make([]byte, 133)...),
		"one part":     unhex("0003070201"),
	} {
		if _, err := SplitBinary(header, make([]byte, 200), Options{}, 0); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v", cause, err)
		}
	}
}

func TestAllocations(t *testing.T) {
	for _, s := range []string{as(100), as(400), strings.Repeat("é€", 200), strings.Repeat("中😀", 100)} {
		for _, o := range []Options{{}, {Default: Latin1, Latin1: true}} {
			count := testing.AllocsPerRun(20, func() { Count(s, o) })
			split := testing.AllocsPerRun(20, func() { _, _ = Split(s, o, 1) })
			if count != 0 || split > 2 {
				t.Errorf("%.6s…: Count allocates %v times and Split %v; want 0 and 2", s, count, split)
			}
		}
	}
}
