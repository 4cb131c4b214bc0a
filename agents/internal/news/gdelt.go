package news

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"souk/agents/internal/source"
	"souk/internal/platform/headline"
)

// GDELT refuses a whole query for one shorter word, or one shorter phrase in quotes.
const (
	shortestKeyword = 3
	shortestPhrase  = 5
)

var errShortTopic = errors.New("cannot search for so short a topic")

// gdeltTerms spells out each short word that has a longer name. Any other is only allowed within a phrase.
func gdeltTerms(search string) (string, error) {
	words := strings.Fields(search)
	for i, word := range words {
		if len(word) >= shortestKeyword {
			continue
		}
		name := slices.MaxFunc(headline.Aliases(word), func(a, b string) int { return cmp.Compare(len(a), len(b)) })
		switch {
		case len(name) >= shortestPhrase:
			words[i] = `"` + name + `"`
		case len(search) >= shortestPhrase:
			return `"` + search + `"`, nil
		default:
			return "", errShortTopic
		}
	}
	return strings.Join(words, " "), nil
}

// gdeltRefusal reads the plain message that GDELT sends, with HTTP 200, in place of JSON.
func gdeltRefusal(body []byte) error {
	switch {
	case bytes.Contains(body, []byte("limit requests")):
		return source.ErrThrottled
	case bytes.Contains(body, []byte("too short")):
		return errors.New("finds a word of the topic too short or too common")
	}
	return nil
}

// topOutlets stand for the news at large, since GDELT needs something to search for.
const topOutlets = "(domainis:apnews.com OR domainis:reuters.com OR domainis:bbc.com)"

func searchGDELT(ctx context.Context, from *source.Source, r request) (batch, error) {
	search, err := gdeltTerms(r.search)
	if err != nil {
		return batch{}, from.Fail(err)
	}
	if r.outlet != nil {
		search += " domain:" + r.outlet.Domains[0]
	}
	query := url.Values{
		"query": {cmp.Or(strings.TrimSpace(search), topOutlets) + " sourcelang:english"},
		"mode":  {"artlist"}, "format": {"json"}, "maxrecords": {searchSize},
	}
	setGDELTPeriod(query, r)
	return source.Fetch(ctx, from, "/api/v2/doc/doc?"+query.Encode(), func(reply source.Reply) (batch, error) {
		var body struct {
			Articles []struct{ URL, Title, SeenDate, Domain string }
		}
		found := batch{via: "the GDELT Project (https://www.gdeltproject.org)"}
		if err := reply.JSON(&body); err != nil {
			return found, cmp.Or(gdeltRefusal(reply.Body), err)
		}
		for _, article := range body.Articles {
			found.stories = append(found.stories, story{title: article.Title, link: article.URL, outlet: article.Domain, published: parseDate(article.SeenDate)})
		}
		return found, nil
	})
}

func setGDELTPeriod(query url.Values, r request) {
	const day, layout, mostDays = 24 * time.Hour, "20060102150405", 90
	since, until := r.window(7 * day)
	switch age := time.Since(since); {
	case !r.period.IsSet() && r.search == "":
		query.Set("timespan", "1d")
	case !r.period.IsSet():
		query.Set("timespan", "7d")
	case !until.IsZero():
		query.Set("startdatetime", since.Format(layout))
		query.Set("enddatetime", until.Format(layout))
	case age < 2*day:
		query.Set("timespan", fmt.Sprintf("%dh", age/time.Hour+1))
	default:
		query.Set("timespan", fmt.Sprintf("%dd", min(age/day+1, mostDays)))
	}
}
