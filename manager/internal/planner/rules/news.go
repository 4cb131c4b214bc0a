package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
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
	// toCue and fromCue are the words that part each from the cue.
	toCue, fromCue lex.Tokens
	outlet         string
	limit          int
}

func readNews(d *draft, clause lex.Tokens) bool {
	clause = asNewsRequest(clause)
	bare, filter := takeFilters(clause, d.request.Now)
	c, ok := newNewsClause(bare)
	c.Tokens = slices.DeleteFunc(slices.Clone(clause), func(t lex.Token) bool { return filter.Tone != "" && tones[t.Text] != "" })
	refersBack := d.subject != "" && c.refersBack(len(d.steps) > 0)
	if !ok || !c.asksForNews() || !c.named && !c.isIdiomForNews(refersBack) {
		return false
	}
	topics := topicsOf(c.topic())
	switch {
	case filter.question != "":
		return d.ask(filter.question)
	case c.limit > capability.MaxNewsItems:
		return d.ask(fmt.Sprintf("The news role gives at most %d headlines.", capability.MaxNewsItems))
	case len(c.stray()) > 0:
		return d.ask(fmt.Sprintf("The news role has no way to use %s. It takes topics, a period, exclusions, a tone and an outlet.", c.stray().Quoted()))
	case c.hasTwoTopics():
		for _, topic := range []lex.Tokens{c.after, c.topic()} {
			if filter.isEmpty() && c.outlet == "" && c.limit == 0 {
				d.suggest(plan.Suggestion{Query: "news about " + topic.Name()})
			}
		}
		return d.ask(fmt.Sprintf("Is %s part of the topic? Put the whole topic after \"news about\".", c.before.Quoted()))
	case (!c.Has("news|headlines") || len(c.topic()) > mostLeadingWords) && d.askWhoseTopic(capability.News, clause, c.topic()):
		return true
	case len(c.topic()) > 0:
	case refersBack:
		topics = []string{d.subject}
	case c.Has("about|on|regarding it|them") && c.outlet == "":
		return d.ask("News about what? Name the topic.")
	case c.Has(localWords...):
		d.note("souk does not know where you are, so these are the top stories. Name a place for its news.")
	}
	filter.Outlet, filter.Limit = c.outlet, c.limit
	d.addNews(filter.NewsInput, topics...)
	return true
}

// addNews adds a step for each topic. The text that it gives has their references, one to a line.
func (d *draft) addNews(input capability.NewsInput, topics ...string) plan.Text {
	var references []string
	for _, topic := range topics {
		d.subject, input.Topic = topic, cmp.Or(topic, capability.TopStories)
		references = append(references, d.add(capability.News, input).Template())
	}
	d.setProse(plan.Text{Value: strings.Join(references, "\n"), IsTemplate: true})
	return d.prose
}

func newNewsClause(clause lex.Tokens) (newsClause, bool) {
	c := newsClause{Tokens: clause}
	from, to, hasOutlet := findOutlet(clause)
	start, end, named := clause.Find(newsNouns...)
	// An outlet's name is cue enough: "what does CNN say about tariffs".
	if !named && hasOutlet && clause.Has(outletCues...) {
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
	before, c.limit = takeLimit(before.Drop("up -? to -? date", "please|kindly|you share").Drop(limitLeads...))
	if c.limit == 0 {
		after, c.limit = takeClosingLimit(after)
	}
	if c.limit > 0 {
		after = after.TrimLeft(lex.Words("each apiece"))
	}
	before, after = before.Drop(newsAsks...), after.Drop("did|have i miss|missed")
	c.lead, c.tail = clause[:start+1], clause[max(end-1, start):]
	c.before, c.after = topicIn(before), topicIn(after)
	if len(c.before) > 0 {
		c.toCue = before[slices.Index(before, c.before.Last())+1:]
	}
	if len(c.after) > 0 {
		c.fromCue = after[:slices.Index(after, c.after[0])]
	}
	if c.opensWithAsking() {
		c.before, c.toCue = nil, nil
	}
	return c, true
}

// opensWithAsking says whether the words before the cue are only a way to ask, as in "would you mind reading me the
// headlines" and "I was hoping for some news on Peru".
func (c newsClause) opensWithAsking() bool {
	if !c.toCue.Has("the|some|any") || c.toCue.Has("in|making|made|makes the") || isCommand(c.Tokens) {
		return false
	}
	isPolite := c.TrimLeft(pleasantries).Opens("can|could|would|will|may you|u|i", "i want|need|would", "let us|me")
	return isPolite && len(c.after) == 0 && !c.toCue.Has("and") || c.fromCue.Has("about|on|regarding|concerning|from")
}

// takeLimit removes the 5 of "top 5", but not the 1 of "formula 1".
func takeLimit(words lex.Tokens) (lex.Tokens, int) {
	for i, t := range words {
		if limit, err := strconv.Atoi(t.Text); err == nil && t.Kind == lex.Number && !t.IsYear() && (i == 0 || words[i-1].In(newsWords)) {
			return words.Replace(i, i+1), limit
		}
	}
	return words, 0
}

var limitLeads = []string{"at most", "up to", "no more than", "only|just|max"}

// takeClosingLimit removes the end of "news on Mars, top 3".
func takeClosingLimit(words lex.Tokens) (lex.Tokens, int) {
	for i, t := range slices.Backward(words) {
		if t.Is(",", "(") {
			rest, limit := takeLimit(words[i+1:].Drop(limitLeads...).Drop(")"))
			if limit > 0 && len(rest.Without(newsWords)) == 0 {
				return words[:i], limit
			}
			break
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

// hasTwoTopics spots "notable headlines on Shell". The topic follows the cue, and what leads the cue is as likely a way to
// ask as a part of it, unless it is surely a name.
func (c newsClause) hasTwoTopics() bool {
	if len(c.before) == 0 || !c.fromCue.Has("about|on|regarding|concerning|for") {
		return false
	}
	isName := c.before[0].IsCapitalized() && c.before[0] != c.Tokens[0] || c.before.Last().IsCapitalized() && len(c.before) > 1
	return !isName && !namesCoin(c.before)
}

// notInTopics say when or which, and a search for them finds nothing that was asked for.
var notInTopics = lex.Words("each every both before after since until during ago hours days weeks months sources outlets that which who whose where been")

// stray gives the words that would be searched for though they are no topic: an aside after "bitcoin news", or a clause.
func (c newsClause) stray() lex.Tokens {
	isLinked := c.fromCue.Has("on|about|regarding|concerning|in|for|around") || c.fromCue.Has("from") && c.after.At(0).IsCapitalized() ||
		len(c.fromCue) == 0 && len(c.after) == 1 && (c.after[0].IsCapitalized() || len(currency.Find(c.after)) > 0)
	if len(c.before) > 0 && len(c.after) > 0 && !isLinked {
		return c.after
	}
	if c.toCue.Has(",|:") && (len(c.after) > 0 || c.outlet != "") || c.before.Has(",") && c.before.Any(requestWords) && !c.before.Has("and|or") { // A remark leads.
		return c.before
	}
	if m, ok := currency.At(c.after, 0); ok && len(c.before) > 0 && !m.Place && m.End == len(c.after) && c.fromCue.Has("in") { // "bitcoin news in euros"
		return c.after
	}
	topic := c.topic()
	at := slices.IndexFunc(topic, func(t lex.Token) bool { return t.In(notInTopics) && !t.IsCapitalized() })
	if last := topic.Last(); at < 0 && len(topic) > 1 && tones[last.Text] != "" && !last.IsCapitalized() && !topic.Has("if") { // "Is the news on Tesla bullish?"
		at = len(topic) - 1
	}
	if at < 0 {
		return nil
	}
	return topic[at:]
}

// asksForNews rules out "turn off the news", "alert me to news" and "that's good news".
func (c newsClause) asksForNews() bool {
	topic := c.topic()
	switch {
	case len(c.before) > mostLeadingWords, topic.Any(personalPronouns), topic.Count(lex.URL) > 0:
		return false
	case c.lead.Has("off|alert|alerts|notification|notifications|subscription", "no news", "thanks|thank you? for"):
		return false
	case c.lead.Has("i have|got") && !c.lead.Has("can|could|may i have"):
		return false
	case c.lead.Has("good|bad|great|sad|terrible|wonderful|old news"):
		return false
	case c.named && c.isRemark():
		return false
	case isCommand(c.Tokens):
		return c.Has("update|keep me", "a|an|any|the quick|brief? update") || c.named && verb(c.Tokens).Is("play", "open", "put", "turn", "start")
	}
	return true
}

// isRemark spots talk about the news, where the other words are no topic: "I hate the news", "the news is boring",
// "what time is the news on".
func (c newsClause) isRemark() bool {
	standsApart := c.toCue.Has("the|this|that") && !c.toCue.Has("in|making|made|makes the")
	isOwn := c.lead.Has("my news") && len(c.after) > 0 && len(c.fromCue) == 0 // "my news playlist"
	return isOwn || c.outlet == "" && (standsApart || c.fromCue.Last().Is("is", "was", "are", "by")) ||
		c.lead.Has("what time|channel", "when is|does|will", "where can|do", "tv show", "called|titled|entitled") || c.Has("for tomorrow")
}

// isIdiomForNews tells "what's happening in Peru" from "what's happening tonight" and "what's new with you".
func (c newsClause) isIdiomForNews(refersBack bool) bool {
	topic := c.topic()
	switch {
	case c.Has(localWords...), c.tail.Has("with|about you|me", "i|we"), isPersonalMatter(topic), isDate(topic):
		return false
	case c.Has(occasions...), c.Has(ownFeeds...):
		return false
	case len(topic) > 0: // but not "what's happening, man" or "what is the latest train to Leeds"
		return len(c.before) > 0 || c.fromCue.Any(topicLinks) || c.tail[0].In(topicLinks) && !c.Has("going on")
	case c.outlet != "", refersBack:
		return true
	}
	return c.Any(worldWords) || c.Has("happen|happened today|overnight", "is trending", "the latest")
}

// refersBack spots "the news about it", and the bare "news" of "bitcoin price and news".
func (c newsClause) refersBack(sameQuery bool) bool {
	bare := (sameQuery || c.Opens("and")) && len(c.Without(pleasantries)) <= 2 && !c.Opens("the")
	return c.outlet == "" && (bare || c.Has("it|its|them|their"))
}
