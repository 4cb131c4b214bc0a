package rules

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"souk/internal/capability"
	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

var (
	// newsNouns ask for the news by name.
	newsNouns = []string{
		"news|headlines|headline|newspaper|newspapers|newsflash",
		"top|latest|breaking|recent|trending|main|lead|biggest|big stories|story|articles|developments|happenings",
		"current|world events|affairs", "front page",
	}
	// newsIdioms ask for it only when they have a topic: "what's happening" alone is a greeting.
	newsIdioms = []string{
		"what is|has|was been? currently? happening|trending|happened|new", "what happened", "what is|has been? going on",
		"latest|update|updates|developments|articles|stories|coverage|scoop on|about|with|regarding|from|in",
		"anything new|happening|happen", "catch me up", "fill me in", "keep me updated|posted|informed", "what is the latest", "up to date|speed on|with",
	}
	newsCues = slices.Concat(newsNouns, newsIdioms)

	// newsWords may surround a topic without being part of it.
	newsWords = union(frame, lex.Words(`news headlines headline stories story articles article latest recent recently newest top breaking
		trending hot hottest big biggest main major important most popular fresh daily morning evening afternoon tonight day
		week yesterday lately moment past last hour hours read play open put turn list listen watch search browse display
		regarding concerning around related relating involving covering surrounding over into update updates happening
		happened going anything something everything all whole interesting general report reports reported reporting
		briefing brief bulletin flash coverage developments items piece saying says said according published posted
		section page front channel website site app feed please more other few couple available made making`))
	worldWords = lex.Words("world worlds global globe globally international internationally worldwide planet")
	localWords = []string{"local|locally|nearby", "near|around me|here", "my|our|this area|city|town|state|country|region|neighborhood|neighbourhood|location"}

	outlets = strings.Split(`bbc, cnn, npr, reuters, bloomberg, cnbc, msnbc, nbc, cbs, abc, pbs, espn, fox, sky, ndtv, cbc, dw, nyt, nytimes,
		wsj, ft, ap, associated press, new york times, ny times, new york post, washington post, wall street journal,
		financial times, los angeles times, la times, times of india, usa today, guardian, telegraph, independent, daily mail,
		economist, al jazeera, aljazeera, huffington post, huffpost, politico, axios, forbes, techcrunch, verge, wired,
		ars technica, engadget, hacker news, hackernews, coindesk, cointelegraph, decrypt, buzzfeed, google news, yahoo news`, ",")
	// mastheads end the names of outlets that the list lacks.
	mastheads = lex.Words("times post journal herald tribune gazette chronicle observer express mirror star sun press magazine com org net uk")
)

// mostLeadingWords bounds a topic that stands before its cue, as in "electric car industry news".
const mostLeadingWords = 5

func readNews(d *draft, clause lex.Tokens) bool {
	start, end, named := clause.Find(newsNouns...)
	// An outlet's name is cue enough: "what does CNN say about tariffs".
	if from, _, ok := findOutlet(clause); !named && ok && clause.Has("say|says|saying|said|report|reports|reporting|reported|latest|stories|articles|trending|new") {
		start, end, named = from, from, true
	}
	if !named {
		var ok bool
		if start, end, ok = clause.Find(newsIdioms...); !ok {
			return false
		}
	}
	if !asksForNews(clause, start, named) {
		return false
	}
	var input capability.NewsInput
	before, after := clause[:start], clause[end:]
	if from, to, ok := findOutlet(clause); ok {
		input.Outlet = clause[from:to].Name()
		before, after = clause[:start].Replace(min(from, start), min(to, start)), clause[end:].Replace(max(from-end, 0), max(to-end, 0))
	}
	if i := slices.IndexFunc(before, func(t lex.Token) bool { return t.Kind == lex.Number && !isYear(t) }); i >= 0 && (i == 0 || before[i-1].In(newsWords)) {
		limit, _ := strconv.Atoi(before[i].Text) // What is not a whole number sets no limit.
		input.Limit, before = min(limit, capability.MaxNewsItems), before.Replace(i, i+1)
	}
	isLocal := clause.Has(localWords...)
	if before.At(len(before) - 1).Is("new") { // "any new articles"
		before = before[:len(before)-1]
	}
	before, after = topicIn(before), topicIn(after)
	topic := slices.Concat(before, after)
	switch {
	case len(before) > mostLeadingWords, topic.Any(personal), len(topic.Of(lex.URL)) > 0:
		return false
	case !named && (isLocal || isAboutErrand(topic) || clause.Has("with|about you|me")):
		return false
	case !named && len(topic) == 0 && input.Outlet == "" && !clause.Any(worldWords) && !clause.Has("happened today|overnight", "is trending", "the latest") && (d.subject == "" || !clause.Any(pronouns)):
		return false
	}
	input.Topic = strings.TrimSpace(phrase(before) + " " + phrase(after))
	if input.Topic == "" && d.subject != "" && input.Outlet == "" && (clause.Has("it|its|them|their") || len(clause.Without(pleasantries)) <= 2 && !clause.At(0).Is("the")) {
		input.Topic = d.subject
	}
	if isLocal && input.Topic == "" {
		d.note("souk does not know where you are, so these are the top stories. Name a place for its news.")
	}
	d.addNews(input)
	return true
}

// asksForNews rules out "turn off the news", "alert me to news" and "that's good news". The cue is at start.
func asksForNews(clause lex.Tokens, start int, named bool) bool {
	lead := clause[:min(start+1, len(clause))]
	if lead.Has("off|alert|alerts|notification|notifications|subscription", "i have|got", "no news", "good|bad|great|sad|terrible|wonderful|old news") {
		return clause.Has("any|some good|bad news about|on")
	}
	return !isCommand(clause) || clause.Has("update|keep me") || named && verb(clause).Is("play", "open", "put", "turn", "start")
}

// isAboutErrand goes by a topic's head noun: "the oil spill" is news, and "the Amazon order" is not.
func isAboutErrand(topic lex.Tokens) bool {
	if end := topic.Index(frame); end > 0 {
		topic = topic[:end]
	}
	return hasErrand(topic) && topic[len(topic)-1].In(errands) || topic.At(len(topic)-1).Is("version", "model", "episode", "movie", "movies")
}

func (d *draft) addNews(input capability.NewsInput) source {
	d.subject = input.Topic
	input.Topic = cmp.Or(input.Topic, capability.TopStories)
	d.setProse(referTo(d.add(capability.News, input)))
	return d.prose
}

func findOutlet(clause lex.Tokens) (start, end int, ok bool) {
	for start = range clause {
		for _, outlet := range outlets {
			// A paper may be the topic too: "news about the BBC".
			if end, ok = clause.Match(start, strings.TrimSpace(outlet)); ok && !clause[max(start-2, 0):start].Has("about|regarding") {
				return start, end, true
			}
		}
	}
	if _, start, ok = clause.Find("from the?", "according to the?"); ok {
		for end = start; clause.At(end).Kind == lex.Word && !clause[end].In(newsWords) || clause.At(end).Is(".") && clause.At(end+1).Gap == ""; {
			end++
		}
		return start, end, end > start && clause[end-1].In(mastheads) && (end > start+1 || !clause[start].Is("uk"))
	}
	return 0, 0, false
}

// topicIn trims a stretch to the words that name a topic. "The US" and "global warming" stay whole.
func topicIn(ts lex.Tokens) lex.Tokens {
	ts = slices.Clone(ts.Drop(localWords...).Drop("last|past # hours|days", "right now", "its|their", "what is new", "ok|hey google"))
	for i, t := range ts {
		qualifies := ts.At(i+1).Kind == lex.Word && !ts[i+1].In(newsWords, worldWords)
		isName := t.Is("us") && (t.IsCapitals() || ts.At(i-1).Is("the", "in", "about")) ||
			t.In(worldWords) && qualifies || t.In(newsWords) && !t.In(frame) && ts[:i].Has("about|regarding|concerning") &&
			!t.Is("latest", "recent") && (qualifies || t.IsCapitalized()) || t.Is("big", "open") && ts.At(i+1).Is("tech", "source", "ai")
		if isName {
			ts[i].Kind, ts[i].Text = lex.Quote, ts[i:i+1].Name()
		}
	}
	return ts.Trim(newsWords, worldWords)
}

// phrase is a topic as it was typed, without its quotation marks or a closing possessive.
func phrase(ts lex.Tokens) string {
	if mentions := currency.Find(ts); len(ts) == 1 && len(mentions) == 1 && !strings.HasPrefix(strings.ToLower(ts[0].Raw), ts[0].Text) && mentions[0].Coin {
		return ts[0].Text // The speller mended it.
	}
	return ts.Name()
}

func isCoin(ts lex.Tokens) bool {
	return slices.ContainsFunc(currency.Find(ts), func(m currency.Mention) bool { return m.Coin && !m.Weak })
}
