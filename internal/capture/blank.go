package capture

import (
	"bytes"
	"slices"
	"strings"

	"gatewayd/dlr"
	"gatewayd/smpp"
)

const (
	headerSize = 16
	blankOctet = '*'
)

// blanker takes the secrets out of frames. It shows an outgoing text, or a receipt's echo of one,
// only if it has been told that this very text is no one-time password.
type blanker struct {
	withText bool
	harmless map[string][][]byte // user data, by number
}

func numberKey(a smpp.Address) string { return strings.TrimLeft(a.Value, "+0") }

func (b *blanker) allow(number string, data []byte) {
	if b.harmless == nil {
		b.harmless = map[string][][]byte{}
	}
	if known := b.harmless[number]; !slices.ContainsFunc(known, func(text []byte) bool { return bytes.Equal(text, data) }) {
		b.harmless[number] = append(known, data)
	}
}

// isHarmless reports whether data is, or is a piece of, a harmless text to the number.
func (b *blanker) isHarmless(number smpp.Address, data []byte) bool {
	return slices.ContainsFunc(b.harmless[numberKey(number)], func(text []byte) bool { return bytes.Contains(text, data) })
}

// blank may change the frame. All but the secrets stays as it was on the wire, lengths included,
// unless the frame is a bind or is malformed.
func (b *blanker) blank(frame []byte, sent bool, receipts *dlr.Rules) []byte {
	pdu, err := smpp.Decode(frame)
	_, unknown := pdu.Body.(smpp.Raw)
	if err != nil || unknown { // there is no telling where its secrets are
		return withoutBody(frame)
	}
	switch body := pdu.Body.(type) {
	case *smpp.Bind:
		body.Password = "" // its length is a secret too
		return encodeAgain(&pdu, frame)
	case *smpp.Message:
		if pdu.Flawed { // a wrong sm_length makes text pass for TLVs
			body.TLVs = nil
		}
		b.blankMessage(body, sent, receipts)
		if pdu.Flawed {
			return encodeAgain(&pdu, frame)
		}
	}
	return frame
}

// blankMessage writes through to the frame, whose memory m shares.
func (b *blanker) blankMessage(m *smpp.Message, sent bool, receipts *dlr.Rules) {
	echoes := !sent && receipts.IsReceipt(m)
	if !sent && !echoes && b.withText { // a receipt that the profile does not know as one has an echo too
		parsed := receipts.Parse(m)
		echoes = parsed.ID != "" && parsed.Stat != ""
	}
	fields := [][]byte{m.ShortMessage}
	for _, tlv := range m.TLVs {
		if tlv.Tag == smpp.TagMessagePayload {
			fields = append(fields, tlv.Value)
		}
	}
	for _, data := range fields {
		switch {
		case len(data) == 0:
		case echoes:
			echo := findEcho(data, receipts)
			if !b.isHarmless(m.Source, bytes.TrimRight(echo, "\x00 ")) {
				fill(echo)
			}
		case b.withText && (!sent || b.isHarmless(m.Destination, data)):
		case m.HasUDH() && isHeader(data):
			fill(data[1+int(data[0]):])
		default:
			fill(data)
		}
	}
}

// findEcho returns the end of a receipt's body that may repeat our text. A body with no id or
// status may be nothing else. An echo that the profile's pattern finds is overwritten in place.
func findEcho(body []byte, receipts *dlr.Rules) []byte {
	if fields := receipts.Parse(&smpp.Message{ShortMessage: body}); fields.ID == "" && fields.Stat == "" {
		return body
	}
	return body[copy(body, receipts.WithoutEcho(body)):]
}

// isHeader reports whether data starts with well-formed elements, and not with text under a wrong flag.
func isHeader(data []byte) bool {
	end, at := 1+int(data[0]), 1
	for at+1 < min(end, len(data)) {
		at += 2 + int(data[at+1])
	}
	return at == end && end <= len(data)
}

func fill(data []byte) {
	for i := range data {
		data[i] = blankOctet
	}
}

func withoutBody(frame []byte) []byte {
	fill(frame[min(headerSize, len(frame)):])
	return frame
}

func encodeAgain(pdu *smpp.PDU, frame []byte) []byte {
	again, err := pdu.Append(nil)
	if err != nil {
		return withoutBody(frame)
	}
	return again
}
