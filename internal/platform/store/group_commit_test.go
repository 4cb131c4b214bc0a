package store

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
)

func openFile(t *testing.T) *DB {
	db, err := Open(t.Context(), filepath.Join(t.TempDir(), "souk.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func storedScopes(t *testing.T, db *DB) (scopes []string) {
	if err := db.Read(t.Context()).Table("allowances").Order("scope").Pluck("scope", &scopes).Error; err != nil {
		t.Error(err)
	}
	return scopes
}

// writeTogether runs writes in one group, the first of them first. Each inserts its number, and then does its own part.
func writeTogether(t *testing.T, db *DB, parts ...func(*Tx) error) []error {
	outcomes, begun := make([]error, len(parts)), make(chan struct{})
	var writers sync.WaitGroup
	for i, part := range parts {
		writers.Go(func() {
			defer func() {
				if recover() != nil {
					outcomes[i] = errPanicked
				}
			}()
			outcomes[i] = db.Write(t.Context(), func(tx *Tx) error {
				if i == 0 {
					close(begun)
					for db.groups.waiting.Load() < int64(len(parts)-1) {
						runtime.Gosched()
					}
				}
				return errors.Join(tx.Exec("INSERT INTO allowances VALUES (?, 1)", fmt.Sprint(i)).Error, part(tx))
			})
			if outcomes[i] == nil && !slices.Contains(storedScopes(t, db), fmt.Sprint(i)) {
				t.Errorf("write %d returned before its commit", i)
			}
		})
		<-begun
	}
	writers.Wait()
	return outcomes
}

func succeed(*Tx) error { return nil }

func TestARefusalUndoesOnlyItsOwnWriteOfAGroup(t *testing.T) {
	db, refused := openFile(t), errors.New("refused")
	got := writeTogether(t, db, succeed, func(*Tx) error { return refused }, func(*Tx) error {
		if early := storedScopes(t, db); len(early) > 0 {
			t.Errorf("%v were committed apart", early)
		}
		return nil
	})
	if got[0] != nil || !errors.Is(got[1], refused) || got[2] != nil || !slices.Equal(storedScopes(t, db), []string{"0", "2"}) {
		t.Errorf("got %v, and %v are stored", got, storedScopes(t, db))
	}
}

func TestNoWriteOfALostGroupSucceeds(t *testing.T) {
	for name, spoil := range map[string]func(*Tx) error{
		"a panic":    func(*Tx) error { panic("a bug") },
		"a rollback": func(tx *Tx) error { return tx.Exec("INSERT OR ROLLBACK INTO allowances VALUES ('0', 1)").Error },
		"a failed commit": func(tx *Tx) error {
			return tx.Exec("PRAGMA defer_foreign_keys = ON; INSERT INTO events VALUES ('no such session', 1, '')").Error
		},
	} {
		t.Run(name, func(t *testing.T) {
			db := openFile(t)
			if got := writeTogether(t, db, succeed, spoil); got[0] == nil || got[1] == nil {
				t.Errorf("got %v", got)
			}
			if got := writeTogether(t, db, succeed); got[0] != nil || !slices.Equal(storedScopes(t, db), []string{"0"}) {
				t.Errorf("the next write got %v, and %v are stored", got, storedScopes(t, db))
			}
		})
	}
}

func TestAKeptStatementCanRunInsideItsOwnLoop(t *testing.T) {
	const query = "SELECT ? UNION ALL SELECT 7"
	var got []int
	err := openFile(t).Write(t.Context(), func(tx *Tx) error {
		for n := range 2 {
			rows, err := tx.Raw(query, n).Rows()
			for err == nil && rows.Next() {
				var outer int
				var inner []int
				err = errors.Join(rows.Scan(&outer), tx.Raw(query, 5).Scan(&inner).Error)
				got = append(append(got, outer), inner...)
			}
			if err != nil {
				return err
			}
			if err := errors.Join(rows.Err(), rows.Close()); err != nil {
				return err
			}
		}
		return nil
	})
	if want := []int{0, 5, 7, 7, 5, 7, 1, 5, 7, 7, 5, 7}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v (%v), want %v", got, err, want)
	}
}
