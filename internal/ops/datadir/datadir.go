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

// formatVersion covers the folder's layout and its small files. The databases carry their own.
const formatVersion = 1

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

// Metadata is folder.json: the network and registry that a folder was first used with. Keys made for one network are
// never used on another.
type Metadata struct {
	Version int    `json:"version"`
	Network string `json:"network"`
	// RPCURL is the latest that was used. It is "" if the folder holds its own chain.
	RPCURL          string   `json:"rpcUrl,omitempty"`
	FallbackRPCURLs []string `json:"fallbackRpcUrls,omitempty"`
	ContractID      string   `json:"contractId,omitempty"`
	// Funded says that the manager's wallet has had its first money.
	Funded bool `json:"funded,omitempty"`
	// LastChannel is the last of the channel accounts that are known to exist.
	LastChannel string `json:"lastChannel,omitempty"`
	// Deposits says that the node has been given a budget for payment channels, or has found some in its books.
	Deposits bool `json:"deposits,omitempty"`
	// Shared says that its books are in PostgreSQL. The URL is not kept, since it holds a password.
	Shared bool `json:"shared,omitempty"`
	// Migration is the token of the move that copied its books there. Until Shared is set too, the move is unfinished.
	Migration string `json:"migration,omitempty"`
}

const metadataFile = "folder.json"

// Metadata reads folder.json. It gives the zero value for a new folder.
func (d Dir) Metadata() (Metadata, error) {
	var meta Metadata
	if err := d.readJSON(metadataFile, &meta); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Metadata{}, err
	}
	if meta.Version > formatVersion {
		return Metadata{}, fmt.Errorf("the data folder %s has format %d and this souk reads up to %d; use a newer souk",
			d.Path, meta.Version, formatVersion)
	}
	return meta, nil
}

// SaveMetadata writes folder.json. The caller must hold the folder's lock.
func (d Dir) SaveMetadata(meta Metadata) error {
	meta.Version = formatVersion
	return d.writeJSON(metadataFile, meta)
}

func (d Dir) readJSON(name string, into any) error {
	data, err := os.ReadFile(d.File(name))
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
