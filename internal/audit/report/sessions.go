package report

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"gorm.io/gorm"

	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

// Query is a line in a caller's list of sessions. Unlike the rest of the record, it is private.
type Query struct {
	ID      string
	Query   string
	Status  session.Status
	Budget  money.Amount
	Created store.Millis
}

// Queries lists a caller's latest sessions.
func (r Reader) Queries(ctx context.Context, caller string, limit int) ([]Query, error) {
	return findQueries(r.DB.Read(ctx), caller, wire.SessionSearch{Limit: limit})
}

// Sessions gives a page of a caller's sessions, with what each has spent. A search reads the caller's queries from the
// newest until the page is full, so one that finds little reads them all.
func (r Reader) Sessions(ctx context.Context, caller string, search wire.SessionSearch) (wire.Sessions, error) {
	page := wire.Sessions{Sessions: []wire.SessionSummary{}}
	if err := checkSearch(search); err != nil {
		return page, err
	}
	err := r.DB.View(ctx, func(db *gorm.DB) error {
		size := search.Limit
		search.Limit++ // The extra row shows that there is another page.
		queries, err := findQueries(db, caller, search)
		if err != nil {
			return err
		}
		if len(queries) > size {
			queries = queries[:size]
			page.Next = fmt.Sprintf("%d.%s", queries[size-1].Created, queries[size-1].ID)
		}
		spent, err := spentOn(db, queries)
		for _, q := range queries {
			page.Sessions = append(page.Sessions, wire.SessionSummary{
				ID: q.ID, Query: q.Query, Status: q.Status, Budget: q.Budget, Spent: spent[q.ID], CreatedAt: q.Created.Time(),
			})
		}
		return err
	})
	return page, err
}

func checkSearch(search wire.SessionSearch) error {
	switch {
	case search.Limit < 1 || search.Limit > wire.MaxSessions:
		return wire.Errorf(http.StatusBadRequest, "a page has from 1 to %d sessions", wire.MaxSessions)
	case len(search.Words) > wire.MaxSearchBytes:
		return wire.Errorf(http.StatusBadRequest, "the words of a search have at most %d bytes", wire.MaxSearchBytes)
	case !utf8.ValidString(search.Words) || strings.ContainsRune(search.Words, 0):
		return wire.Errorf(http.StatusBadRequest, "the words of a search must be UTF-8 text, with no NUL")
	}
	return nil
}

func findQueries(db *gorm.DB, caller string, search wire.SessionSearch) (queries []Query, err error) {
	db = db.Table("sessions").Select("id", "query", "status", "budget", "created").Where("caller = ?", caller)
	if search.Before != "" {
		millis, id, _ := strings.Cut(search.Before, ".")
		created, err := strconv.ParseInt(millis, 10, 64)
		if err != nil || id == "" {
			return nil, wire.Errorf(http.StatusBadRequest, "%.40q is not a place in the list; give the \"next\" of the page before", search.Before)
		}
		db = db.Where("(created, id) < (?, ?)", created, id)
	}
	for word := range strings.FieldsSeq(search.Words) {
		condition, values := queryContains(db, word)
		db = db.Where(condition, values...)
	}
	err = db.Order("created DESC, id DESC").Limit(search.Limit).Find(&queries).Error
	return queries, err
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

// fold goes by way of the capital, which two small letters can share, as σ and ς do.
func fold(letter rune) rune {
	return unicode.ToLower(unicode.ToUpper(letter))
}

func spentOn(db *gorm.DB, queries []Query) (map[string]money.Amount, error) {
	if len(queries) == 0 {
		return nil, nil
	}
	ids := make([]string, len(queries))
	for i, query := range queries {
		ids[i] = query.ID
	}
	balances, err := buyer.BalancesOf(db, ids...)
	spent := map[string]money.Amount{}
	for id, balance := range balances {
		spent[id] = balance.Spent
	}
	return spent, err
}
