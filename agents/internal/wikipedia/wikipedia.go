// Package wikipedia reads the introductions of English Wikipedia's articles.
package wikipedia

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"souk/agents/internal/source"
	"souk/internal/platform/asset"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/prose"
)

// Licence is the credit that goes with every use of an article.
const Licence = "Wikipedia, excerpted under CC BY-SA 4.0, https://creativecommons.org/licenses/by-sa/4.0"

const (
	maxTitleRunes = 100
	maxIntroRunes = 3000
)

// Article is the start of one article.
type Article struct {
	Title, Intro, URL string
}

type page struct {
	Key, Title, Excerpt, Description string
	// Alias is the redirect that the search matched, as "WW2" for World War II.
	Alias string `json:"matched_title"`
}

func (p page) isDisambiguation() bool {
	return strings.HasSuffix(p.Title, "(disambiguation)") || strings.Contains(strings.ToLower(p.Description), "disambiguation page") ||
		strings.Contains(p.Description, "referred to by the same term")
}

var (
	errNoArticle = fmt.Errorf("an article on the topic was %w", source.ErrNotFound)
	coinSense    = prose.NewTopic("cryptocurrency", "blockchain", "payment", "currency", "stablecoin")
)

// Find gives the articles that best match a topic: at least one, and at most limit.
func Find(ctx context.Context, from *source.Source, topic string, limit int) ([]Article, error) {
	query := topic
	coin, named := asset.Coin(topic)
	_, meant := asset.InTopic(topic) // "Avalanche" names a coin, but alone it means snow.
	isCoin := named && meant
	if isCoin {
		query = coin.Name
	}
	pages, err := source.Fetch(ctx, from, "/w/rest.php/v1/search/page?limit=8&q="+url.QueryEscape(query), func(reply source.Reply) ([]page, error) {
		var body struct{ Pages []page }
		err := reply.JSON(&body)
		return slices.DeleteFunc(body.Pages, page.isDisambiguation), err
	})
	if err != nil {
		return nil, err
	}
	about := prose.NewTopic(query) // A search matches words anywhere in an article, however far from its subject.
	if isCoin {
		// A coin shares its name with much else.
		pages = preferring(pages, func(p page) bool { return coinSense.Covers(p.Title + " " + p.Description + " " + p.Excerpt) })
	}
	var articles []Article
	failure := from.Fail(errNoArticle)
	for _, p := range pages[:min(len(pages), limit+2)] {
		article, err := read(ctx, from, p.Key)
		if errors.Is(err, source.ErrNotFound) {
			continue
		} else if err != nil {
			failure = err
			break
		}
		if about.Covers(p.Alias+" "+article.Title+" "+article.Intro) && !slices.Contains(articles, article) {
			if articles = append(articles, article); len(articles) == limit {
				break
			}
		}
	}
	if len(articles) == 0 {
		return nil, failure
	}
	return articles, nil
}

// preferring keeps the pages that pass, or all of them if none does.
func preferring(pages []page, passes func(page) bool) []page {
	if passing := slices.DeleteFunc(slices.Clone(pages), func(p page) bool { return !passes(p) }); len(passing) > 0 {
		return passing
	}
	return pages
}

func read(ctx context.Context, from *source.Source, key string) (Article, error) {
	return source.Fetch(ctx, from, "/api/rest_v1/page/summary/"+url.PathEscape(key), func(reply source.Reply) (Article, error) {
		if reply.Status == http.StatusNotFound {
			return Article{}, errNoArticle
		}
		var body struct{ Type, Title, Extract string }
		if err := reply.JSON(&body); err != nil {
			return Article{}, err
		}
		if body.Type == "disambiguation" || strings.TrimSpace(body.Extract) == "" {
			return Article{}, errNoArticle
		}
		return Article{
			Title: plaintext.Line(body.Title, maxTitleRunes),
			Intro: plaintext.Line(body.Extract, maxIntroRunes),
			URL:   "https://en.wikipedia.org/wiki/" + url.PathEscape(key),
		}, nil
	})
}
