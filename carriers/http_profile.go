package carriers

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"gatewayd/dlr"
	"gatewayd/internal/config"
)

// HTTP describes a carrier that is reached through an HTTP API. The URL, headers and body may hold
// placeholders such as {{text}}. They are secrets because credentials are written into them.
type HTTP struct {
	Method  string                   `yaml:"method"`
	URL     config.Secret            `yaml:"url"`
	Headers map[string]config.Secret `yaml:"headers"`
	Form    map[string]config.Secret `yaml:"form"`
	JSON    config.Secret            `yaml:"json"`

	Window  int           `yaml:"window"`
	Timeout time.Duration `yaml:"timeout"`

	Answer   HTTPAnswer    `yaml:"answer"`
	Callback *HTTPCallback `yaml:"callback"`
}

// HTTPAnswer says how to read the answer to a submit. ID and Status are paths into JSON, such as
// "messages.0.id", or with a Pattern the names of its groups.
type HTTPAnswer struct {
	ID       string            `yaml:"id"`
	Status   string            `yaml:"status"`
	Pattern  string            `yaml:"pattern"`
	Accepted []string          `yaml:"accepted"` // the values of Status that mean yes
	Refusals map[string]Action `yaml:"refusals"` // by value of Status, else by HTTP status code

	pattern *regexp.Regexp
}

// HTTPCallback says how to read the receipts that the carrier sends to the API listener. Its
// fields are paths into a JSON body, or the names of form or query parameters.
type HTTPCallback struct {
	Token  config.Secret `yaml:"token"`
	List   string        `yaml:"list"` // where the receipts are, if one call brings several
	ID     string        `yaml:"id"`
	Status string        `yaml:"status"`
	Error  string        `yaml:"error"`
	To     string        `yaml:"to"`
}

const (
	storedCallbackPrefix = "HTTP "
	minCallbackToken     = 16
)

// Check fills in the defaults and validates the section. Its errors name the key and hold no secret.
func (h *HTTP) Check() error {
	h.Method = strings.ToUpper(cmp.Or(h.Method, http.MethodPost))
	h.Window = cmp.Or(h.Window, 10)
	h.Timeout = cmp.Or(h.Timeout, 30*time.Second)
	switch {
	case !slices.Contains([]string{http.MethodGet, http.MethodPost, http.MethodPut}, h.Method):
		return fmt.Errorf("method: %q is not GET, POST or PUT", h.Method)
	case h.Window < 1 || h.Window > 1000:
		return errors.New("window: use 1 to 1000 requests at a time")
	case h.Timeout < 0:
		return errors.New("timeout: use a positive time, such as 30s")
	case h.JSON != "" && len(h.Form) > 0:
		return errors.New("json: a request has one body, so give json or form")
	case h.Method == http.MethodGet && (h.JSON != "" || len(h.Form) > 0):
		return errors.New("method: GET has no body; use POST, or put the values in the url")
	}
	return errors.Join(h.checkTemplate(), h.Answer.check(), h.Callback.check())
}

func (a *HTTPAnswer) check() (err error) {
	if (a.Status == "") != (len(a.Accepted) == 0) {
		return errors.New("answer.accepted: give it together with answer.status, to say which values mean yes")
	}
	if a.Pattern == "" {
		return nil
	}
	if a.pattern, err = regexp.Compile(a.Pattern); err != nil {
		return fmt.Errorf("answer.pattern: %w", err)
	}
	for _, group := range []string{a.ID, a.Status} {
		if group != "" && a.pattern.SubexpIndex(group) < 0 {
			return fmt.Errorf("answer.pattern: it has no group (?P<%s>…)", group)
		}
	}
	return nil
}

func (c *HTTPCallback) check() error {
	if c == nil {
		return nil
	}
	c.ID, c.Status = cmp.Or(c.ID, "id"), cmp.Or(c.Status, "status")
	if len(c.Token.Reveal()) < minCallbackToken {
		return fmt.Errorf("callback.token: use a secret of %d characters or more", minCallbackToken)
	}
	return nil
}

// storedCallback keeps a receipt's own fields and no more: a callback may echo the token or an otp.
func storedCallback(r dlr.Receipt) []byte {
	fields := url.Values{"id": {r.ID}, "status": {r.Stat}, "error": {r.Err}, "to": {r.Source}}
	return []byte(storedCallbackPrefix + fields.Encode())
}

// ReadCallback reads a receipt that CallbackHandler stored. Such a receipt starts with "HTTP".
func (h *HTTP) ReadCallback(raw []byte) (dlr.Receipt, error) {
	query, isCallback := strings.CutPrefix(string(raw), storedCallbackPrefix)
	fields, err := url.ParseQuery(query)
	if !isCallback || err != nil {
		return dlr.Receipt{}, errors.New("not a stored receipt callback")
	}
	return dlr.Receipt{ID: fields.Get("id"), Stat: fields.Get("status"), Err: fields.Get("error"), Source: fields.Get("to")}, nil
}
