// Package datadir is the data folder: its lock, its keys, and the file that binds it to one network.
package datadir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Dir is a data folder that exists.
type Dir struct {
	Path string
}

// Default is the folder that is used when none is named.
func Default() (string, error) {
	if base := os.Getenv("XDG_DATA_HOME"); base != "" {
		return filepath.Join(base, "souk"), nil
	}
	base, err := userDataDir()
	if err != nil {
		return "", fmt.Errorf("find a data folder (name one with --data): %w", err)
	}
	return filepath.Join(base, "souk"), nil
}

func userDataDir() (string, error) {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return os.UserConfigDir()
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}

// Open makes the folder if need be.
func Open(path string) (Dir, error) {
	absolute, err := filepath.Abs(path)
	if err == nil {
		err = os.MkdirAll(absolute, 0o700)
	}
	if err != nil {
		return Dir{}, fmt.Errorf("cannot use the data folder %s: %w", path, err)
	}
	return Dir{Path: absolute}, nil
}

// File names a file in the folder.
func (d Dir) File(name string) string {
	return filepath.Join(d.Path, name)
}

// TryWrite says why a file of that size cannot be written to the folder now. It leaves no file behind.
func (d Dir) TryWrite(size int) error {
	file, err := os.CreateTemp(d.Path, probePrefix)
	if err != nil {
		return err
	}
	_, err = file.Write(make([]byte, size))
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}

// IsMissingOrEmpty says whether a database's file has nothing in it. Opening the database to find out would make one.
func IsMissingOrEmpty(path string) bool {
	info, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0
}

// readJSON leaves into as it is if there is no such file.
func (d Dir) readJSON(name string, into any) error {
	data, err := os.ReadFile(d.File(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", d.File(name), err)
	}
	return nil
}

func (d Dir) writeJSON(name string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return Replace(d.File(name), append(data, '\n'))
}

// Replace writes a private file whole or not at all.
func Replace(path string, data []byte) error {
	return place(path, data, os.Rename)
}

// place writes a temporary file, and gives it its name with put. os.Rename replaces an existing one; os.Link refuses to.
func place(path string, data []byte, put func(temporary, path string) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = put(file.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	// Makes the new name durable too, where the system can.
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
	return nil
}
