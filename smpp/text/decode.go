package text

// Fragment is the content of one PDU: a whole message, or one part of a long one.
type Fragment struct {
	Alphabet Alphabet // never GSM7Packed
	Data     []byte   // unpacked, without the header
	Concat   Concat
}

// Decode takes user data apart; def is what data_coding 0 means. It refuses nothing: a header
// that claims more than there is counts as data. The result may share memory with userData.
func Decode(userData []byte, hasUDH bool, dataCoding byte, def Alphabet) Fragment {
	f := Fragment{Alphabet: alphabetOf(dataCoding, def), Data: userData}
	if hasUDH && len(userData) > 0 && int(userData[0]) < len(userData) {
		end := 1 + int(userData[0])
		f.Concat, _ = findConcat(userData[1:end])
		f.Data = userData[end:]
	}
	if f.Alphabet == GSM7Packed {
		f.Alphabet, f.Data = GSM7, unpack(f.Data, len(userData)-len(f.Data))
	}
	return f
}

// alphabetOf reads data_coding: SMPP's own values below 0x10, and GSM 03.38's groups above.
func alphabetOf(dataCoding byte, def Alphabet) Alphabet {
	switch dataCoding {
	case codingDefault:
		return def
	case codingASCII:
		return ASCII
	case codingLatin1:
		return Latin1
	case codingCyrillic:
		return Cyrillic
	case codingHebrew:
		return Hebrew
	case codingUCS2:
		return UCS2
	}
	switch dataCoding >> 4 {
	case 0x1, 0x4, 0x5: // with a class, or marked for deletion; not compressed
		return [...]Alphabet{def, Octets, UCS2, Octets}[dataCoding>>2&3]
	case 0xC, 0xD: // message waiting
		return def
	case 0xE:
		return UCS2
	case 0xF: // with a class
		return [...]Alphabet{def, Octets}[dataCoding>>2&1]
	}
	return Octets
}
