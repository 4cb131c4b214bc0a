package datadir

import "fmt"

// formatVersion covers the folder's layout and its small files. The databases carry their own.
const formatVersion = 1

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
	if err := d.readJSON(metadataFile, &meta); err != nil {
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
