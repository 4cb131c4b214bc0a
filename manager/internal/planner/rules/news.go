package rules

import (
	"cmp"
	"slices"
	"strconv"

	"souk/internal/capability"
	"souk/manager/internal/planner/lex"
)

var (
	// newsNouns ask for the news by name.
	newsNouns = []string{
		"news|headlines|headline|newspaper|newspapers|newsflash",
		"top|latest|breaking|recent|trending|main|lead|biggest|big stories|story|articles|developments|happenings",
		"current|world events|affairs",
		"front page",
	}
	// newsIdioms ask for it only when they have a topic: "what's happening" alone is a greeting.
	newsIdioms = []string{
		"what is|has|was been? currently? happening|trending|happened|new",
		"what is|has been? going on",
		"what happened",
		"what is the latest",
		"latest|update|updates|developments|articles|stories|coverage|scoop on|about|with|regarding|from|in",
		"anything new|happening|happen",
		"catch|fill me up|in",
		"keep me updated|posted|informed",
		"up to date|speed on|with",
	}
	newsCues = slices.Concat(newsNouns, newsIdioms)
)

// mostLeadingWords bounds a topic that stands before its cue, as in "electric car industry news".
const mostLeadingWords = 5

// newsClause is a clause with a cue for the news, taken apart.
type newsClause struct {
	lex.Tokens
	// named says that the cue was a noun or an outlet, and not a mere idiom.
	named bool
	// lead is all up to the cue's first word, and tail all from its last.
	lead, tail lex.Tokens
	// before and after are the words of the topic on each side of the cue.
	before, after lex.Tokens
	outlet        string
	limit         int
}

func readNews(d *draft, clause lex.Tokens) bool {
	c, ok := newNewsClause(clause)
	refersBack := d.subject != "" && c.refersBack()
	if !ok || !c.asksForNews() || !c.named && !c.isIdiomForNews(refersBack) {
		return false
	}
	input := capability.NewsInput{Topic: nameOf(c.topic()), Outlet: c.outlet, Limit: c.limit}
	switch {
	case input.Topic != "":
	case refersBack:
		input.Topic = d.subject
	case c.Has(localWords...):
		d.note("souk does not know where you are, so these are the top stories. Name a place for its news.")
	}
	d.addNews(input)
	return true
}

func (d *draft) addNews(input capability.NewsInput) source {
	d.subject = input.Topic
	input.Topic = cmp.Or(input.Topic, capability.TopStories)
	d.setProse(referTo(d.add(capability.News, input)))
	return d.prose
}

func newNewsClause(clause lex.Tokens) (newsClause, bool) {
	c := newsClause{Tokens: clause}
	from, to, hasOutlet := findOutlet(clause)
	start, end, named := clause.Find(newsNouns...)
	// An outlet's name is cue enough: "what does CNN say about tariffs".
	if !named && hasOutlet && clause.Has("say|says|saying|said|report|reports|reporting|reported|latest|stories|articles|trending|new") {
		start, end, named = from, from, true
	}
	if c.named = named; !named {
		var ok bool
		if start, end, ok = clause.Find(newsIdioms...); !ok {
			return c, false
		}
	}
	before, after := clause[:start], clause[end:]
	if hasOutlet {
		c.outlet = clause[from:to].Name()
		before, after = before.Replace(min(from, start), min(to, start)), after.Replace(max(from-end, 0), max(to-end, 0))
	}
	if before.Last().Is("new") { // "any new articles"
		before = before[:len(before)-1]
	}
	before, c.limit = takeLimit(before)
	c.lead, c.tail = clause[:start+1], clause[max(end-1, start):]
	c.before, c.after = topicIn(before), topicIn(after)
	return c, true
}

// takeLimit removes the 5 of "top 5", but not the 1 of "formula 1".
func takeLimit(words lex.Tokens) (lex.Tokens, int) {
	for i, t := range words {
		if limit, err := strconv.Atoi(t.Text); err == nil && t.Kind == lex.Number && !isYear(t) && (i == 0 || words[i-1].In(newsWords)) {
			return words.Replace(i, i+1), min(limit, capability.MaxNewsItems)
		}
	}
	return words, 0
}

func (c newsClause) topic() lex.Tokens {
	topic := slices.Concat(c.before, c.after)
	if len(c.after) > 0 {
		topic[len(c.before)].Gap = " "
	}
	return topic
}

// asksForNews rules out "turn off the news", "alert me to news" and "that's good news".
func (c newsClause) asksForNews() bool {
	topic := c.topic()
	switch {
	case len(c.before) > mostLeadingWords, topic.Any(personal), topic.Count(lex.URL) > 0:
		return false
	case c.lead.Has("off|alert|alerts|notification|notifications|subscription", "i have|got", "no news"):
		return false
	case c.lead.Has("good|bad|great|sad|terrible|wonderful|old news"):
		return c.Has("any|some good|bad news about|on")
	case isCommand(c.Tokens):
		return c.Has("update|keep me") || c.named && verb(c.Tokens).Is("play", "open", "put", "turn", "start")
	}
	return true
}

// isIdiomForNews tells "what's happening in Peru" from "what's happening tonight" and "what's new with you".
func (c newsClause) isIdiomForNews(refersBack bool) bool {
	topic := c.topic()
	switch {
	case c.Has(localWords...), c.tail.Has("with|about you|me", "i|we"), isAboutErrand(topic), isDate(topic):
		return false
	case len(topic) > 0: // but not "what's happening, man"
		return len(c.before) > 0 || c.Drop("going on").Has("with|in|on|to|at|about|around|regarding|from|for|between|over")
	case c.outlet != "", refersBack:
		return true
	}
	return c.Any(worldWords) || c.Has("happened today|overnight", "is trending", "the latest")
}

// refersBack spots "the news about it", and the bare "news" of "bitcoin price and news".
func (c newsClause) refersBack() bool {
	bare := len(c.Without(pleasantries)) <= 2 && !c.Opens("the")
	return c.outlet == "" && (bare || c.Has("it|its|them|their"))
}
