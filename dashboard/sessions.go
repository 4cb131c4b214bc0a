package dashboard

import (
	"net/http"

	"souk/internal/model/wire"
)

type sessionsView struct {
	MaySpend      bool
	Search        string
	Sessions      []wire.SessionSummary
	Newest, Older string
}

func (s *site) sessions(r *http.Request) (page, error) {
	search := wire.SessionSearch{Words: r.FormValue("q"), Before: r.FormValue("before"), Limit: wire.DefaultSessions}
	view := sessionsView{Search: search.Words}
	if _, view.MaySpend = s.Caller(r.Context()); view.MaySpend {
		found, err := s.Sessions(r.Context(), search)
		if err != nil {
			return page{}, err
		}
		view.Sessions = found.Sessions
		if search.Before != "" {
			view.Newest = withParameter(r, "before", "")
		}
		if found.Next != "" {
			view.Older = withParameter(r, "before", found.Next)
		}
	}
	return page{"sessions", "Your queries", view}, nil
}
