package dashboard

import (
	"net/http"

	"souk/internal/model/wire"
	"souk/internal/platform/plaintext"
)

const (
	eventsPerPage = 30
	// latestEvents is how many the front page and a bucket show.
	latestEvents = 7
)

type timelineView struct {
	Capability string
	Events     []wire.MarketEvent
	cursorLinks
}

func (s *site) timeline(r *http.Request) (page, error) {
	view := timelineView{Capability: plaintext.Line(r.FormValue("capability"), maxSearchRunes)}
	found, err := s.reports.Timeline(r.Context(), view.Capability, r.FormValue("before"), eventsPerPage)
	view.Events, view.cursorLinks = found.Events, linksFrom(r, "before", found.Next, "")
	return page{"timeline", "What happened", view}, err
}

// demoControls is the panel with which a visitor takes part in the demo.
type demoControls struct {
	Shown, MaySpend bool
	// Capability is the bucket in view, or "".
	Capability string
}

func (s *site) demoControls(r *http.Request, capability string) demoControls {
	return demoControls{Shown: s.Demo, MaySpend: s.maySpend(r), Capability: capability}
}
