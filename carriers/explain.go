package carriers

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"strings"
	"syscall"

	"gatewayd/smpp"
)

// Explain says in plain words why a connection or a bind failed, and what to check.
func Explain(err error) string {
	if several, ok := err.(attempts); ok { //nolint:errorlint // only a whole list is taken apart
		each := make([]string, len(several))
		for i, attempt := range several {
			each[i] = Explain(attempt)
		}
		return strings.Join(each, "; ")
	}
	if advice := advise(err); advice != "" {
		return err.Error() + ": " + advice
	}
	return err.Error()
}

// attempts holds the failure of each address that was tried.
type attempts []error

func (a attempts) Error() string   { return errors.Join(a...).Error() }
func (a attempts) Unwrap() []error { return a }

var bindAdvice = map[smpp.Status]string{
	smpp.StatusInvalidPassword:   "check smpp.password",
	smpp.StatusInvalidSystemID:   "check smpp.system_id",
	smpp.StatusInvalidSystemType: "check smpp.system_type",
	smpp.StatusBindFailed:        "check smpp.system_id, smpp.password and smpp.system_type, and that the carrier allows this machine's IP address and this kind of bind",
	smpp.StatusAlreadyBound:      "check smpp.binds and other systems on the account, or wait for the carrier to drop the old session",
	smpp.StatusInvalidCommandID:  "the carrier may not offer this kind of bind; try smpp.bind: split",
}

func advise(err error) string {
	if status, ok := errors.AsType[smpp.Status](err); ok {
		return bindAdvice[status]
	}
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case is[*net.DNSError](err):
		return "the host name could not be looked up; check its spelling and this machine's DNS"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "nothing listens there; check the host and the port"
	case errors.Is(err, errLocalPort):
		return "check that no other program or gateway holds smpp.local_port, that it is above 1023, and that any smpp.local_address belongs to this machine"
	case errors.Is(err, syscall.EADDRNOTAVAIL):
		return "check that smpp.local_address belongs to this machine"
	case errors.Is(err, syscall.EHOSTUNREACH), errors.Is(err, syscall.ENETUNREACH):
		return "there is no route to the host; check the network or the VPN"
	case is[x509.UnknownAuthorityError](err):
		return "the certificate is not from an authority that this machine trusts; give the carrier's CA in the TLS settings"
	case is[x509.HostnameError](err):
		return "the certificate is for another name; use that name in the address, or as the TLS server name"
	case is[tls.RecordHeaderError](err), errors.Is(err, errHandshake):
		return "the port probably does not speak TLS; turn TLS off, or use the carrier's TLS port"
	case strings.Contains(err.Error(), "remote error: tls:"): // crypto/tls does not export its alerts
		return "the carrier refused the TLS handshake; it may want a client certificate"
	case errors.Is(err, context.DeadlineExceeded), isNetwork && network.Timeout():
		return "no answer came in time; check the address, firewalls, and that the carrier allows this machine's IP address"
	case errors.Is(err, errBinding) && hungUp(err):
		return "the carrier hung up without answering; the port may need TLS, or this machine's IP address may not be allowed"
	}
	return ""
}

func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func isRefusedLogin(err error) bool {
	return errors.Is(err, smpp.StatusInvalidPassword) || errors.Is(err, smpp.StatusInvalidSystemID) ||
		errors.Is(err, smpp.StatusInvalidSystemType)
}
