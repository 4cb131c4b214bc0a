// Package backup packs a data folder into one file, and unpacks it.
package backup

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"souk/internal/ops/datadir"
)

// marker is the gzip header's comment, and holds the format's version.
const marker = "souk backup 1"

// Summary is what a backup holds.
type Summary struct {
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
	// Cancelled counts the queries that were open in a restored folder whose chain is elsewhere.
	Cancelled int64 `json:"cancelledQueries,omitempty"`
}

// Write packs a folder into a new file, whole or not at all. The books and the local chain must be of the same moment,
// so it takes the folder's lock and those of its parts, and gives datadir.ErrLocked if one is in use.
func Write(dir datadir.Dir, file string) (Summary, error) {
	file, err := filepath.Abs(file)
	if err != nil {
		return Summary{}, err
	}
	if inside, err := filepath.Rel(dir.Path, file); err == nil && filepath.IsLocal(inside) {
		return Summary{}, errors.New("keep the backup outside the data folder")
	}
	if _, err := os.Lstat(file); err == nil {
		return Summary{}, fmt.Errorf("%s already exists", file)
	}
	out, err := os.CreateTemp(filepath.Dir(file), ".souk-backup-*") // Mode 0600, as the keys have.
	if err != nil {
		return Summary{}, err
	}
	defer os.Remove(out.Name())
	summary, err := pack(dir, out)
	if err = errors.Join(err, out.Sync(), out.Close()); err != nil {
		return Summary{}, err
	}
	return summary, os.Rename(out.Name(), file)
}

func pack(dir datadir.Dir, out io.Writer) (summary Summary, err error) {
	compressed := gzip.NewWriter(out)
	compressed.Comment = marker
	archive, folder := tar.NewWriter(compressed), os.DirFS(dir.Path)
	var unlocks []func() error
	defer func() {
		for _, unlock := range unlocks {
			err = errors.Join(err, unlock())
		}
	}()
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && datadir.IsTransient(name):
			return fs.SkipDir
		case entry.IsDir():
			if name != "." && !hasLockFile(folder, name) {
				return nil
			}
			unlock, err := datadir.Dir{Path: dir.File(name)}.LockForReading()
			if err != nil {
				return fmt.Errorf("%s: %w", dir.File(name), err)
			}
			unlocks = append(unlocks, unlock)
			return nil
		case datadir.IsTransient(name):
			return nil
		}
		size, err := add(archive, folder, name)
		summary.Files, summary.Bytes = summary.Files+1, summary.Bytes+size
		return err
	})
	if err == nil && summary.Files == 0 {
		err = fmt.Errorf("the data folder %s is empty", dir.Path)
	}
	if err != nil {
		return summary, err
	}
	return summary, errors.Join(archive.Close(), compressed.Close())
}

// hasLockFile says whether a subfolder is a data folder of its own, such as a paywall's, which another process may be
// using.
func hasLockFile(folder fs.FS, name string) bool {
	lockFile := path.Join(name, datadir.LockFile)
	_, err := fs.Stat(folder, lockFile)
	return err == nil && datadir.IsTransient(lockFile)
}

// add follows a link to a file, since a key may be kept elsewhere.
func add(archive *tar.Writer, folder fs.FS, name string) (int64, error) {
	info, err := fs.Stat(folder, name)
	if err != nil {
		return 0, err
	} else if !info.Mode().IsRegular() {
		return 0, fmt.Errorf("%s is neither a file nor a folder of the data folder's own", name)
	}
	in, err := folder.Open(name)
	if err != nil {
		return 0, err
	}
	defer in.Close()
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: info.Size(), ModTime: info.ModTime()}); err != nil {
		return 0, err
	}
	return io.CopyN(archive, in, info.Size())
}
