// Package migrations holds the database's schema as numbered SQL. The highest number is the format's version.
//
// The SQL is the subset that SQLite and PostgreSQL share. Times are Unix milliseconds; money is in the asset's
// smallest unit.
//
// It is part of the souk program, and no promised Go API.
package migrations

import "embed"

// Files holds the migrations, for goose.
//
//go:embed *.sql
var Files embed.FS
