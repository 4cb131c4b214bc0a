// Package files stores files by their hash. They are in the database, so every node has them, and so has a backup.
//
// A file is kept while it has a holder, and only a holder can read it: knowing a hash gives no access.
package files

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"

	"souk/internal/platform/store"
)

// chunkBytes bounds one transaction and one read, so that a large file does not hold up payments.
const chunkBytes = 1 << 20

// ErrNotFound reports a file that the holder never had, or has released.
var ErrNotFound = errors.New("the file is not stored")

// Store is safe for concurrent use, also by several nodes.
type Store struct {
	DB *store.DB
}

// Hash is the name under which data is stored.
func Hash(data []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

// Put stores a file for a holder, and gives its hash. It takes several transactions, so name the file elsewhere only
// once it has returned. After a failure it may be called again.
func (s Store) Put(ctx context.Context, holder string, data []byte) (hash string, err error) {
	hash = Hash(data)
	var stored int // Chunks are written in order.
	err = s.DB.Write(ctx, func(tx *store.Tx) error {
		// The update locks the row against Release.
		err := tx.Exec("INSERT INTO files (sha256, bytes) VALUES (?, ?) ON CONFLICT (sha256) DO UPDATE SET bytes = excluded.bytes", hash, len(data)).Error
		if err == nil {
			err = tx.Exec("INSERT INTO file_holders (holder, sha256) VALUES (?, ?) ON CONFLICT DO NOTHING", holder, hash).Error
		}
		if err != nil {
			return err
		}
		return tx.Raw("SELECT COUNT(*) FROM file_chunks WHERE sha256 = ?", hash).Scan(&stored).Error
	})
	for seq := stored; err == nil && seq*chunkBytes < len(data); seq++ {
		chunk := data[seq*chunkBytes : min((seq+1)*chunkBytes, len(data))]
		err = s.DB.Write(ctx, func(tx *store.Tx) error {
			return tx.Exec("INSERT INTO file_chunks (sha256, seq, data) VALUES (?, ?, ?) ON CONFLICT DO NOTHING", hash, seq, chunk).Error
		})
	}
	if err != nil {
		return "", fmt.Errorf("store a file: %w", err)
	}
	return hash, nil
}

// Open reads a holder's file a chunk at a time. A file that is released meanwhile ends in ErrNotFound.
func (s Store) Open(ctx context.Context, holder, hash string) (*io.SectionReader, error) {
	var sizes []int64
	err := s.DB.Read(ctx).Raw("SELECT bytes FROM files JOIN file_holders USING (sha256) WHERE holder = ? AND sha256 = ?", holder, hash).Scan(&sizes).Error
	if err != nil {
		return nil, err
	} else if len(sizes) == 0 {
		return nil, ErrNotFound
	}
	return io.NewSectionReader(&chunks{read: func(seq int64) ([]byte, error) { return s.chunk(ctx, hash, seq) }}, 0, sizes[0]), nil
}

// Read gives the whole of a holder's file.
func (s Store) Read(ctx context.Context, holder, hash string) ([]byte, error) {
	file, err := s.Open(ctx, holder, hash)
	if err != nil {
		return nil, err
	}
	data := make([]byte, file.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

func (s Store) chunk(ctx context.Context, hash string, seq int64) ([]byte, error) {
	var row struct{ Data []byte }
	err := s.DB.Read(ctx).Raw("SELECT data FROM file_chunks WHERE sha256 = ? AND seq = ?", hash, seq).Scan(&row).Error
	if err == nil && len(row.Data) == 0 {
		err = ErrNotFound
	}
	return row.Data, err
}

// chunks is an io.ReaderAt for one reader. It keeps the chunk that it read last.
type chunks struct {
	read func(seq int64) ([]byte, error)
	seq  int64
	data []byte
}

func (c *chunks) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		if seq := at / chunkBytes; c.data == nil || seq != c.seq {
			if c.data, err = c.read(seq); err != nil {
				return n, err
			}
			c.seq = seq
		}
		if at%chunkBytes >= int64(len(c.data)) {
			return n, io.ErrUnexpectedEOF
		}
		n += copy(p[n:], c.data[at%chunkBytes:])
	}
	return n, nil
}

// Release ends all that some holders hold, and deletes the files that no one else does.
func Release(tx *store.Tx, holders ...string) error {
	var hashes []string
	if err := tx.Raw("DELETE FROM file_holders WHERE holder IN ? RETURNING sha256", holders).Scan(&hashes).Error; err != nil {
		return err
	}
	slices.Sort(hashes) // The order in which rows are locked.
	for _, hash := range hashes {
		// Locked in a statement of its own, so that the next one sees a holder that was being added.
		err := tx.Exec("UPDATE files SET bytes = bytes WHERE sha256 = ?", hash).Error
		if err == nil {
			err = tx.Exec("DELETE FROM files WHERE sha256 = ? AND NOT EXISTS (SELECT 1 FROM file_holders WHERE sha256 = ?)", hash, hash).Error
		}
		if err != nil {
			return err
		}
	}
	return nil
}
