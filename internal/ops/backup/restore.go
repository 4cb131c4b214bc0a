package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"souk/internal/ops/datadir"
	"souk/internal/platform/store"
)

// A file that says it holds more than these is not unpacked.
const (
	maxFiles = 1_000_000
	maxBytes = 1 << 40
)

// CancelQueries stops the queries that are open in some books, and counts them.
type CancelQueries func(context.Context, *store.DB) (int64, error)

// Restore unpacks a backup into a folder that holds no data. If the backup is damaged, it unpacks nothing.
func Restore(ctx context.Context, dir datadir.Dir, backup io.Reader, cancel CancelQueries) (Summary, error) {
	if present, err := os.ReadDir(dir.Path); err != nil {
		return Summary{}, err
	} else if slices.ContainsFunc(present, func(entry os.DirEntry) bool { return !datadir.IsTransient(entry.Name()) }) {
		return Summary{}, fmt.Errorf("%s is not empty; restore into a new --data folder", dir.Path)
	}
	lock, err := dir.Lock()
	if err != nil {
		return Summary{}, err
	}
	defer os.Remove(dir.File(datadir.LockFile))
	defer lock.Close()
	// Inside the folder, which may be a disk of its own.
	staging, err := os.MkdirTemp(dir.Path, ".restoring-*")
	if err != nil {
		return Summary{}, err
	}
	defer os.RemoveAll(staging)
	summary, err := unpack(staging, backup)
	if err != nil {
		return Summary{}, err
	}
	if summary.Cancelled, err = cancelRestoredQueries(ctx, datadir.Dir{Path: staging}, cancel); err != nil {
		return Summary{}, err
	}
	unpacked, err := os.ReadDir(staging)
	for _, entry := range unpacked {
		err = errors.Join(err, os.Rename(filepath.Join(staging, entry.Name()), dir.File(entry.Name())))
	}
	return summary, err
}

// cancelRestoredQueries cancels the open queries of a restored folder that uses an outside chain, which was not rolled
// back with it. The check that a node makes at its start would miss payments whose results never reached the registry.
func cancelRestoredQueries(ctx context.Context, dir datadir.Dir, cancel CancelQueries) (cancelled int64, err error) {
	meta, err := dir.Metadata()
	if err != nil || meta.RPCURL == "" {
		return 0, err
	}
	if datadir.IsMissingOrEmpty(dir.File(datadir.BooksFile)) {
		return 0, nil
	}
	db, err := store.Open(ctx, dir.File(datadir.BooksFile))
	if err != nil {
		return 0, err
	}
	cancelled, err = cancel(ctx, db)
	return cancelled, errors.Join(err, db.Close())
}

func unpack(into string, backup io.Reader) (Summary, error) {
	compressed, err := gzip.NewReader(backup)
	switch {
	case err != nil || !strings.HasPrefix(compressed.Comment, "souk backup "):
		return Summary{}, errors.New("this is not a file that souk backup made")
	case compressed.Comment != marker:
		return Summary{}, errors.New("the backup has a newer format than this souk reads; use a newer souk")
	}
	var summary Summary
	for archive := tar.NewReader(compressed); err == nil; {
		var header *tar.Header
		if header, err = archive.Next(); err != nil {
			break
		}
		summary.Files, summary.Bytes = summary.Files+1, summary.Bytes+min(header.Size, maxBytes)
		switch {
		case header.Typeflag != tar.TypeReg || !filepath.IsLocal(header.Name):
			err = fmt.Errorf("%.80q is not a file of a data folder", header.Name)
		case summary.Files > maxFiles || summary.Bytes >= maxBytes:
			err = errors.New("it is too large")
		default:
			err = extract(filepath.Join(into, header.Name), archive)
		}
	}
	if errors.Is(err, io.EOF) { // The checksum is at the very end.
		_, err = io.Copy(io.Discard, io.LimitReader(compressed, 1<<20))
	}
	if err != nil {
		return Summary{}, fmt.Errorf("the backup cannot be unpacked: %w", err)
	}
	return summary, nil
}

func extract(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Sync(), out.Close())
}
