package datadir

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

const verifiedFolder = "verified"

// LastCheck reads what was noted when the log at an address was last verified. If it never was, into stays as it is.
func (d Dir) LastCheck(address string, into any) error {
	return d.readJSON(checkFile(address), into)
}

// SaveCheck notes a verified log, for the next check to compare with.
func (d Dir) SaveCheck(address string, value any) error {
	if err := os.MkdirAll(d.File(verifiedFolder), 0o700); err != nil {
		return err
	}
	return d.writeJSON(checkFile(address), value)
}

func checkFile(address string) string {
	sum := sha256.Sum256([]byte(address))
	return filepath.Join(verifiedFolder, fmt.Sprintf("%x.json", sum[:16]))
}
