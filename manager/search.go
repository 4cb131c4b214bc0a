package manager

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"gorm.io/gorm"

	"souk/internal/market/wordindex"
	"souk/internal/model/wire"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

// Search gives a page of a caller's sessions, with what each has spent.
func Search(ctx context.Context, db *store.DB, caller string, search wire.SessionSearch) (wire.Sessions, error) {
	page := wire.Sessions{Sessions: []wire.SessionSummary{}}
	if err := checkSearch(search); err != nil {
		return page, err
	}
	err := db.View(ctx, func(db *gorm.DB) error {
		size := search.Limit
		search.Limit++ // The extra row shows that there is another page.
		rows, err := findSessions(db, caller, search)
		if err != nil || len(rows) == 0 {
			return err
		}
		if len(rows) > size {
			rows = rows[:size]
			page.Next = fmt.Sprintf("%d.%s", rows[size-1].Created, rows[size-1].ID)
		}
		ids := make([]string, len(rows))
		for i, row := range rows {
			ids[i] = row.ID
		}
		balances, err := buyer.BalancesOf(db, ids...)
		for _, row := range rows {
			page.Sessions = append(page.Sessions, wire.SessionSummary{
				ID: row.ID, Query: row.Query, Status: row.Status, Budget: row.Budget, Spent: balances[row.ID].Spent, CreatedAt: row.Created.Time(),
			})
		}
		return err
	})
	return page, err
}

// IndexBacklog adds the sessions of earlier releases to the search's index.
func IndexBacklog(db *store.DB) store.Retention {
	return wordindex.Backlog(db, func(db *gorm.DB, ids []string) (found []wordindex.Session, err error) {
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

func findSessions(db *gorm.DB, caller string, search wire.SessionSearch) (rows []sessionRow, err error) {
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
	err = db.Select("id", "query", "status", "budget", "created").Order("created DESC, id DESC").Limit(search.Limit).Find(&rows).Error
	return rows, err
}
