// Package headline tells what a headline is about, and whose it is. The news workers choose by it, and buyers check by it.
package headline

import (
	"regexp"
	"slices"
	"strings"

	"souk/internal/platform/asset"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/prose"
)

// synonyms are names for one thing.
var synonyms = [][]string{
	{"ai", "artificial intelligence"}, {"tech", "technology"}, {"crypto", "cryptocurrency"},
	{"uk", "britain", "united kingdom"}, {"usa", "united states"}, {"eu", "european union"}, {"fed", "federal reserve"},
	{"etf", "exchange traded fund"}, {"nft", "non fungible token"}, {"ev", "evs", "electric vehicle", "electric car"},
	{"ipo", "initial public offering"}, {"sec", "securities exchange commission"}, {"defi", "decentralized finance"},
}

// parts are names that belong to a topic, and do not stand for it: news without bitcoin may still be about crypto.
var parts = map[string][]string{"crypto": {"bitcoin"}}

// Aliases lists a name with the others under which headlines carry it.
func Aliases(name string) []string {
	names := []string{name, plaintext.Clean(name)}
	if coin, ok := asset.Coin(name); ok {
		if names = append(names, coin.Name); asset.IsPlainTicker(coin.Code) {
			names = append(names, coin.Code)
		}
	}
	terms := prose.Terms(strings.Join(prose.Keywords(name), " "))
	for _, group := range synonyms {
		if slices.ContainsFunc(group, func(other string) bool { return slices.Equal(prose.Terms(other), terms) }) {
			names = slices.Concat(names, group, parts[group[0]])
		}
	}
	return names
}

// Topic is a topic under all its names.
func Topic(name string) prose.Topic {
	return prose.NewTopic(Aliases(name)...)
}

// Exclusion is something that a reader does not want to hear about.
type Exclusion struct {
	names prose.Topic
	// ticker is that of an excluded coin. Some are also words, so it counts only in capitals.
	ticker *regexp.Regexp
}

// Exclude makes an exclusion of a name and its aliases.
func Exclude(name string) Exclusion {
	e := Exclusion{names: prose.NewLiteralTopic(Aliases(name)...)}
	if coin, ok := asset.Coin(name); ok {
		e.ticker = regexp.MustCompile(`\b(` + strings.Join(coin.Tickers(), "|") + `)\b`)
	}
	return e
}

// Matches says whether a text names what is excluded.
func (e Exclusion) Matches(text string) bool {
	return e.names.NamedIn(text) || e.ticker != nil && e.ticker.MatchString(text)
}
