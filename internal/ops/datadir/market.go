package datadir

const marketFile = "market.json"

type marketNote struct {
	Version int    `json:"version"`
	URL     string `json:"url"`
}

// Market gives the --server URL with which `souk agent` was last run on this folder, or "".
func (d Dir) Market() (string, error) {
	var note marketNote
	err := d.readJSON(marketFile, &note)
	return note.URL, err
}

// SaveMarket notes that server.
func (d Dir) SaveMarket(url string) error {
	if noted, err := d.Market(); err == nil && noted == url {
		return nil
	}
	return d.writeJSON(marketFile, marketNote{Version: formatVersion, URL: url})
}
