package dashboard

import (
	"net/http"

	"souk/internal/model/wire"
)

type sessionsView struct {
	MaySpend bool
	Search   string
	Sessions []wire.SessionSummary
	cursorLinks
}

func (s *site) sessions(r *http.Request) (page, error) {
	search := wire.SessionSearch{Words: r.FormValue("q"), Before: r.FormValue("before"), Limit: wire.DefaultSessions}
	view := sessionsView{Search: search.Words, MaySpend: s.maySpend(r)}
	if view.MaySpend {
		found, err := s.API.Sessions(r.Context(), search)
		if err != nil {
			return page{}, err
		}
		view.Sessions, view.cursorLinks = found.Sessions, linksFrom(r, "before", found.Next, "")
	}
	return page{"sessions", "Your queries", view}, nil
}
