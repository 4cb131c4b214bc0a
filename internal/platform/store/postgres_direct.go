package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// ConnectPostgres makes one plain connection, which neither changes the schema nor joins the nodes.
func ConnectPostgres(ctx context.Context, address string, offline bool) (*pgx.Conn, error) {
	config, err := poolConfig(address, offline)
	if err != nil {
		return nil, err
	}
	return pgx.ConnectConfig(ctx, config.ConnConfig)
}

// HasNodes says whether any node has a lease.
func HasNodes(ctx context.Context, tx pgx.Tx) (has bool, err error) {
	err = tx.QueryRow(ctx, "SELECT EXISTS (SELECT 1 FROM nodes)").Scan(&has)
	return has, err
}

// HasAgreement says whether a database, which may have no schema yet, holds that value of a shared setting.
func HasAgreement(ctx context.Context, connection *pgx.Conn, name, value string) (has bool, err error) {
	if err = connection.QueryRow(ctx, "SELECT to_regclass('agreements') IS NOT NULL").Scan(&has); err != nil || !has {
		return false, err
	}
	err = connection.QueryRow(ctx, "SELECT EXISTS (SELECT 1 FROM agreements WHERE name = $1 AND value = $2)", name, value).Scan(&has)
	return has, err
}

// AddAgreements stores settings that all nodes must share.
func AddAgreements(ctx context.Context, tx pgx.Tx, agreements map[string]string) error {
	var rows [][]any
	for name, value := range agreements {
		rows = append(rows, []any{name, value})
	}
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"agreements"}, []string{"name", "value"}, pgx.CopyFromRows(rows))
	return err
}
