package dashboard

import (
	"net/http"
	"net/url"
	"strconv"

	"souk/internal/model/wire"
)

// pager is the place of one page in a list. A link that is "" leads nowhere. Total is 0 if it is not known.
type pager struct {
	Number          int
	From, To, Total int
	Previous, Next  string
}

// paginate cuts out the page that the request names.
func paginate[T any](r *http.Request, all []T, size int) ([]T, pager) {
	wanted, _ := strconv.Atoi(r.FormValue("page"))
	last := max((len(all)+size-1)/size, 1)
	number := min(max(wanted, 1), last)
	from, to := (number-1)*size, min(number*size, len(all))
	place := pager{Number: number, From: from + 1, To: to, Total: len(all)}
	if number > 1 {
		place.Previous = withParameter(r, "page", strconv.Itoa(number-1))
	}
	if number < last {
		place.Next = withParameter(r, "page", strconv.Itoa(number+1))
	}
	return all[from:to], place
}

// cursorLinks lead through a list that is read from a cursor, newest first. A link that is "" leads nowhere.
type cursorLinks struct {
	Newest, Older string
}

// linksFrom takes the parameter that holds the cursor, the next page's cursor or "", and the list's anchor or "".
func linksFrom(r *http.Request, parameter, next, anchor string) (links cursorLinks) {
	if r.FormValue(parameter) != "" {
		links.Newest = withParameter(r, parameter, "") + anchor
	}
	if next != "" {
		links.Older = withParameter(r, parameter, next) + anchor
	}
	return links
}

// cutPage takes up to one row more than a page, and gives the page with the next one's cursor, or "" if there is none.
func cutPage[T any](rows []T, size int, cursorOf func(T) string) (page []T, next string) {
	if len(rows) <= size {
		return rows, ""
	}
	return rows[:size], cursorOf(rows[size-1])
}

// readPosition reads the cursor of a log, which is a number.
func readPosition(r *http.Request, fallback int64) (int64, error) {
	text := r.FormValue("before")
	if text == "" {
		return fallback, nil
	}
	position, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, wire.Errorf(http.StatusBadRequest, "%.40q is not a place in the log", text)
	}
	return position, nil
}

// withParameter is the request's own address with one parameter changed, or removed if the value is "".
func withParameter(r *http.Request, name, value string) string {
	query := r.URL.Query()
	if query.Set(name, value); value == "" {
		query.Del(name)
	}
	return (&url.URL{Path: r.URL.Path, RawQuery: query.Encode()}).String()
}
