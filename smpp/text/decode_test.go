package text

import (
	"testing"
	"unicode/utf8"
)

func TestDecode(t *testing.T) {
	for _, c := range []struct {
		name, data string
		udh        bool
		coding     byte
		want       string
		concat     Concat
	}{
		{"at sign does not end the text", "61 00 62 00", false, 0, "a@b@", Concat{}},
		{"high byte under GSM", "66 fc 72", false, 0, "für", Concat{}},
		{"unknown and dangling escapes", "1b41 1b1b 1b", false, 0, "A  ", Concat{}},
		{"ASCII", "40", false, 1, "@", Concat{}},
		{"text labelled binary", "53544f50", false, 4, "STOP", Concat{}},
		{"Cyrillic", "b4d0", false, 6, "Да", Concat{}},
		{"Hebrew", "e0", false, 7, "א", Concat{}},
		{"unknown coding is not GSM", "40", false, 0x0E, "@", Concat{}},
		{"stray NUL after UCS-2", "0041 00", false, 8, "A", Concat{}},
		{"broken UCS-2", "d83d 0041 4e", false, 8, "\uFFFDA\uFFFD", Concat{}},
		{"flash GSM", "00", false, 0x10, "@", Concat{}},
		{"class 1 is not ASCII", "00", false, 0x11, "@", Concat{}},
		{"flash UCS-2", "4e2d", false, 0x18, "中", Concat{}},
		{"class group GSM", "00", false, 0xF0, "@", Concat{}},
		{"class group binary", "40", false, 0xF5, "@", Concat{}},
		{"message waiting UCS-2", "4e2d", false, 0xE8, "中", Concat{}},
		{"8-bit reference", "050003 2a0302 61", true, 0, "a", Concat{0x2A, 3, 2}},
		{"16-bit reference after ports", "0c 05040b8423f0 0804 12340201 0061", true, 8, "a", Concat{0x1234, 2, 1}},
		{"part zero is ignored", "050003 2a0300 61", true, 0, "a", Concat{}},
		{"part past the total is ignored", "050003 2a0304 61", true, 0, "a", Concat{}},
		{"cut element after the numbering", "07 00032a0201 0504 61", true, 0, "a", Concat{0x2A, 2, 1}},
		{"UDHI without a header", "53544f50", true, 0, "STOP", Concat{}},
		{"UDHI without data", "", true, 0, "", Concat{}},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := Decode(unhex(c.data), c.udh, c.coding, GSM7)
			if got := f.Alphabet.Text(f.Data); got != c.want || f.Concat != c.concat {
				t.Errorf("got %q, %+v; want %q, %+v", got, f.Concat, c.want, c.concat)
			}
		})
	}
}

func TestCharacterCutByAPeerIsWholeOnceJoined(t *testing.T) {
	first, second := Decode(unhex("050003010201 d83d"), true, 8, GSM7), Decode(unhex("050003010202 de00"), true, 8, GSM7)
	if got := first.Alphabet.Text(append(first.Data, second.Data...)); got != "😀" {
		t.Errorf("got %q", got)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(unhex("050003340202c2e170381c0e8701"), true, byte(0), byte(GSM7Packed))
	f.Add(unhex("0c05040b8423f0080412340201d83d"), true, byte(8), byte(GSM7))
	f.Fuzz(func(t *testing.T, data []byte, udh bool, coding, def byte) {
		got := Decode(data, udh, coding, Alphabet(def&3))
		numbered := 1 <= got.Concat.Number && got.Concat.Number <= got.Concat.Total
		if !utf8.ValidString(got.Alphabet.Text(got.Data)) || got.Concat != (Concat{}) && (!udh || !numbered) {
			t.Fatalf("got %+v", got)
		}
	})
}

func TestTransliterate(t *testing.T) {
	for s, want := range map[string]string{
		"“Olá” – it’s 5€…":     `"Ola" - it's 5€...`,
		"Łódź, façade, Ça été": "Lodz, facade, Ça été",
		"e\u0301\u00a0ñ":       "é ñ",
		"Olá 😀":                "Olá 😀",
		"1 ≠ 2":                "1 ≠ 2",
	} {
		if got := Transliterate(s); got != want {
			t.Errorf("%q gave %q, want %q", s, got, want)
		}
	}
}

func TestNames(t *testing.T) {
	var a Alphabet
	var m Method
	if a.UnmarshalText([]byte("GSM7_packed")) != nil || a != GSM7Packed || m.UnmarshalText([]byte("sar")) != nil || m != SAR {
		t.Errorf("read %v and %v", a, m)
	}
	if a.UnmarshalText([]byte("ebcdic")) == nil || m.UnmarshalText(nil) == nil {
		t.Error("an unknown name was accepted")
	}
}
