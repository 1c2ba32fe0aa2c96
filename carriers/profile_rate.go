package carriers

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"gatewayd/internal/config"
)

// Rate is a number of segments a second. Zero is unlimited.
type Rate int

func (r Rate) String() string {
	if r == 0 {
		return "unlimited"
	}
	return strconv.Itoa(int(r))
}

// UnmarshalText reads "unlimited" or a number. It refuses 0, which could as well mean "stop".
func (r *Rate) UnmarshalText(text []byte) error {
	if strings.EqualFold(string(text), "unlimited") {
		*r = 0
		return nil
	}
	n, err := strconv.Atoi(string(text))
	if err != nil || n < 1 || n > maxRate {
		return fmt.Errorf("%q is not a rate: use unlimited, or a whole number of segments a second from 1 to %d", text, maxRate)
	}
	*r = Rate(n)
	return nil
}

const maxRate = 1_000_000

// Limit is a lower rate for the messages that fit both its Sender and its Country.
type Limit struct {
	Sender  string `yaml:"sender" doc:"The sender as it goes out, after any replacement."`
	Country string `yaml:"country" doc:"The destination's ISO code."`
	Rate    Rate   `yaml:"rate" required:"true" doc:"Segments a second."`
}

// Check puts the sender and the country in the form that messages have.
func (l *Limit) Check() error {
	var problems []error
	if l.Sender == "" && l.Country == "" {
		problems = append(problems, errors.New("needs a sender, a country or both"))
	}
	if l.Sender != "" {
		problems = append(problems, checkSender("sender", &l.Sender))
	}
	if l.Country != "" {
		problems = append(problems, checkCountry("country", &l.Country))
	}
	if l.Rate == 0 {
		problems = append(problems, config.At("rate", "must be a number: a limit can only lower the carrier's rate"))
	}
	return errors.Join(problems...)
}
