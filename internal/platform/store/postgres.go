package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"

	"souk/migrations"
)

// oldestPostgres is the first with idle_session_timeout.
const oldestPostgres = 14

// OpenPostgres creates or upgrades the schema of a database that several nodes share, and joins them.
func OpenPostgres(ctx context.Context, address string, offline bool) (*DB, error) {
	config, err := poolConfig(address, offline)
	if err != nil {
		return nil, err
	}
	db := &DB{}
	if err := db.openPostgres(ctx, config); err != nil {
		return nil, errors.Join(fmt.Errorf("open the database %q at %s: %w", config.ConnConfig.Database, config.ConnConfig.Host, err), db.Close())
	}
	return db, nil
}

func (db *DB) openPostgres(ctx context.Context, config *pgxpool.Config) (err error) {
	id := strings.ToLower(rand.Text()[:12])
	config.ConnConfig.RuntimeParams["application_name"] = connectionName(id)
	connections := &sockets{}
	config.ConnConfig.DialFunc = connections.track(config.ConnConfig.DialFunc)
	if db.postgres, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return err
	}
	db.writePool = stdlib.OpenDBFromPool(db.postgres)
	if err := db.migratePostgres(ctx, config.ConnConfig); err != nil {
		return err
	}
	if db.lease, err = acquireLease(ctx, id, config, connections); err != nil {
		return err
	}
	db.lease.background.Go(db.sendOutbox)
	if db.writer, err = gorm.Open(dialect{&postgres.Dialector{Config: &postgres.Config{Conn: db.writePool}}}, ormConfig()); err != nil {
		return err
	}
	retrying := retryingPool{DB: db.writePool, postgres: db.postgres, lease: db.lease}
	if db.reader, err = gorm.Open(dialect{&postgres.Dialector{Config: &postgres.Config{Conn: retrying}}}, ormConfig()); err != nil {
		return err
	}
	return db.awaitAbsentNodes(ctx)
}

// migratePostgres lets nodes that start together take turns. The lock ends with its connection.
func (db *DB) migratePostgres(ctx context.Context, config *pgx.ConnConfig) error {
	guard, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer guard.Close(ctx)
	if err := checkServer(ctx, guard); err != nil {
		return err
	}
	if _, err := guard.Exec(ctx, "SET idle_session_timeout = '5min'; SELECT pg_advisory_lock(1, hashtext(current_schema()))"); err != nil {
		return err
	}
	files, err := withByteOrder(migrations.Files)
	if err != nil {
		return err
	}
	return migrate(ctx, goose.DialectPostgres, db.writePool, files)
}

func checkServer(ctx context.Context, connection *pgx.Conn) error {
	var (
		version           int
		encoding, commits string
	)
	err := connection.QueryRow(ctx, `SELECT current_setting('server_version_num')::int / 10000,
		current_setting('server_encoding'), current_setting('synchronous_commit')`).Scan(&version, &encoding, &commits)
	switch {
	case err != nil:
		return err
	case version < oldestPostgres:
		return fmt.Errorf("it is PostgreSQL %d, and souk needs %d or later", version, oldestPostgres)
	case encoding != "UTF8":
		return fmt.Errorf("its encoding is %s, and souk needs UTF8", encoding)
	case commits == "off":
		return errors.New("its synchronous_commit is off, so a crash could take back a payment that was already sent")
	}
	return nil
}
