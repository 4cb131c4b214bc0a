// Package wordindex finds a caller's sessions by the words of their queries. It owns the table session_words, whose rows
// are deleted with their session.
package wordindex

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"gorm.io/gorm"

	"souk/internal/platform/store"
)

const (
	// maxWords bounds a session's rows. One with more has the single word tooMany, and every search reads its query.
	maxWords = 128
	tooMany  = " "
	// isUnindexed holds for that row, and for the empty word of a session that is older than the index.
	isUnindexed = "word <= ' '"
	// maxLookups bounds the words of a search that are looked up. The rest only filter.
	maxLookups = 6
	// commonWord is the number of sessions from which a page is filled sooner by reading from the newest.
	commonWord = 1000
	// rowsPerInsert is above maxWords, and within both databases' bounds on parameters.
	rowsPerInsert = 500
)

type wordRow struct{ SessionID, Word, Caller string }

func (wordRow) TableName() string { return "session_words" }

// Add indexes a session's query, in one statement.
func Add(tx *store.Tx, sessionID, caller, query string) error {
	return insert(tx, rowsOf(sessionID, caller, query))
}

func rowsOf(sessionID, caller, query string) (rows []wordRow) {
	words := wordsOf(query)
	if len(words) > maxWords {
		words = []string{tooMany}
	}
	for _, word := range words {
		rows = append(rows, wordRow{sessionID, word, caller})
	}
	return rows
}

func insert(tx *store.Tx, rows []wordRow) error {
	for batch := range slices.Chunk(rows, rowsPerInsert) {
		if err := tx.Later().Create(&batch).Error; err != nil {
			return err
		}
	}
	return nil
}

// Remove takes a session out of the index.
func Remove(tx *store.Tx, sessionID string) error {
	return tx.Exec("DELETE FROM session_words WHERE session_id = ?", sessionID).Error
}

// Session is what the index needs of one.
type Session struct{ ID, Caller, Query string }

// Backlog indexes the sessions that are older than the index, at the pace of pruning.
func Backlog(db *store.DB, read func(db *gorm.DB, ids []string) ([]Session, error)) store.Retention {
	return store.Retention{What: "unindexed queries", Prune: func(ctx context.Context, _ time.Time, limit int) (int, error) {
		var ids []string
		if err := db.Read(ctx).Model(&wordRow{}).Where("word = ''").Limit(limit).Pluck("session_id", &ids).Error; err != nil || len(ids) == 0 {
			return 0, err
		}
		return len(ids), db.Write(ctx, func(tx *store.Tx) error {
			if err := tx.Exec("DELETE FROM session_words WHERE session_id IN ?", ids).Error; err != nil {
				return err
			}
			waiting, err := read(tx.DB, ids)
			if err != nil {
				return err
			}
			var rows []wordRow
			for _, s := range waiting {
				rows = append(rows, rowsOf(s.ID, s.Caller, s.Query)...)
			}
			return insert(tx, rows)
		})
	}}
}

// Matching narrows a query of sessions to the caller's that have each word of a search, in any case, at the start of a word.
func Matching(sessions *gorm.DB, caller, search string) (*gorm.DB, error) {
	words := wordsOf(search)
	slices.SortStableFunc(words, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	words = words[:min(len(words), maxLookups)]
	sessions, err := candidates(sessions, caller, words)
	if err != nil {
		return nil, err
	}
	for word := range strings.FieldsSeq(search) {
		condition, values := queryContains(sessions, word)
		sessions = sessions.Where(condition, values...)
	}
	for _, word := range words {
		// A count, since PostgreSQL would turn EXISTS into a join and read all the rows of a common word.
		sessions = sessions.Where("(SELECT COUNT(*) FROM session_words WHERE session_id = sessions.id AND ("+isUnindexed+" OR word BETWEEN ? AND ?)) > 0",
			word, lastStartingWith(word))
	}
	return sessions, nil
}

// candidates narrows the caller's sessions to those of the first word that is rare, if any is.
func candidates(sessions *gorm.DB, caller string, words []string) (*gorm.DB, error) {
	const lookup = "SELECT session_id FROM session_words WHERE caller = ? AND "
	for _, word := range words {
		var ids []string
		err := sessions.Session(&gorm.Session{NewDB: true}).Raw(lookup+"word BETWEEN ? AND ? UNION ALL "+lookup+isUnindexed+" LIMIT ?",
			caller, word, lastStartingWith(word), caller, commonWord).Scan(&ids).Error
		if err != nil || len(ids) < commonWord {
			return sessions.Where("id IN ?", ids), err
		}
	}
	return sessions.Where("caller = ?", caller), nil
}

func lastStartingWith(prefix string) string {
	return prefix + string(unicode.MaxRune)
}

var escapeLike = strings.NewReplacer("!", "!!", "%", "!%", "_", "!_")

// queryContains is the condition that a query has the word, in any case. Both databases ignore only ASCII's case here,
// so the word's other letters are lowered one by one.
func queryContains(db *gorm.DB, word string) (condition string, values []any) {
	like := " LIKE "
	if db.Name() == "postgres" {
		like = " ILIKE "
	}
	lowered, replaced := "query", map[rune]bool{}
	for _, letter := range word {
		for form := letter; letter >= utf8.RuneSelf && !replaced[form]; form = unicode.SimpleFold(form) {
			replaced[form] = true
			if form != fold(form) {
				lowered, values = "replace("+lowered+", ?, ?)", append(values, string(form), string(fold(form)))
			}
		}
	}
	return lowered + like + "? ESCAPE '!'", append(values, "%"+escapeLike.Replace(strings.Map(fold, word))+"%")
}
