package report

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"gorm.io/gorm"

	"souk/internal/market/wordindex"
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

// Sessions gives a page of a caller's sessions, with what each has spent.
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

// IndexBacklog adds the sessions of earlier releases to the search's index.
func (r Reader) IndexBacklog() store.Retention {
	return wordindex.Backlog(r.DB, func(db *gorm.DB, ids []string) (found []wordindex.Session, err error) {
		err = db.Raw("SELECT id, caller, query FROM sessions WHERE id IN ?", ids).Scan(&found).Error
		return found, err
	})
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
	if db, err = wordindex.Matching(db.Table("sessions"), caller, search.Words); err != nil {
		return nil, err
	}
	if search.Before != "" {
		millis, id, _ := strings.Cut(search.Before, ".")
		created, err := strconv.ParseInt(millis, 10, 64)
		if err != nil || id == "" {
			return nil, wire.Errorf(http.StatusBadRequest, "%.40q is not a place in the list; give the \"next\" of the page before", search.Before)
		}
		db = db.Where("(created, id) < (?, ?)", created, id)
	}
	err = db.Select("id", "query", "status", "budget", "created").Order("created DESC, id DESC").Limit(search.Limit).Find(&queries).Error
	return queries, err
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
