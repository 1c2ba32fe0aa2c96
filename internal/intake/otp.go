package intake

import (
	"regexp"
	"slices"

	"gatewayd/internal/deadletter"
)

var (
	// classField is how the HTTP API is told of an otp.
	classField = regexp.MustCompile(`(?i)"class"\s*:\s*"otp"`)
	codeWord   = regexp.MustCompile(`(?i)(\b|_)(otp|pin|[ck]od[eu]?|c[oó]digo|passcode|password|senha|token)(\b|_)|verif|код|пароль|رمز|验证码|驗證碼|コード|인증`)
	codeDigits = regexp.MustCompile(`\d{4}|\d{3}[- ]\d{3}`)
)

// judgedBytes is how much of a field is searched for a code.
const judgedBytes = 1024

// isOTP reports whether the parcel's dead letters must do without its content.
func (p *parcel) isOTP() bool {
	if p.otp == nil { // a list's letters would each search the whole body
		p.otp = new(deadletter.MeansOTP(p.RoutingKey) || classField.Match(p.Body))
	}
	return *p.otp
}

// anyReadsLikeOTP is for messages whose class nobody has told us.
func anyReadsLikeOTP(messages []fields) bool {
	return slices.ContainsFunc(messages, func(f fields) bool {
		var content []byte
		for _, name := range []field{fieldText, fieldTemplate, fieldVariables} {
			content = append(content, f.raw[name][:min(len(f.raw[name]), judgedBytes)]...)
		}
		return codeDigits.Match(content) && codeWord.Match(content)
	})
}
