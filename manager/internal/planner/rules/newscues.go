package rules

import (
	"slices"

	"souk/manager/internal/planner/lex"
)

var (
	// newsNouns ask for the news by name.
	newsNouns = []string{
		"news|headlines|headline|newspaper|newspapers|newsflash",
		"top|latest|breaking|recent|trending|main|lead|biggest|big stories|story|articles|article|developments|happenings",
		"current|world events|affairs",
		"good|bad|positive|negative press",
		"front page", "flash briefing", "papers|press|media saying|say|reporting",
	}
	// newsIdioms ask for it only when they have a topic: "what's happening" alone is a greeting.
	newsIdioms = []string{
		"what is|has|was been? currently? happening|trending|happened|new",
		"what is|has been? going on",
		"what happened",
		"what is up with", "what is the deal with",
		"what is the latest",
		"latest|update|updates|developments|articles|stories|coverage|scoop on|about|with|regarding|from|in",
		"anything|something important|big|major|interesting? new|happening|happen|happened",
		"catch|fill me up|in",
		"update me on|about",
		"keep me updated|posted|informed",
		"up to date|speed on|with",
		"the|any word on|about",
		"the current? situation in|with",
		"what is|are people|journalists|being? reporting|reported on|about",
	}
	newsCues = slices.Concat(newsNouns, newsIdioms)

	// newsAsks are ways to ask that would otherwise pass for a topic: "catch me up on the news".
	newsAsks = []string{
		"catch|catching|fill|caught me|us? up|in", "update|brief|inform me|us", "run|go|walk|take me? through|over",
		"start reading|playing?", "recite|narrate|grab|gather|retrieve|obtain|collect|compile",
		"access|stream|share|load|launch|scan|deliver|return|output the|some|any|today|latest|recent|current",
		"kind|sort|type of", "did|have? i miss|missed", "i am? interested|looking", "hourly|weekly|nightly", "rundown|roundup|selection of",
		"my daily|morning|evening?", "updated|informed|briefed on|about|with", "time for", "hoping|trying|love|like to",
		"task|request|query|instruction :",
	}
	// outletCues ask for the news if an outlet is named.
	outletCues = []string{
		"say|says|saying|said|report|reports|reporting|reported|latest|stories|articles|trending|new|publish|published|section",
		"have|got anything? on|about",
	}
	// topicLinks join a cue to the topic after it.
	topicLinks = lex.Words("with in on to at about around regarding from for between over across of")
)

const priceMoves = "up|down|pumping|dumping|crashing|falling|rising|dropping|tanking|surging|rallying|mooning|" +
	"pump|dump|crash|fall|rise|drop|tank|surge|rally|jump|spike|crashed|dropped|fallen|risen"

const anythingOfATone = "anything|something good|bad|positive|negative|bullish|bearish reported|said|written|published? on|about"

// asNewsRequest restates the questions that only the news can answer, though they have no cue for it.
func asNewsRequest(clause lex.Tokens) lex.Tokens {
	var topic lex.Tokens
	bare := clause.Trim(pleasantries, lex.Punctuation)
	start, asksWhy := bare.Match(0, "why is|are|did|has|have", "what is causing|driving|behind")
	named := slices.IndexFunc(clause, func(t lex.Token) bool { return t.Is("stories", "coverage", "articles", "press") })
	switch {
	case clause.Has("good|bad|positive|negative press|coverage"), followsName(clause, named):
		return clause.Replace(named, named+1, lex.Scan(" headlines")...)
	case clause.Has(newsCues...) || isCommand(clause):
	case asksWhy && bare.Has(priceMoves): // "why is solana down"
		subject := bare[start:].TrimLeft(determiners)
		end, _, _ := subject.Find(priceMoves)
		if subject = topicIn(subject[:end].Drop("price of?", "so")); namesCoin(subject) || subject.Has("crypto|market|markets") {
			topic = subject
		}
	case bare.Opens("who won", "who is winning|leading", "how is|are|did") && bare.Has("election|elections|referendum"):
		topic = topicIn(bare.Drop("won|winning|leading|who"))
	case bare.Has(anythingOfATone):
		start, end, _ := bare.Find(anythingOfATone)
		if subject := topicIn(bare[end:]); len(unknownWords(bare[:start])) == 0 && len(subject) > 0 && (subject[0].IsCapitalized() || namesCoin(subject[:1])) {
			return slices.Concat(lex.Scan("any "+bare[start+1].Text+" news about"), bare[end:])
		}
	case len(bare) > 1 && bare.Last().Is("updates", "developments", "latest") && !bare.Has("how|when|do|for|at|by"): // "covid updates"
		if subject := topicIn(bare); !isPersonalMatter(subject) && !bare.Has(ownFeeds...) && !subject.Any(requestWords) {
			topic = subject
		}
	}
	if len(topic) == 0 {
		return clause
	}
	return slices.Concat(lex.Scan("news about"), topic)
}

// followsName says whether the noun at a position asks for the news of the name before it, as in "Google stories".
func followsName(clause lex.Tokens, noun int) bool {
	if noun < 1 || clause[noun].Is("press") || clause[noun].IsCapitalized() || clause.Has(newsNouns...) || isCommand(clause) {
		return false
	}
	return clause[noun-1].IsCapitalized() && !clause[noun-1].In(newsWords) || namesCoin(clause[noun-1:noun])
}
