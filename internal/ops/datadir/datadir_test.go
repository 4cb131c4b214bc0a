package datadir

import (
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stellar/go-stellar-sdk/keypair"
)

func TestOneOwnerAtATime(t *testing.T) {
	dir := Dir{Path: t.TempDir()}
	if err := dir.writeJSON(ownerFile, Owner{URL: "left by a killed process"}); err != nil {
		t.Fatal(err)
	}
	lock, err := dir.Lock()
	if err != nil {
		t.Fatal(err)
	}
	if owner, published, _ := dir.Owner(); published {
		t.Errorf("a dead owner is still published: %+v", owner)
	}
	if _, err := dir.Lock(); !errors.Is(err, ErrLocked) {
		t.Errorf("a second lock: %v", err)
	}
	if err := lock.Close(); err != nil {
		t.Fatal(err)
	}
	if lock, err = dir.Lock(); err != nil {
		t.Fatalf("a lock after the first was closed: %v", err)
	}
	lock.Close()
}

func TestRacingCommandsGetOneKey(t *testing.T) {
	dir := Dir{Path: t.TempDir()}
	addresses := make([]string, 8)
	var group sync.WaitGroup
	for i := range addresses {
		group.Go(func() {
			if key, err := dir.EnsureKey(ManagerKey); err == nil {
				addresses[i] = key.Address()
			}
		})
	}
	group.Wait()
	stored, err := dir.Key(ManagerKey)
	if err != nil {
		t.Fatal(err)
	}
	for _, address := range addresses {
		if address != stored.Address() {
			t.Errorf("got %q, and the folder has %s", address, stored.Address())
		}
	}
}

func TestKeysFromTheEnvironment(t *testing.T) {
	dir, given := Dir{Path: t.TempDir()}, keypair.MustRandom()
	t.Setenv("SOUK_SECRET_AGENT_PRC_PRO", given.Seed())
	if key, err := dir.EnsureKey(AgentKey("prc_pro")); err != nil || key.Address() != given.Address() {
		t.Errorf("got %v, %v", key, err)
	}
	if names, _ := dir.KeyNames(); len(names) != 0 {
		t.Errorf("it was written to the folder: %v", names)
	}
	almost := given.Seed()[:55]
	t.Setenv("SOUK_SECRET_MANAGER", almost)
	for _, name := range []string{ManagerKey, given.Seed(), "../outside"} {
		if _, err := dir.EnsureKey(name); err == nil || strings.Contains(err.Error(), almost) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAUsedKeyIsNeverReplaced(t *testing.T) {
	dir, first := Dir{Path: t.TempDir()}, keypair.MustRandom()
	t.Setenv("SOUK_SECRET_MANAGER", first.Seed())
	if _, err := dir.EnsureKey(ManagerKey); err != nil {
		t.Fatal(err)
	}
	for _, seed := range []string{"", keypair.MustRandom().Seed()} {
		t.Setenv("SOUK_SECRET_MANAGER", seed)
		if _, err := dir.EnsureKey(ManagerKey); err == nil || !strings.Contains(err.Error(), first.Address()) {
			t.Errorf("got %v", err)
		}
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	dir := Dir{Path: t.TempDir()}
	if err := os.WriteFile(dir.File(metadataFile), []byte(`{"version":2}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := dir.Metadata(); err == nil || !strings.Contains(err.Error(), "newer souk") {
		t.Errorf("got %v", err)
	}
}
