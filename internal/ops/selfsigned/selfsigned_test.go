package selfsigned

import (
	"crypto/x509"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

// trusted gives the folder's certificate, having checked that a client who trusts its PEM file accepts it.
func trusted(t *testing.T, dir string) *x509.Certificate {
	t.Helper()
	certificate, path, err := Certificate(dir)
	if err != nil {
		t.Error(err)
		return nil
	}
	public, err := os.ReadFile(path)
	roots := x509.NewCertPool()
	if err != nil || !roots.AppendCertsFromPEM(public) || strings.Contains(string(public), "PRIVATE") {
		t.Errorf("%s is not just a certificate (%v)", path, err)
	}
	for name, valid := range map[string]bool{"127.0.0.1": true, "::1": true, "localhost": true, "example.com": false} {
		if _, err := certificate.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: name}); (err == nil) != valid {
			t.Errorf("verify %s: %v", name, err)
		}
	}
	return certificate.Leaf
}

func TestItIsMadeOnce(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "tls")
	made := make([]*x509.Certificate, 4)
	var callers sync.WaitGroup
	for i := range made {
		callers.Go(func() { made[i] = trusted(t, dir) })
	}
	callers.Wait()
	if err := os.Remove(filepath.Join(dir, certFile)); err != nil {
		t.Fatal(err)
	}
	for _, certificate := range made {
		if !certificate.Equal(trusted(t, dir)) || certificate.IsCA {
			t.Error("it was made again, or can sign for other names")
		}
	}
	if info, err := os.Stat(filepath.Join(dir, keyFile)); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the key's file is %v (%v)", info, err)
	}
}

func TestRenewal(t *testing.T) {
	const day = 24 * time.Hour
	for age, renewed := range map[time.Duration]bool{300 * day: false, 340 * day: true, 400 * day: true, -day: true} {
		dir := t.TempDir()
		old, err := keep(dir, time.Now().Add(-age))
		if err != nil {
			t.Fatal(err)
		}
		if old.Leaf.Equal(trusted(t, dir)) == renewed {
			t.Errorf("at the age of %s, renewed should be %t", age, renewed)
		}
	}
}

func TestDamage(t *testing.T) {
	dir := t.TempDir()
	key := filepath.Join(dir, keyFile)
	if err := os.WriteFile(key, []byte("-----BEGIN"), 0o600); err != nil {
		t.Fatal(err)
	}
	trusted(t, dir)
	if _, _, err := Certificate(key); err == nil || !strings.Contains(err.Error(), key) {
		t.Errorf("a file in place of the folder gives %v", err)
	}
}
