package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// ConnectPostgres makes one plain connection, which neither changes the schema nor joins the nodes.
func ConnectPostgres(ctx context.Context, address string, offline bool) (*pgx.Conn, error) {
	config, err := parseURL(address)
	if err != nil {
		return nil, fmt.Errorf("the database's URL: %w", err)
	}
	if offline {
		config.ConnConfig.LookupFunc = lookUpLoopback
	}
	return pgx.ConnectConfig(ctx, config.ConnConfig)
}
