package migrate

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"souk/internal/platform/engine"
)

// ownRows are the tables whose rows describe the database that has them: its format, and the nodes that run on it.
var ownRows = []string{"goose_db_version", "dbos_migrations", "nodes", "locks", "writers"}

// table is one of PostgreSQL's.
type table struct {
	Schema, Name string
	// OfEngine says that it is in the workflow engine's schema. In SQLite it stands among the others.
	OfEngine bool
	// Needs names the other tables that its foreign keys refer to.
	Needs []string
}

func (t table) quoted() string {
	return pgx.Identifier{t.Schema, t.Name}.Sanitize()
}

func targetTables(ctx context.Context, tx pgx.Tx) ([]table, error) {
	rows, _ := tx.Query(ctx, `SELECT n.nspname::text, c.relname::text, n.nspname <> current_schema(), ARRAY(
			SELECT p.relname::text FROM pg_constraint k JOIN pg_class p ON p.oid = k.confrelid WHERE k.conrelid = c.oid AND p.oid <> c.oid)
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE c.relkind IN ('r', 'p') AND n.nspname IN (current_schema(), `+engine.SchemaSQL+`) ORDER BY 1, 2`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[table])
}

// parentsFirst puts each table after those that it refers to.
func parentsFirst(tables []table) (ordered []table) {
	seen := map[string]bool{}
	var visit func(table)
	visit = func(t table) {
		if seen[t.quoted()] {
			return
		}
		seen[t.quoted()] = true
		for _, other := range tables {
			if slices.Contains(t.Needs, other.Name) {
				visit(other)
			}
		}
		ordered = append(ordered, t)
	}
	for _, t := range tables {
		visit(t)
	}
	return ordered
}

// countRows gives the size of each table of a SQLite database.
func countRows(ctx context.Context, db *sql.DB) (map[string]int64, error) {
	var names string
	err := db.QueryRowContext(ctx, "SELECT group_concat(name) FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'").Scan(&names)
	if err != nil {
		return nil, err
	}
	counts := map[string]int64{}
	for name := range strings.SplitSeq(names, ",") {
		var count int64
		if err := db.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+pgx.Identifier{name}.Sanitize()).Scan(&count); err != nil {
			return nil, err
		}
		counts[name] = count
	}
	return counts, nil
}

// copyTable gives a table the rows that it has in SQLite, and says how many that was.
func copyTable(ctx context.Context, from *sql.DB, to pgx.Tx, t table) (int64, error) {
	rows, err := from.QueryContext(ctx, "SELECT * FROM "+pgx.Identifier{t.Name}.Sanitize())
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return 0, err
	}
	described, err := to.Prepare(ctx, "", fmt.Sprintf(`SELECT "%s" FROM %s`, strings.Join(columns, `", "`), t.quoted()))
	if err != nil {
		return 0, err
	}
	values, pointers := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		pointers[i] = &values[i]
	}
	copied, err := to.CopyFrom(ctx, pgx.Identifier{t.Schema, t.Name}, columns, pgx.CopyFromFunc(func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		err := rows.Scan(pointers...)
		for i, field := range described.Fields {
			values[i] = convert(values[i], field.DataTypeOID)
		}
		return values, err
	}))
	if err != nil {
		return 0, err
	}
	return copied, advanceSequences(ctx, to, t)
}

// convert gives a value its column's type, which SQLite does not hold it to. Text is cleaned as on any write to PostgreSQL.
func convert(value any, columnType uint32) any {
	switch v := value.(type) {
	case int64:
		if columnType == pgtype.BoolOID {
			return v != 0
		}
	case []byte:
		return convert(string(v), columnType)
	case string:
		if columnType == pgtype.ByteaOID {
			return []byte(v)
		}
		return strings.ToValidUTF8(strings.ReplaceAll(v, "\x00", "\uFFFD"), "\uFFFD")
	}
	return value
}

// advanceSequences makes each column that numbers itself go on after the copied rows.
func advanceSequences(ctx context.Context, tx pgx.Tx, t table) error {
	rows, _ := tx.Query(ctx, `SELECT format('SELECT setval(%L, MAX(%I)) FROM %s HAVING MAX(%2$I) > 0', sequence, attname, $1::text)
		FROM pg_attribute, pg_get_serial_sequence($1::text, attname) AS sequence
		WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped AND sequence IS NOT NULL`, t.quoted())
	statements, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err == nil && len(statements) > 0 {
		_, err = tx.Exec(ctx, strings.Join(statements, "; "))
	}
	return err
}
