package backend

import (
	"context"
	"errors"

	"souk/internal/ops/datadir"
	"souk/internal/ops/migrate"
)

var errUnfinishedMove = errors.New("this data folder's move to PostgreSQL was interrupted; run souk migrate again to finish it")

// Migrate moves a data folder's books to the PostgreSQL database of the settings. It gives datadir.ErrLocked if another
// process has the folder.
func Migrate(ctx context.Context, o Options) (_ migrate.Summary, err error) {
	lock, err := o.Dir.Lock()
	if err != nil {
		return migrate.Summary{}, err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	agreements, err := clusterConfigOf(o.Dir)
	if err != nil {
		return migrate.Summary{}, err
	}
	return migrate.Move{
		Dir: o.Dir, URL: o.Settings.DatabaseURL, Offline: o.Settings.Offline, Agreements: agreements, Log: o.Log,
	}.Run(ctx)
}

// clusterConfigOf gives a lone node's network, registry and keys, so that no node with others can take its books.
func clusterConfigOf(dir datadir.Dir) (map[string]string, error) {
	meta, err := dir.Metadata()
	if err != nil {
		return nil, err
	}
	names, err := dir.KeyNames()
	if err != nil {
		return nil, err
	}
	settings := map[string]string{clusterNetwork: meta.Network, clusterRegistry: meta.ContractID}
	for _, name := range names {
		key, err := dir.Key(name)
		if err != nil {
			return nil, err
		}
		settings[keyPrefix+name] = key.Address()
	}
	return settings, nil
}
