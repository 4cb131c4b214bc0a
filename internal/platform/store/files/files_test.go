package files

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
)

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(data)
	return data
}

func (s Store) release(t *testing.T, holder string) error {
	return s.DB.Write(t.Context(), func(tx *store.Tx) error { return Release(tx, holder) })
}

func (s Store) chunkCount(t *testing.T) (n int) {
	expect.NoError(t, s.DB.Read(t.Context()).Raw("SELECT COUNT(*) FROM file_chunks").Scan(&n).Error)
	return n
}

func TestAFileIsStoredOnceUntilItsLastHolderLetsGo(t *testing.T) {
	s := Store{storetest.Open(t)}
	for size, chunks := range map[int]int{0: 0, 1: 1, chunkBytes: 1, 2*chunkBytes + 1: 3} {
		data := noise(size)
		hash := expect.Must(s.Put(t.Context(), "a", data))
		if _, err := s.Read(t.Context(), "b", hash); !errors.Is(err, ErrNotFound) {
			t.Errorf("one who only knows the hash: %v", err)
		}
		expect.Must(s.Put(t.Context(), "b", data))
		expect.Equal(t, "chunks of two holders", s.chunkCount(t), chunks)
		expect.NoError(t, s.release(t, "a"))
		expect.Equal(t, "read back", bytes.Equal(expect.Must(s.Read(t.Context(), "b", hash)), data), true)
		expect.NoError(t, s.release(t, "b"))
		expect.Equal(t, "chunks of none", s.chunkCount(t), 0)
	}
}

func TestPutFinishesAFileThatWasCutShort(t *testing.T) {
	s, data := Store{storetest.Open(t)}, noise(2*chunkBytes)
	hash := expect.Must(s.Put(t.Context(), "a", data))
	expect.NoError(t, s.DB.Write(t.Context(), func(tx *store.Tx) error { return tx.Exec("DELETE FROM file_chunks WHERE seq = 1").Error }))
	if _, err := s.Read(t.Context(), "a", hash); !errors.Is(err, ErrNotFound) {
		t.Errorf("half a file: %v", err)
	}
	expect.Must(s.Put(t.Context(), "a", data))
	expect.Equal(t, "read back", bytes.Equal(expect.Must(s.Read(t.Context(), "a", hash)), data), true)
}

func TestOneHoldersReleaseNeverTakesAnothersFile(t *testing.T) {
	s, data := Store{storetest.Open(t)}, noise(100)
	var holders sync.WaitGroup
	for i := range 4 {
		holders.Go(func() {
			for range 10 {
				hash, err := s.Put(t.Context(), fmt.Sprint(i), data)
				if err == nil {
					_, err = s.Read(t.Context(), fmt.Sprint(i), hash)
				}
				if err = errors.Join(err, s.release(t, fmt.Sprint(i))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	holders.Wait()
	expect.Equal(t, "chunks left", s.chunkCount(t), 0)
}
