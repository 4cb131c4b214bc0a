package receipt

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
)

// Files lists the files that the query was given for its money.
func (r Receipt) Files() (files []session.File) {
	for _, h := range r.hires() {
		if !h.subHire {
			files = append(files, h.Files...)
		}
	}
	return files
}

func (f *faults) checkFiles(where string, h Hire) {
	if len(h.Files) > 0 && h.Output == nil {
		f.add("%s: it has files, and no output", where)
	}
	for _, file := range h.Files {
		if !stellarrpc.IsHash(file.SHA256) || file.Bytes <= 0 || file.Name != plaintext.Filename(file.Name, "") {
			f.add("%s: the file %.120q has no valid name, size and hash", where, file.Name)
		}
	}
}

// MissingFiles lists as faults the receipt's files that a folder does not hold, under any name.
func (r Receipt) MissingFiles(folder fs.FS) ([]string, error) {
	entries, err := fs.ReadDir(folder, ".")
	if err != nil {
		return nil, err
	}
	wanted, present := r.Files(), map[string]bool{}
	for _, entry := range entries {
		info, err := fs.Stat(folder, entry.Name())
		if err != nil || !info.Mode().IsRegular() || !slices.ContainsFunc(wanted, func(f session.File) bool { return int64(f.Bytes) == info.Size() }) {
			continue
		}
		hash, err := hashOf(folder, entry.Name())
		if err != nil {
			return nil, err
		}
		present[hash] = true
	}
	var missing faults
	for _, file := range wanted {
		if !present[file.SHA256] {
			missing.add("the file %s is not in the folder, or has been changed", file)
		}
	}
	return missing, nil
}

func hashOf(folder fs.FS, name string) (string, error) {
	file, err := folder.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}
