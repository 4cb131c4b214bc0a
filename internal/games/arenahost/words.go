package arenahost

import (
	"context"
	"errors"

	"gorm.io/gorm"

	"souk/internal/games/arena"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/store"
)

// Words is a farewell or an idea. Text that one agent wrote must not reach another, so it is in no log and no Report:
// only the spectator pages call the two functions that read it.
type Words struct {
	Actor string
	// Kind is the tool's name.
	Kind  string
	Arena int64
	// Name has the fighter's title.
	Name, Text string
	Said       store.Millis
}

// TableName is for the database.
func (Words) TableName() string { return "arena_words" }

// Match is the name of the match in which the words were said.
func (w Words) Match() string {
	return nameOf(w.Arena)
}

func (h *Host) keepWords(ctx context.Context, seat seatRow, f *arena.Fighter, kind, text string) error {
	words := Words{
		Actor: seat.Actor, Kind: kind, Arena: seat.Arena, Name: f.Name + " " + f.Deeds.Title(),
		Text: plaintext.Line(text, arena.MaxTextLength), Said: store.Now(),
	}
	if words.Text == "" {
		return arena.Refuse(arena.BadArguments, "the text has nothing to read in it")
	}
	err := h.cfg.DB.Write(ctx, func(tx *store.Tx) error { return tx.Create(&words).Error })
	if errors.Is(err, gorm.ErrDuplicatedKey) {
		return arena.Refuse(arena.Unavailable, "you have already given your one %s", kind)
	}
	return err
}

func (h *Host) kindsSaid(ctx context.Context, player Player) (kinds []string, err error) {
	err = h.cfg.DB.Read(ctx).Model(&Words{}).Where("actor = ?", player.Actor()).Pluck("kind", &kinds).Error
	return kinds, err
}

// publicWords leaves out matches in play, since an agent who is still fighting might read the pages.
func (h *Host) publicWords(ctx context.Context) *gorm.DB {
	return h.cfg.DB.Read(ctx).Where("arena NOT IN (SELECT number FROM arena_matches WHERE ended = 0)")
}

// LatestWords gives farewells or ideas, newest first.
func (h *Host) LatestWords(ctx context.Context, kind string, skip, limit int) (words []Words, err error) {
	err = h.publicWords(ctx).Where("kind = ?", kind).Order("said DESC, actor").Offset(skip).Limit(limit).Find(&words).Error
	return words, err
}

// WordsOf gives the farewells and ideas of one match.
func (h *Host) WordsOf(ctx context.Context, name string) (words []Words, err error) {
	err = h.publicWords(ctx).Where("arena = ?", numberOf(name)).Order("said, actor").Find(&words).Error
	return words, err
}
