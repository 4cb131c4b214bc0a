package acceptance

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"souk/internal/model/capability"
	"souk/internal/platform/headline"
	"souk/internal/platform/prose"
)

type newsOutput struct {
	Items []newsItem `json:"items"`
	Tone  string     `json:"tone"`
}

// newsItem has the fields in which a worker may show that a story is on its topic, though the title does not name it.
type newsItem struct {
	capability.NewsItem
	Description json.RawMessage `json:"description"`
	Summary     json.RawMessage `json:"summary"`
}

func (item newsItem) text() string {
	return strings.Join([]string{item.Title, item.URL, item.Topic, textOf(item.Description), textOf(item.Summary)}, " ")
}

func checkNews(in capability.NewsInput, out newsOutput) error {
	if err := checkCount(in.Limit, len(out.Items)); err != nil {
		return err
	}
	if in.Tone != "" && out.Tone != in.Tone {
		return fmt.Errorf(`only %s news was asked for, and its "tone" does not say that it kept to that`, in.Tone)
	}
	// A story can be on a topic that its title does not name, so one item that names it is enough.
	topic := headline.Topic(in.Topic)
	if !slices.ContainsFunc(out.Items, func(item newsItem) bool { return topic.Touches(item.text()) }) {
		return errors.New("none of its items names the topic")
	}
	for i, item := range out.Items {
		if err := checkItem(in, item.NewsItem); err != nil {
			return fmt.Errorf("item %d %w", i+1, err)
		}
	}
	return nil
}

func checkCount(limit, items int) error {
	if most := cmp.Or(limit, capability.MaxNewsItems); items > most {
		return fmt.Errorf("it has %d items, and the limit was %d", items, most)
	}
	return nil
}

func checkItem(in capability.NewsInput, item capability.NewsItem) error {
	if strings.TrimSpace(in.Outlet) != "" && !mayBeFrom(in.Outlet, item) {
		return errors.New("is not from the outlet that was asked for")
	}
	// Only the name as given counts: a worker need not know the aliases that we know.
	if prose.NewLiteralTopic(in.Exclude...).NamedIn(item.Title) {
		return errors.New("is about something that was excluded")
	}
	period, _ := in.Period()
	published, _ := time.Parse(time.RFC3339, item.PublishedAt)
	if !period.Holds(published) {
		return errors.New(`has no "publishedAt" within the period that was asked for`)
	}
	return nil
}

// mayBeFrom also takes an outlet's name anywhere in the credit or the link, since we know the domains of only a few.
func mayBeFrom(outlet string, item capability.NewsItem) bool {
	site, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(item.URL, "https://"), "http://"), "/")
	name := strings.Join(prose.Keywords(outlet), "")
	return headline.FindOutlet(outlet).Published(item.URL, item.Source) ||
		slices.Contains(prose.Words(site), name) || prose.NewLiteralTopic(outlet).NamedIn(item.Source)
}
