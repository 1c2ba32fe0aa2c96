package smpp

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"testing"
	"testing/synctest"
	"time"
)

func TestHalfWrittenTLSRecordIsInDoubt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		public, private, _ := ed25519.GenerateKey(nil)
		template := &x509.Certificate{DNSNames: []string{"smsc.test"}, NotAfter: time.Now().Add(time.Hour)}
		der, _ := x509.CreateCertificate(rand.Reader, template, template, public, private)
		certificate, err := x509.ParseCertificate(der)
		if err != nil {
			t.Fatal(err)
		}
		roots := x509.NewCertPool()
		roots.AddCert(certificate)

		p, conn := newPeer(t)
		socket := p.Conn
		p.Conn = tls.Server(socket, &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}})
		conn = tls.Client(conn, &tls.Config{RootCAs: roots, ServerName: "smsc.test"})
		p.start(func(ctx context.Context) (*Session, error) {
			return Connect(ctx, conn, BindTransceiver, login, Config{})
		})
		p.expect(bindFrame)
		p.say(boundOK)
		synctest.Wait()

		s := p.submit()
		_, _ = socket.Read(make([]byte, 1))
		_ = socket.Close()
		s.failed(ErrOutcomeUnknown)
	})
}
