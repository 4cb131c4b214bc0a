package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"souk/backend"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
)

// dataDir makes the data folder if need be.
func (a *app) dataDir() (datadir.Dir, error) {
	dir, err := a.namedDataDir()
	if err != nil {
		return dir, err
	}
	return datadir.Open(dir.Path)
}

// dataDirWithMetadata is dataDir, with its record of the network and registry that it belongs to.
func (a *app) dataDirWithMetadata() (datadir.Dir, datadir.Metadata, error) {
	dir, err := a.dataDir()
	if err != nil {
		return dir, datadir.Metadata{}, err
	}
	meta, err := dir.Metadata()
	return dir, meta, err
}

// commandLine spells out a souk command for the server or the data folder that this one uses.
func (a *app) commandLine(words ...string) string {
	if a.server != "" {
		return "souk " + strings.Join(words, " ") + " --server " + datadir.ShellWord(a.server)
	}
	return a.folderCommand(words...)
}

// folderCommand spells out a souk command for this one's data folder.
func (a *app) folderCommand(words ...string) string {
	if dir, err := a.dataDir(); err == nil {
		return dir.Command(words...)
	}
	return "souk " + strings.Join(words, " ")
}

// namedDataDir does not make the folder.
func (a *app) namedDataDir() (datadir.Dir, error) {
	if a.dataPath != "" {
		return datadir.Dir{Path: a.dataPath}, nil
	}
	path, err := datadir.Default()
	return datadir.Dir{Path: path}, err
}

// nodeOptions opens the data folder, or a part's own folder inside it. With --server, the node joins that market's chain.
func (a *app) nodeOptions(ctx context.Context, role config.Role, part string) (backend.Options, error) {
	options := backend.Options{Role: role, Settings: a.settings, CancelledKey: a.cancelledKey, Notify: a.notify, Log: a.log}
	var err error
	if options.Dir, err = a.dataDir(); err != nil {
		return options, err
	}
	if part != "" {
		if options.Dir, err = datadir.Open(options.Dir.File(part)); err != nil {
			return options, err
		}
	}
	if a.server != "" {
		if options.Settings, err = a.joinServer(ctx); err != nil {
			return options, err
		}
	}
	meta, err := options.Dir.Metadata()
	if err != nil {
		return options, err
	}
	// Checked here too, since a command that finds an owner starts no node.
	if _, err := options.Settings.Resolve(meta); err != nil {
		return options, usageError("%w", err)
	}
	return options, nil
}

// serverNetwork asks --server which chain it uses.
func (a *app) serverNetwork(ctx context.Context) (wire.Network, error) {
	network, err := a.serverClient().Network(ctx)
	if network.Embedded { // Its own idea of its address may be one that only it can reach.
		network.RPCURL = strings.TrimSuffix(a.server, "/") + "/rpc"
	}
	return network, err
}

func (a *app) joinServer(ctx context.Context) (config.Settings, error) {
	s := a.settings
	network, err := a.serverNetwork(ctx)
	if err != nil {
		return s, err
	}
	// A server's word must not be enough to put a key to use on the network with real money.
	if network.Network != cmp.Or(s.Network, network.Network) || network.Network == config.Pubnet && s.Network == "" {
		return s, usageError("%s is on the network %.20q; to join it, say so with --network", a.server, network.Network)
	}
	s.Network, s.RPCURL, s.ContractID = network.Network, cmp.Or(s.RPCURL, network.RPCURL), cmp.Or(s.ContractID, network.ContractID)
	if err := errors.Join(checkSettings(s), config.CheckURL(s.RPCURL)); err != nil {
		return s, fmt.Errorf("%s does not say which chain it uses (give --rpc-url): %w", a.server, err)
	}
	return s, nil
}

// servingOwner gives the server that has the data folder. Its URL is "" if there is none.
func (a *app) servingOwner() (datadir.Owner, error) {
	dir, err := a.dataDir()
	if err != nil {
		return datadir.Owner{}, err
	}
	owner, _, err := dir.Owner()
	if !owner.Lasting {
		return datadir.Owner{}, err
	}
	return owner, err
}
