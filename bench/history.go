package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"souk/internal/platform/ctxsync"
	"souk/internal/platform/store"
)

const (
	// The earlier queries are so many real ones, and copies of their records.
	realQueries    = 200
	earlierQueries = 100_000

	databaseFile = "souk.db"
)

// longHistory compares a node that holds the records of 100,000 queries with a new one, over its first thousand.
func longHistory(ctx context.Context, r *rig) ([]row, error) {
	old, err := r.nodeWithHistory(ctx)
	if err != nil {
		return nil, err
	}
	fresh, err := r.serve(ctx, "fresh")
	if err != nil {
		return nil, err
	}
	fresh.stop() // The other has been through its set-up and started again too.
	if fresh, err = r.serve(ctx, "fresh"); err != nil {
		return nil, err
	}
	got, err := r.compareQueries(ctx, 1000/oneByOne.Calls-1, sum, old, fresh)
	if err != nil {
		return nil, err
	}
	oldMB, freshMB := residentMB(old.pid), residentMB(fresh.pid)
	memory := row{
		measure: "memory after those queries", figure: fmt.Sprintf("%.0f MB", oldMB), beside: fmt.Sprintf("the new node: %.0f MB", freshMB),
		result: fmt.Sprintf("%.2f times", oldMB/freshMB), goal: "1.2 or less", met: oldMB/freshMB <= 1.2,
	}
	speed := timeRow("a query after 100,000 earlier ones", got[0].medianTime(), "the first thousand", got[1].medianTime(), 1.2)
	speed.note = "With the long history, " + beyondTheMedian(got)
	return []row{speed, memory}, nil
}

func (r *rig) nodeWithHistory(ctx context.Context) (*server, error) {
	node, err := r.serve(ctx, "old")
	if err != nil {
		return nil, err
	}
	asker, err := node.asker(ctx, sum)
	if err != nil {
		return nil, err
	}
	if _, err := asker.checkedRound(ctx, load{Callers: 1, Calls: realQueries, Length: time.Hour}); err != nil {
		return nil, err
	}
	if err := node.awaitReports(ctx); err != nil {
		return nil, err
	}
	node.stop()
	progress("generating the records of %d queries", earlierQueries)
	if err := multiplyRecords(ctx, node.folder().File(databaseFile)); err != nil {
		return nil, err
	}
	return r.serve(ctx, "old")
}

// tagged gives a copy's key a prefix of its own, so that new rows land all over each index, as real ones do.
func tagged(column string) string {
	return "tag || " + column
}

// grown has every table that grows with the queries, and how a copy differs from the real row.
// The registry's numbers cannot be made up, so a copied record has none.
var grown = map[string]map[string]string{
	"sessions":        {"id": tagged("id")},
	"steps":           {"session_id": tagged("session_id")},
	"session_words":   {"session_id": tagged("session_id")},
	"events":          {"session_id": tagged("session_id")},
	"allowances":      {"scope": "'session/' || tag || scope"},
	"decisions":       {"job": tagged("job"), "session_id": tagged("session_id")},
	"purchases":       {"job": tagged("job"), "session_id": tagged("session_id"), "claim_key": "claim_key || tag"},
	"postings":        {"job": tagged("job")},
	"claims":          {"claim_key": "claim_key || tag", "identifier": "identifier || tag"},
	"records":         {"job_hash": tagged("job_hash"), "number": "0", "batch": "0"},
	"payments":        {"seq": "seq + copy * 1000", "id": tagged("id"), "job": tagged("job"), "tx": tagged("tx")},
	"agent_changes":   {"event_id": "event_id || tag", "job_hash": tagged("job_hash"), "first_record": "0"},
	"workflow_status": {"workflow_uuid": tagged("workflow_uuid")},
}

func multiplyRecords(ctx context.Context, path string) error {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	db.SetMaxOpenConns(1)
	// Only this connection goes without a journal, and only to make the copies.
	const prepare = `PRAGMA journal_mode = OFF; PRAGMA cache_size = -500000;
		CREATE TEMP TABLE copies AS
		WITH RECURSIVE numbers (copy) AS (SELECT 1 UNION ALL SELECT copy + 1 FROM numbers WHERE copy < %d)
		SELECT copy, char(97 + copy %% 26) || lower(hex(randomblob(4))) AS tag FROM numbers`
	if _, err := db.ExecContext(ctx, fmt.Sprintf(prepare, earlierQueries/realQueries-1)); err != nil {
		return err
	}
	for _, table := range slices.Sorted(maps.Keys(grown)) {
		if err := multiplyTable(ctx, db, table); err != nil {
			return fmt.Errorf("copy the rows of %s: %w", table, err)
		}
	}
	return nil
}

func multiplyTable(ctx context.Context, db *sql.DB, table string) error {
	var names string
	if err := db.QueryRowContext(ctx, "SELECT group_concat(name ORDER BY cid) FROM pragma_table_info(?)", table).Scan(&names); err != nil {
		return err
	}
	var values []string
	for column := range strings.SplitSeq(names, ",") {
		values = append(values, cmp.Or(grown[table][column], `"`+column+`"`))
	}
	result, err := db.ExecContext(ctx, fmt.Sprintf("INSERT INTO %[1]s SELECT %[2]s FROM copies CROSS JOIN %[1]s", table, strings.Join(values, ", ")))
	if err != nil {
		return err
	}
	least := int64(earlierQueries - realQueries)
	if table == "agent_changes" { // One summary records many queries.
		least = 1
	}
	copied, err := result.RowsAffected()
	if err == nil && copied < least {
		return fmt.Errorf("only %d were made", copied)
	}
	return err
}

// awaitReports waits until the node's background work has stored all that it does for the real queries.
func (s *server) awaitReports(ctx context.Context) error {
	db, err := store.Open(ctx, s.folder().File(databaseFile))
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	const behind = `SELECT (SELECT count(*) FROM payments) < @queries
		OR (SELECT COALESCE(sum(done + failed + (job_hash <> '')), 0) FROM agent_changes) < @queries
		OR EXISTS (SELECT 1 FROM claims WHERE NOT reported)`
	return ctxsync.Retry(ctx, ctxsync.Polling(), func() (waiting bool, err error) {
		if err := db.Read(ctx).Raw(behind, sql.Named("queries", realQueries)).Scan(&waiting).Error; err != nil || !waiting {
			return false, err
		}
		return true, errors.New("the node's reports did not catch up")
	}, backoff.WithMaxElapsedTime(time.Minute))
}
