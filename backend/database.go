package backend

import (
	"context"
	"errors"
	"fmt"
	"os"

	"souk/internal/ops/datadir"
	"souk/internal/platform/store"
)

type databaseOpener func(context.Context, Options, datadir.Metadata) (*store.DB, error)

var errNeedsDatabaseURL = errors.New("this data folder keeps its books in PostgreSQL, so it needs --database-url")

// openOwnDatabase opens the data folder's SQLite file, for a node that never joins a cluster.
func openOwnDatabase(ctx context.Context, o Options, meta datadir.Metadata) (*store.DB, error) {
	if o.Settings.DatabaseURL == "" && meta.Shared {
		return nil, errNeedsDatabaseURL
	}
	path := o.Dir.File(datadir.BooksFile)
	// A folder has its database before it is bound to a network. Look first, since opening would make a new one.
	if meta.Network != "" && datadir.IsMissingOrEmpty(path) {
		if err := o.checkNewBooks(path + " is missing or empty"); err != nil {
			return nil, err
		}
	}
	return store.Open(ctx, path)
}

// checkNewBooks refuses to go on with empty books in place of lost ones, unless the user asks for that.
func (o Options) checkNewBooks(finding string) error {
	if o.Settings.NewBooks {
		return nil
	}
	return fmt.Errorf("%s, but this data folder has been used. Without its books, daily caps start again from zero and "+
		"a repeated --id pays again. Put them back or restore a backup; to accept the loss, run once with --new-books", finding)
}

// openDatabase opens the data folder's SQLite file, or joins the cluster on --database-url. A folder never has
// both, since two databases for the same keys would each miss what the other had spent.
func openDatabase(ctx context.Context, o Options, meta datadir.Metadata) (*store.DB, error) {
	switch {
	case o.Settings.DatabaseURL == "" && o.Settings.KeySeed != "" && !meta.Shared:
		return nil, errors.New("--key-seed is for nodes that share a database, so it needs --database-url")
	case o.Settings.DatabaseURL == "":
		return openOwnDatabase(ctx, o, meta)
	case hasOwnDatabase(o.Dir):
		return nil, errors.New("this data folder has a database of its own, so it cannot use --database-url; move it there with souk migrate, or use another --data folder")
	}
	return store.OpenPostgres(ctx, o.Settings.DatabaseURL, o.Settings.Offline)
}

// openChainDatabase is openDatabase for a node that uses a chain, which a cluster must then share too. A folder that
// brought its own chain to PostgreSQL keeps it, and other nodes reach it there.
func openChainDatabase(ctx context.Context, o Options, meta datadir.Metadata) (*store.DB, error) {
	if o.Settings.DatabaseURL != "" && o.Settings.Embedded() && !hasOwnDatabase(o.Dir) && (meta.Migration == "" || meta.Network == "") {
		return nil, errors.New("nodes that share a database must share a chain too: run souk localnet and give its --rpc-url, or give --network")
	}
	return openDatabase(ctx, o, meta)
}

func hasOwnDatabase(dir datadir.Dir) bool {
	_, err := os.Stat(dir.File(datadir.BooksFile))
	return err == nil
}
