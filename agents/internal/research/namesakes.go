package research

import (
	"slices"
	"strings"
	"unicode"

	"souk/agents/internal/wikipedia"
	"souk/internal/model/capability"
	"souk/internal/platform/asset"
	"souk/internal/platform/prose"
)

// The fields in which things most often share a name, each by the words that hardly occur outside it.
var (
	cryptoField = termsOf(`crypto cryptocurrency blockchain token coin stablecoin bitcoin ethereum defi wallet ledger payments trading
		traders bullish bearish etf usdc protocol mainnet`)
	fields = []map[string]bool{
		cryptoField,
		termsOf("game gameplay gamer gaming playstation ps5 ps4 xbox nintendo dlc rpg console multiplayer sequel"),
		termsOf("film movie album song singer band actor actress trailer tv episode concert novel"),
		termsOf("football soccer nfl nba league coach quarterback striker playoff tournament touchdown championship hockey baseball"),
		termsOf("astronomer telescope galaxy planet supernova nebula orbit nasa cosmic spacecraft"),
		termsOf("species wildlife zoo animal habitat rainforest cub poacher snake endangered"),
		termsOf("recipe fruit orchard harvest pie cider bake"),
		termsOf("car vehicle suv sedan automaker carmaker automotive"),
		termsOf("software programming developer compiler smartphone technology app computer"),
	}
)

// ownParts follow a name and still mean its bearer.
var ownParts = prose.Set("Foundation Development Labs Network Lumens Inc Group")

func termsOf(text string) map[string]bool {
	return prose.Set(strings.Join(prose.Terms(text), " "))
}

// sense is what a topic means, as far as its article and the list of coins tell.
type sense struct {
	name []string
	// known has the terms that go with it, less those of its name.
	known  map[string]bool
	isCoin bool
	// isProper says that the name always has a capital.
	isProper bool
}

// withoutNamesakes leaves out the headlines about another thing of the topic's name, such as a game called after a coin.
// It keeps those that it cannot tell.
func withoutNamesakes(topic string, articles []wikipedia.Article, items []capability.NewsItem) []capability.NewsItem {
	const longestName = 2 // A longer one is seldom shared.
	s := sense{name: prose.Keywords(topic), known: map[string]bool{}}
	if len(articles) > 0 && len(s.name) > 0 {
		s.known = termsOf(articles[0].Title + " " + articles[0].Intro)
		s.isProper = !strings.Contains(articles[0].Intro, " "+s.name[0])
	}
	if coin, ok := asset.InTopic(topic); ok && !coin.Fiat {
		s.name, s.isCoin = prose.Words(coin.Name), true
		s.known[strings.ToLower(coin.Code)] = true
	}
	if len(s.known) == 0 || len(s.name) == 0 || len(s.name) > longestName {
		return items
	}
	for _, word := range s.name {
		delete(s.known, prose.Stem(word))
	}
	return slices.DeleteFunc(items, func(item capability.NewsItem) bool { return s.isNamesake(item.Title) })
}

func (s sense) isNamesake(title string) bool {
	var ours, foreign int
	for _, term := range prose.Terms(title) {
		field := slices.IndexFunc(fields, func(field map[string]bool) bool { return field[term] })
		switch {
		case slices.ContainsFunc(s.name, func(word string) bool { return prose.Stem(word) == term }):
		case s.known[term], field >= 0 && s.belongsTo(field):
			ours++
		case field >= 0:
			foreign++
		}
	}
	isLonger, isCommon := s.form(title)
	// A coin is one thing, where a firm has products under its name, in any field.
	if s.isCoin {
		isOther := (isLonger || isCommon) && asset.IsOrdinaryWord(s.name[0]) // Papers write bitcoin with no capital too.
		return ours == 0 && (foreign > 0 || isOther) || foreign > ours && isOther
	}
	return ours == 0 && (foreign > 1 || foreign > 0 && isLonger || isCommon && s.isProper)
}

func (s sense) belongsTo(field int) bool {
	for term := range fields[field] {
		if s.known[term] {
			return true
		}
	}
	return s.isCoin && field == 0
}

// form says whether a headline has the name as the start of a longer one, or as a common word. Capitals show nothing
// where every word has one.
func (s sense) form(title string) (isLonger, isCommon bool) {
	const shortWord = 3
	words := strings.Fields(title)
	isCapitalized := func(word string) bool { return unicode.IsUpper([]rune(word)[0]) }
	if !slices.ContainsFunc(words, func(word string) bool { return len(word) > shortWord && unicode.IsLower([]rune(word)[0]) }) {
		return false, false
	}
	at := slices.IndexFunc(words, func(word string) bool {
		return strings.EqualFold(strings.Trim(word, `"'“‘,.:`), s.name[len(s.name)-1])
	})
	if at < 0 {
		return false, false
	}
	if next := at + 1; next < len(words) && strings.TrimRight(words[at], `,.:"'`) == words[at] {
		isLonger = isCapitalized(words[next]) && words[next] != strings.ToUpper(words[next]) && !ownParts[words[next]]
	}
	return isLonger, unicode.IsLower([]rune(words[at])[0])
}
