package news

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"souk/agents/internal/sentiment"
	"souk/agents/internal/source"
	"souk/internal/model/capability"
	"souk/internal/platform/asset"
	"souk/internal/platform/headline"
	"souk/internal/platform/prose"
)

const defaultLimit = 5

// request says which stories a buyer wants.
type request struct {
	// search is the words to search for; it is empty for the top stories.
	search   string
	topic    prose.Topic
	outlet   *headline.Outlet
	excluded []exclusion
	period   capability.Period
	tone     string
	limit    int
}

// exclusion leaves out the stories about a name, and those of an outlet of that name.
type exclusion struct {
	name   string
	topic  headline.Exclusion
	outlet headline.Outlet
}

func newRequest(in capability.NewsInput) (request, error) {
	if len(prose.Words(in.Topic)) == 0 {
		return request{}, capability.Decline("the topic has no words to search for")
	}
	period, err := in.Period()
	if err != nil {
		return request{}, capability.Decline("%v", err)
	}
	r := request{
		search: strings.Join(prose.Keywords(in.Topic), " "), topic: headline.Topic(in.Topic),
		period: period, tone: in.Tone, limit: cmp.Or(in.Limit, defaultLimit),
	}
	if coin, ok := asset.Coin(in.Topic); ok {
		r.search = strings.ToLower(coin.Name)
	}
	if strings.TrimSpace(in.Outlet) != "" {
		r.outlet = new(headline.FindOutlet(in.Outlet))
	}
	for _, name := range in.Exclude {
		if len(prose.Words(name)) == 0 {
			return request{}, capability.Decline("the exclusion %q has no words to look for", name)
		}
		r.excluded = append(r.excluded, exclusion{name, headline.Exclude(name), headline.FindOutlet(name)})
	}
	return r, nil
}

func (r request) String() string {
	const minute = "2006-01-02 15:04 UTC"
	text := strings.TrimSpace(r.tone + " headlines")
	if r.search != "" {
		text += fmt.Sprintf(" on %q", r.search)
	}
	if r.outlet != nil {
		text += fmt.Sprintf(" from %q", r.outlet.Names[0])
	}
	for _, e := range r.excluded {
		text += fmt.Sprintf(" without %q", e.name)
	}
	if !r.period.Since.IsZero() {
		text += " since " + r.period.Since.UTC().Format(minute)
	}
	if !r.period.Until.IsZero() {
		text += " before " + r.period.Until.UTC().Format(minute)
	}
	return text
}

// wants judges the tone by the title alone, which is all that the buyer gets to read.
func (r request) wants(s story) bool {
	text := s.title + " " + s.blurb
	return s.title != "" && source.IsWebLink(s.link) && r.period.Holds(s.published) &&
		(r.outlet == nil || r.outlet.Published(s.link, s.outlet)) && r.topic.Covers(text) &&
		!slices.ContainsFunc(r.excluded, func(e exclusion) bool { return e.topic.Matches(text) || e.outlet.Published(s.link, s.outlet) }) &&
		(r.tone == "" || sentiment.ByClauses(s.title).Label == r.tone)
}
