// Package selfsigned keeps a TLS certificate for loopback, for clients that refuse plain HTTP.
package selfsigned

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"souk/internal/ops/datadir"
)

const (
	// keyFile holds the certificate too, so that one rename replaces the pair.
	keyFile  = "localhost.key"
	certFile = "localhost.pem"
	lockFile = "localhost.lock"

	life        = 365 * 24 * time.Hour
	renewBefore = 30 * 24 * time.Hour
	clockSkew   = time.Hour
)

// Certificate gives dir's certificate for 127.0.0.1, ::1 and localhost, and the path of a PEM file for clients to
// trust. It makes a new one if there is none that will last another 30 days. The certificate is no authority, so
// trusting it vouches for no other name.
func Certificate(dir string) (_ tls.Certificate, certPEMPath string, err error) {
	certificate, err := keep(dir, time.Now())
	if err != nil {
		return tls.Certificate{}, "", fmt.Errorf("keep a TLS certificate in %s: %w", dir, err)
	}
	return certificate, filepath.Join(dir, certFile), nil
}

func keep(dir string, now time.Time) (tls.Certificate, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return tls.Certificate{}, err
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	if err := lock.Lock(); err != nil {
		return tls.Certificate{}, err
	}
	defer lock.Close()

	pair, err := os.ReadFile(filepath.Join(dir, keyFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return tls.Certificate{}, err
	}
	certificate, err := tls.X509KeyPair(pair, pair)
	if err != nil || now.Before(certificate.Leaf.NotBefore) || now.Add(renewBefore).After(certificate.Leaf.NotAfter) {
		if certificate, err = renew(filepath.Join(dir, keyFile), now); err != nil {
			return tls.Certificate{}, err
		}
	}
	public := encode("CERTIFICATE", certificate.Leaf.Raw)
	if stored, _ := os.ReadFile(filepath.Join(dir, certFile)); bytes.Equal(stored, public) {
		return certificate, nil
	}
	return certificate, datadir.Replace(filepath.Join(dir, certFile), public)
}

func renew(path string, now time.Time) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "souk on localhost"},
		DNSNames:              []string{"localhost"},
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
		NotBefore:             now.Add(-clockSkew),
		NotAfter:              now.Add(life),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
	}
	public, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return tls.Certificate{}, err
	}
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return tls.Certificate{}, err
	}
	pair := append(encode("PRIVATE KEY", secret), encode("CERTIFICATE", public)...)
	if err := datadir.Replace(path, pair); err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(pair, pair)
}

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}
