package world

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"sync"

	"github.com/stellar/go-stellar-sdk/keypair"
	"golang.org/x/mod/sumdb/tlog"
	"gorm.io/gorm"

	"souk/internal/platform/plaintext"
	"souk/internal/platform/store"
)

// A page ends at whichever bound it reaches first.
const (
	PageEvents = 1000
	pageBytes  = 2 << 20
)

var (
	// ErrNotFound reports a name that no world has.
	ErrNotFound = errors.New("no such world")
	// ErrSealed reports a log that is not public yet.
	ErrSealed = errors.New("this log holds secrets of play, and is published when its round ends")
	// ErrUnknownRules reports a log that this build cannot replay.
	ErrUnknownRules = errors.New("this souk does not know the world's rules; use a newer one")
)

var worldName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,63}$`)

// LogStore holds a node's worlds, open or not, and gives their logs to readers.
type LogStore struct {
	db     *store.DB
	keeper *keypair.Full
	log    *slog.Logger

	mu   sync.Mutex
	open map[string]func() (Checkpoint, error)
}

// NewLogStore makes a log store whose worlds are founded, ticked and checkpointed with the keeper's key.
func NewLogStore(db *store.DB, keeper *keypair.Full, log *slog.Logger) *LogStore {
	return &LogStore{db: db, keeper: keeper, log: log, open: map[string]func() (Checkpoint, error){}}
}

type worldRow struct {
	Name       string `gorm:"primaryKey"`
	Rules      string
	Sealed     bool
	Checkpoint string
	Snapshot   string
	Created    store.Millis
}

func (worldRow) TableName() string { return "worlds" }

type eventRow struct {
	World    string
	Position int64
	Event    string
	Hash     string
}

func (eventRow) TableName() string { return "world_events" }

func (s *LogStore) find(ctx context.Context, name string, columns ...string) (worldRow, error) {
	var row worldRow
	if !worldName.MatchString(name) {
		return row, ErrNotFound
	}
	err := s.db.Read(ctx).Select(columns).Take(&row, "name = ?", name).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		err = ErrNotFound
	}
	return row, err
}

func (s *LogStore) events(ctx context.Context, name string, from int64, limit int) (rows []eventRow, err error) {
	err = s.db.Read(ctx).Select("position", "event", "hash").Where("world = ? AND position >= ?", name, from).
		Order("position").Limit(limit).Find(&rows).Error
	return rows, err
}

// Names lists the worlds of one rule set that are sealed, or those that are not, newest first.
func (s *LogStore) Names(ctx context.Context, rules string, sealed bool, limit int) (names []string, err error) {
	err = s.db.Read(ctx).Model(&worldRow{}).Where("rules = ? AND sealed = ?", rules, sealed).
		Order("created DESC, name DESC").Limit(limit).Pluck("name", &names).Error
	return names, err
}

// Checkpoint gives a world's latest checkpoint, which is public even while its log is sealed.
func (s *LogStore) Checkpoint(ctx context.Context, name string) (Checkpoint, error) {
	s.mu.Lock()
	live := s.open[name]
	s.mu.Unlock()
	if live != nil {
		return live()
	}
	row, err := s.find(ctx, name, "checkpoint")
	if err != nil {
		return Checkpoint{}, err
	}
	return ParseCheckpoint(row.Checkpoint)
}

// Page is a run of a log's events.
type Page struct {
	// Events are the exact bytes that were hashed, so encode a page with plaintext.JSON, which leaves them so.
	Events []json.RawMessage `json:"events"`
	// Hashes has each event's hash as it was when the event was logged.
	Hashes []tlog.Hash `json:"hashes"`
	// Next is where the following page starts. A page with no events is the end, for now.
	Next int64 `json:"next"`
}

// Page reads up to limit events of a public log.
func (s *LogStore) Page(ctx context.Context, name string, from int64, limit int) (Page, error) {
	page := Page{Events: []json.RawMessage{}, Hashes: []tlog.Hash{}, Next: from}
	if row, err := s.find(ctx, name, "sealed"); err != nil {
		return page, err
	} else if row.Sealed {
		return page, ErrSealed
	}
	rows, err := s.events(ctx, name, from, min(max(limit, 1), PageEvents))
	if err != nil {
		return page, err
	}
	size := 0
	for _, row := range rows {
		size += len(row.Event)
		if size > pageBytes {
			break
		}
		hash, err := tlog.ParseHash(row.Hash)
		if err != nil {
			return page, fmt.Errorf("event %d of %s is damaged: %w", row.Position, name, err)
		}
		event := json.RawMessage(row.Event)
		if !json.Valid(event) { // Served as a string, so that a verifier can reach it and name it.
			event, _ = plaintext.JSON(row.Event)
		}
		page.Events, page.Hashes, page.Next = append(page.Events, event), append(page.Hashes, hash), row.Position+1
	}
	return page, nil
}
