package interop

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"souk/internal/testkit/expect"
)

// horizonHost is where the official Stellar scheme asks for the pace of ledgers. It cannot be told another.
const horizonHost = "horizon-testnet.stellar.org"

// asHorizon gives a proxy that takes a peer's HTTPS requests for Horizon to a stand-in on loopback, and refuses all
// others. It adds the stand-in's certificate to the file that the peer trusts.
func asHorizon(t *testing.T, standIn http.Handler, certPath string) http.Handler {
	key := expect.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{DNSNames: []string{horizonHost}, NotAfter: time.Now().Add(time.Hour)}
	template.Subject.CommonName = horizonHost
	der := expect.Must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	trusted := append(expect.Must(os.ReadFile(certPath)), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	expect.NoError(t, os.WriteFile(certPath, trusted, 0o600))

	server := httptest.NewUnstartedServer(standIn)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Host != horizonHost+":443" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		inner := expect.Must(net.Dial("tcp", server.Listener.Addr().String()))
		defer inner.Close()
		outer, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		fmt.Fprint(outer, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(outer, inner)
			outer.Close()
		}()
		_, _ = io.Copy(inner, outer) // Either side may hang up.
	})
}
