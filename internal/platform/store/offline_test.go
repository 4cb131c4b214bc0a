package store

import (
	"errors"
	"testing"

	"souk/internal/platform/safehttp"
)

func TestOfflineLooksUpLoopbackOnly(t *testing.T) {
	if _, err := lookUpLoopback(t.Context(), "db.invalid"); !errors.Is(err, safehttp.ErrOffline) {
		t.Errorf("got %v", err)
	}
	if found, err := lookUpLoopback(t.Context(), "127.0.0.1"); err != nil || len(found) != 1 {
		t.Errorf("got %v, %v", found, err)
	}
}
