package store

import (
	"context"
)

// Publish tells the other nodes where to reach this one.
func (db *DB) Publish(ctx context.Context, url string) error {
	return db.Write(ctx, func(tx *Tx) error {
		return tx.Later().Exec("UPDATE nodes SET url = ? WHERE id = ?", url, db.Node()).Error
	})
}

// Others gives the URLs that the other nodes have published.
func (db *DB) Others(ctx context.Context) (urls []string, err error) {
	err = db.Read(ctx).Raw("SELECT url FROM nodes WHERE id <> ? AND url <> ''", db.Node()).Scan(&urls).Error
	return urls, err
}

// Holder gives the URL of the other node that holds a lock, or "".
func (db *DB) Holder(ctx context.Context, lock string) (url string, err error) {
	err = db.Read(ctx).Raw("SELECT url FROM locks JOIN nodes ON nodes.id = locks.node WHERE name = ? AND id <> ?", lock, db.Node()).Scan(&url).Error
	return url, err
}

// OwnAddress is this machine's IP address as PostgreSQL sees it, or "" over a Unix socket.
func (db *DB) OwnAddress(ctx context.Context) (address string, err error) {
	err = db.Read(ctx).Raw("SELECT COALESCE(host(inet_client_addr()), '')").Scan(&address).Error
	return address, err
}
