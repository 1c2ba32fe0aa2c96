package carriers

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"gatewayd/internal/message"
)

const (
	httpConnectTimeout = 10 * time.Second
	// Shorter than most servers', so that they seldom close a connection just as it is used.
	httpIdleTimeout = 4 * time.Second
	maxHTTPAnswer   = 64 << 10
)

// httpLink sends each part as one request, with a worker for each place in the window.
type httpLink struct {
	api       *HTTP
	mayWrite  func() bool
	transport *http.Transport // used without a Client, so no redirect is ever followed
	requests  chan httpSubmit

	mu    sync.Mutex
	ended bool
	cause error
}

type httpSubmit struct {
	job  *Job
	part *Part
	done func(answer)
}

// connectHTTP makes sure that the carrier's host takes connections, without sending a request.
func connectHTTP(ctx context.Context, api *HTTP, mayWrite func() bool) (link, error) {
	request, err := api.request(ctx, func(string) (string, bool) { return "", true })
	if err != nil {
		return nil, err
	}
	dialer := &net.Dialer{Timeout: min(httpConnectTimeout, api.Timeout)}
	dial := dialer.DialContext
	if request.URL.Scheme == "https" {
		dial = (&tls.Dialer{NetDialer: dialer}).DialContext
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(request.URL.Hostname(), cmp.Or(request.URL.Port(), request.URL.Scheme)))
	if err != nil {
		return nil, err
	}
	_ = conn.Close() // nothing was written

	transport := &http.Transport{
		DialContext: dialer.DialContext, TLSHandshakeTimeout: dialer.Timeout,
		MaxIdleConnsPerHost: api.Window, IdleConnTimeout: httpIdleTimeout, MaxResponseHeaderBytes: maxHTTPAnswer,
	}
	return &httpLink{api: api, mayWrite: mayWrite, transport: transport, requests: make(chan httpSubmit, api.Window)}, nil
}

func (l *httpLink) run(ctx context.Context) error {
	defer l.transport.CloseIdleConnections()
	defer context.AfterFunc(ctx, func() { l.end(ctx.Err()) })()
	var workers sync.WaitGroup
	for range l.api.Window {
		workers.Go(func() {
			for s := range l.requests {
				s.done(l.exchange(ctx, s.job, s.part))
			}
		})
	}
	workers.Wait()
	return l.cause
}

func (l *httpLink) submit(job *Job, part *Part, done func(answer)) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.ended {
		l.requests <- httpSubmit{job, part, done}
	}
	return !l.ended
}

func (l *httpLink) end(cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.ended {
		l.ended, l.cause = true, cause
		close(l.requests)
	}
}

func (l *httpLink) close(context.Context) { l.end(nil) }

// HTTP has no ping, so only unanswered requests tell against a link.
func (l *httpLink) ping()                              {}
func (l *httpLink) vitals() (time.Time, time.Duration) { return time.Now(), 0 }

func (l *httpLink) exchange(ctx context.Context, job *Job, part *Part) answer {
	ctx, cancel := context.WithTimeout(ctx, l.api.Timeout)
	defer cancel()
	var connected atomic.Bool // from then on the carrier may have the request
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := l.api.request(ctx, valuesOf(job, part, time.Now()))
	if err != nil {
		return answer{kind: answerRefused, action: ActionFail, reason: message.InvalidRequest, status: err.Error()}
	}
	forbidReplay(request)
	if !l.mayWrite() {
		return answer{kind: answerNotWritten}
	}
	response, err := l.transport.RoundTrip(request)
	if err != nil && !connected.Load() {
		l.end(fmt.Errorf("connecting to %s: %w", request.URL.Host, err))
		return answer{kind: answerNotWritten}
	}
	if err != nil {
		return answer{kind: answerInDoubt}
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxHTTPAnswer)) // what is cut off is found missing
	return l.api.Answer.read(response.StatusCode, body)
}

// forbidReplay stops net/http from sending a request again when a reused connection fails, as it
// does with any that looks idempotent. It never replays a body that it cannot rewind, and it sends
// none of an empty one with GET.
func forbidReplay(request *http.Request) {
	request.GetBody = nil
	switch {
	case request.Body != http.NoBody:
	case request.Method == http.MethodGet:
		request.Body = io.NopCloser(strings.NewReader(""))
	default:
		request.Body = io.NopCloser(strings.NewReader(""))
		request.TransferEncoding = []string{"identity"} // Content-Length: 0 instead of chunks
	}
}

func (a *HTTPAnswer) read(code int, body []byte) answer {
	fields := a.fields(body)
	status, httpCode := fields(a.Status), strconv.Itoa(code)
	refusal := answer{kind: answerRefused, reason: message.CarrierRejected, status: "HTTP " + httpCode, code: httpCode}
	if status != "" {
		refusal.code = status
	}
	success := code/100 == 2
	if success && (a.Status == "" || slices.Contains(a.Accepted, status)) {
		return answer{kind: answerAccepted, carrierID: fields(a.ID)}
	}
	for _, key := range []string{status, httpCode} {
		if action, listed := a.Refusals[key]; listed {
			refusal.action = action
			return refusal
		}
	}
	switch {
	case success && status != "":
		refusal.action = ActionFail
	case code == http.StatusTooManyRequests:
		refusal.action = ActionThrottle
	case code == http.StatusUnauthorized || code == http.StatusPaymentRequired:
		refusal.action = ActionPause
	case code == http.StatusServiceUnavailable || code == http.StatusRequestTimeout:
		refusal.action = ActionRetry
	case code == http.StatusForbidden || code == http.StatusNotFound || code == http.StatusMethodNotAllowed:
		refusal.action = ActionReroute
	case code/100 == 4:
		refusal.action = ActionFail
	case code/100 == 3 && code != http.StatusFound && code != http.StatusSeeOther: // those two may follow a success
		refusal.action = ActionReroute
	default:
		return answer{kind: answerInDoubt, status: refusal.status, code: refusal.code}
	}
	return refusal
}

func (a *HTTPAnswer) fields(body []byte) fields {
	if a.Pattern == nil {
		return jsonFields(decodeJSON(body))
	}
	groups := a.Pattern.FindSubmatch(body)
	return cleaned(func(name string) string {
		if i := a.Pattern.SubexpIndex(name); i > 0 && groups != nil {
			return string(groups[i])
		}
		return ""
	})
}
