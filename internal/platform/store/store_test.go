package store

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWriteIsAllOrNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "odd name?#%41.db")
	db, err := Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for _, name := range []string{path, path + "-wal"} {
		if info, err := os.Stat(name); err != nil || info.Mode().Perm() != 0o600 {
			t.Fatalf("%s: %v, %v", name, info, err)
		}
	}
	announced := 0
	for _, outcome := range []error{errors.New("refused"), nil} {
		err := db.Write(t.Context(), func(tx *Tx) error {
			tx.AfterCommit(func() { announced++ })
			return errors.Join(tx.Exec("INSERT INTO allowances VALUES ('a', 1)").Error, outcome)
		})
		if !errors.Is(err, outcome) {
			t.Errorf("got %v, want %v", err, outcome)
		}
	}
	var rows int64
	if db.Read(t.Context()).Table("allowances").Count(&rows); rows != 1 || announced != 1 {
		t.Errorf("%d rows and %d announcements, want one of each", rows, announced)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "souk.db")
	db, err := Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := db.Pool().Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1)"); err != nil {
		t.Fatal(err)
	}
	db.Close()
	if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), "newer souk") {
		t.Errorf("got %v", err)
	}
}
