package datadir

import (
	"errors"
	"io/fs"
)

const marketFile = "market.json"

type marketNote struct {
	Version int    `json:"version"`
	URL     string `json:"url"`
}

// Market gives the --server URL with which `souk agent` was last run on this folder, or "".
func (d Dir) Market() (string, error) {
	var note marketNote
	if err := d.readJSON(marketFile, &note); !errors.Is(err, fs.ErrNotExist) {
		return note.URL, err
	}
	return "", nil
}

// SaveMarket notes that server.
func (d Dir) SaveMarket(url string) error {
	if noted, err := d.Market(); err == nil && noted == url {
		return nil
	}
	return d.writeJSON(marketFile, marketNote{Version: formatVersion, URL: url})
}
