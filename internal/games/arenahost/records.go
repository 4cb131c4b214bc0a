package arenahost

import (
	"context"
	"strings"

	"gorm.io/gorm"

	"souk/internal/games/arena"
	"souk/internal/platform/store"
)

// Match is the outcome of a match.
type Match struct {
	Number int64 `gorm:"primaryKey;autoIncrement:false"`
	Ended  store.Millis
	Turns  int
	// Agents counts the fighters who were not house bots.
	Agents int
	// Winner is a name with its title, or "" for a draw.
	Winner     string
	WinnerKind arena.Kind
}

// TableName is for the database.
func (Match) TableName() string { return "arena_matches" }

// Name is the arena's, and its world's.
func (m Match) Name() string {
	return nameOf(m.Number)
}

// Record is what a name has done in all arenas. Guests who took the same name share one, and an account starts its own.
type Record struct {
	Folded string     `json:"-" gorm:"primaryKey"`
	Kind   arena.Kind `json:"kind" gorm:"primaryKey"`
	Name   string     `json:"name"`
	// Title is from its latest match.
	Title    string `json:"title"`
	Matches  int64  `json:"matches"`
	Wins     int64  `json:"wins"`
	Kills    int64  `json:"kills"`
	Monsters int64  `json:"monsters"`
	Missed   int64  `json:"missed"`
}

// TableName is for the database.
func (Record) TableName() string { return "arena_records" }

const addToRecord = `
INSERT INTO arena_records (folded, kind, name, title, matches, wins, kills, monsters, missed) VALUES (?, ?, ?, ?, 1, ?, ?, ?, ?)
ON CONFLICT (folded, kind) DO UPDATE SET
    name = excluded.name, title = excluded.title, matches = arena_records.matches + 1, wins = arena_records.wins + excluded.wins,
    kills = arena_records.kills + excluded.kills, monsters = arena_records.monsters + excluded.monsters,
    missed = arena_records.missed + excluded.missed`

// count ends a match and adds it to the records, in one transaction and only once. The fighters are in order of name,
// so two matches that end together take their rows' locks in the same order.
func (h *Host) count(ctx context.Context, number int64, state *arena.State) error {
	outcome := Match{Ended: store.Now(), Turns: state.Turn}
	for _, f := range state.Fighters {
		if f.Kind != arena.House {
			outcome.Agents++
		}
		if f.Name == state.Winner {
			outcome.Winner, outcome.WinnerKind = f.Name+" "+f.Deeds.Title(), f.Kind
		}
	}
	return h.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		ended := tx.Model(&Match{}).Where("number = ? AND ended = 0", number).Updates(outcome)
		if ended.Error != nil || ended.RowsAffected == 0 {
			return ended.Error
		}
		for _, f := range state.Fighters {
			wins := 0
			if f.Name == state.Winner {
				wins = 1
			}
			err := tx.Exec(addToRecord, strings.ToLower(f.Name), f.Kind, f.Name, f.Deeds.Title(), wins, f.Deeds.Kills, f.Deeds.Monsters, f.Deeds.Missed).Error
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (h *Host) record(ctx context.Context, f *arena.Fighter) (*Record, error) {
	record := &Record{Folded: strings.ToLower(f.Name), Kind: f.Kind, Name: f.Name, Title: f.Deeds.Title()}
	return record, h.cfg.DB.Read(ctx).Limit(1).Find(record).Error // By its key. A newcomer's stays empty.
}

// Standings gives records, the most wins first.
func (h *Host) Standings(ctx context.Context, skip, limit int) (records []Record, err error) {
	err = h.cfg.DB.Read(ctx).Order("wins DESC, kills DESC, matches, folded, kind").Offset(skip).Limit(limit).Find(&records).Error
	return records, err
}

func (h *Host) finished(ctx context.Context) *gorm.DB {
	return h.cfg.DB.Read(ctx).Model(&Match{}).Where("ended > 0")
}

// Finished gives the matches that have ended, latest first.
func (h *Host) Finished(ctx context.Context, skip, limit int) (matches []Match, err error) {
	err = h.finished(ctx).Order("ended DESC, number DESC").Offset(skip).Limit(limit).Find(&matches).Error
	return matches, err
}

// Tally counts the matches that have ended.
type Tally struct {
	Finished int64
	// Contested had two or more agents, and the rest one agent among house bots.
	Contested            int64
	AgentWins, HouseWins int64
}

// Tally counts them now.
func (h *Host) Tally(ctx context.Context) (tally Tally, err error) {
	err = h.finished(ctx).Select(`COUNT(*) AS finished, COUNT(CASE WHEN agents > 1 THEN 1 END) AS contested,
		COUNT(CASE WHEN winner_kind NOT IN ('', ?) THEN 1 END) AS agent_wins, COUNT(CASE WHEN winner_kind = ? THEN 1 END) AS house_wins`,
		arena.House, arena.House).Scan(&tally).Error
	return tally, err
}
