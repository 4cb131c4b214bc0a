package rules

import (
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/quantity"
)

var (
	// researchOrders ask for a report outright.
	researchOrders = []string{
		"research|researching|investigate", "deep dive", "dig|look|delve into", "due diligence",
		"report|briefing|dossier|primer on|about", "brief me on|about", "lowdown on",
	}
	// researchQuestions ask about something, which may as well be the user's own affairs.
	researchQuestions = []string{
		"tell|teach me|us a? more|all|everything|something|bit|little? bit|more? about", "who is|was|were|are",
		"who invented|founded|discovered|created|wrote|painted|composed|directed",
		"know|learn|read more|everything|up? about|on", "find out more|everything|all? about",
		"information|info|background|facts|details on|about|regarding", "history|overview|biography|origin|origins of",
		"explain|describe|eli5", "eli 5", "wikipedia|wiki for?",
	}
	researchWords = lex.Words(`write make prepare create compile produce conduct run deep detailed full thorough short brief little bit depth
		basic general more all everything into regarding topic subject search`)
	// notTopics are what "who is …" and "what is …" are followed by in talk that asks for no report.
	notTopics = lex.Words(`he she they him her them there here that this it not no yes on in at for with going happening good best better
		available left due open happen life love matter everyone anyone someone wrong next up calling coming playing singing speaking
		talking winning attending how why just happened getting making baking cooking ordering changing applying booking
		paying setting their his presently currently`)
)

// mostDefinedWords bounds the X of "what is X", which is the loosest way to ask for a report.
const mostDefinedWords = 3

func readResearch(d *draft, clause lex.Tokens) bool {
	clause = asResearchRequest(clause)
	start, end, ordered := clause.Find(researchOrders...)
	asked := false
	if clause.Has("find|search|recommend|suggest for|me? some|any? research papers|articles|studies") { // Here it is no order.
		return false
	}
	if !ordered {
		if start, end, asked = clause.Find(researchQuestions...); !asked {
			return readDefinition(d, clause)
		}
	}
	if len(unknownWords(clause[:start], researchWords)) > 0 {
		return false
	}
	if clause[start].Is("history", "origin", "origins") {
		end = start
	}
	topic := researchTopic(clause[end:])
	switch {
	case topic.Count(lex.URL) > 0:
		return readTextJobs(d, append(lex.Tokens{{Kind: lex.Word, Text: "summarize"}}, topic.Of(lex.URL)...))
	case len(topic.Without(requestWords, documents, pointers)) == 0 && topic.Count(lex.Quote) == 0 && !topic.Any(personalPronouns):
		return d.researchEarlier(ordered)
	case isPersonal(topic), asked && !isEncyclopedic(topic):
		return false
	case ordered && !clause.Has("research") && isPersonalMatter(topic): // "look into this charge"
		return false
	case clause[start:].Opens("who is|was|are the") && !isPublicFigure(topic):
		return false
	case clause[start].Is("who") && (topic[0].In(states) || isParticiple(topic[0]) && topic.At(1).In(requestWords)): // "who is invited to …"
		return false
	}
	if asked && d.askWhoseTopic(capability.Research, clause, topic) {
		return true
	}
	d.addResearch(nameOf(topic))
	return true
}

// readComparison takes "compare Ethereum and Solana in a report" for a report on each.
func readComparison(d *draft, clause lex.Tokens) bool {
	bare := clause.Drop("in|as a short|brief|detailed? research? report", "a? short|brief|detailed? research? report that? on|of?", "research and?")
	start, end, compares := bare.Find("compare|compares|comparing|contrast", "comparison of|between")
	if !compares || len(bare) == len(clause) || len(unknownWords(bare[:start], researchWords)) > 0 {
		return false
	}
	topics := bare[end:].Trim(lex.Punctuation, pleasantries).Split(lex.Words(", and with to vs versus against"))
	if len(topics) < 2 || slices.ContainsFunc(topics, func(topic lex.Tokens) bool { return isPersonal(topic) || topic.TrimLeft(determiners).Any(requestWords) }) {
		return false
	}
	var reports []string
	for _, topic := range topics {
		reports = append(reports, d.addResearch(nameOf(researchTopic(topic))).Value)
	}
	d.note("The research role reports on one topic at a time, so these reports stand side by side.")
	d.prose = plan.Text{Value: strings.Join(reports, "\n"), IsTemplate: true}
	return true
}

// asResearchRequest restates the questions that have their topic in the middle.
func asResearchRequest(clause lex.Tokens) lex.Tokens {
	bare := clause.Trim(pleasantries, lex.Punctuation)
	about := lex.Scan("tell me about")
	if start, ok := bare.Match(0, "how does|do a|an|the?"); ok && bare.Last().Is("work") && !bare[start:].Any(requestWords) {
		return slices.Concat(about, bare[start:])
	}
	if start, ok := bare.Match(0, "look up", "search|find for?"); ok && bare.Has("on|in wikipedia") {
		return slices.Concat(about, bare[start:].Drop("on|in wikipedia"))
	}
	return clause
}

// isPublicFigure tells "the pope" and "the founder of Ikea" from "the caller" and "the band on the radio".
func isPublicFigure(topic lex.Tokens) bool {
	return topic.Last().IsCapitalized() || topic.Has("of|president|minister|chancellor|king|queen|emperor|pope|lama|first|richest")
}

func isParticiple(t lex.Token) bool {
	return strings.HasSuffix(t.Text, "ing") || strings.HasSuffix(t.Text, "ed")
}

var (
	topicOpenings = lex.Words("report on about into of regarding what who how is are a an")
	topicClosings = lex.Words("is are was works work")
)

// researchTopic gets "vaccines" from "how vaccines work, in detail please".
func researchTopic(words lex.Tokens) lex.Tokens {
	words = words.Drop("for|to me|us", "in detail|depth", "right now", "thank you", "if you can|could|would", "if possible",
		"using|from|with this|these|the|my attached|supplied|following? file|document|text|notes", "the? this|following topic|subject? :")
	if start, _, ok := words.Find("how to"); ok {
		return words[start:].Trim(pleasantries, lex.Punctuation)
	}
	topic := words.TrimLeft(topicOpenings, lex.Punctuation).Trim(pleasantries, lex.Punctuation, topicClosings)
	if topic.Opens("the") && !topic[0].IsCapitalized() {
		return topic[1:]
	}
	return topic
}

// readDefinition takes "what is photosynthesis" and "what was the Marshall Plan", but not "what is the plan".
func readDefinition(d *draft, clause lex.Tokens) bool {
	clause = clause.Trim(pleasantries, lex.Punctuation)
	start, ok := clause.Match(0, "what is|are|was|were a|an|the?", "can|could? you? look up the?")
	topic := clause[start:]
	if !ok || len(topic) == 0 || len(topic) > mostDefinedWords || topic.Count(lex.Word) < len(topic) && !isWordWithDigits(topic) {
		return false
	}
	isName := topic[0].IsCapitalized()
	// "What's shaking" and "what is scheduled" end in a verb.
	isVerb := len(topic) == 1 && isParticiple(topic[0])
	isTitle := len(topic) > 1 && (topic.Last().In(titleNouns) || topic[0].In(titleNouns) && topic[1].Is("of"))
	isTalk := !isTitle && (clause[start-1].Is("the") || topic.Any(requestWords, notTopics) || isVerb)
	if isTalk && !isName || isPersonal(topic) || !isEncyclopedic(topic) {
		return false
	}
	d.addResearch(nameOf(topic))
	return true
}

// titleNouns mark a name where dictation gives no capitals: "the cold war", "the theory of relativity".
var titleNouns = lex.Words(`war revolution empire dynasty treaty battle theory theorem law effect principle paradox tower canal
	wall ocean sea river desert reef union nations act age crisis movement project`)

// isWordWithDigits spots a word with digits in it, such as web3, which scans as two tokens.
func isWordWithDigits(topic lex.Tokens) bool {
	return len(topic) == 2 && topic[0].Kind == lex.Word && topic[1].Kind == lex.Number && topic[1].Gap == "" && (len(topic[0].Text) == 1 || !quantity.IsKeyword(topic[0].Text))
}

// isPersonal spares the I of "Elizabeth I" and "World War I".
func isPersonal(topic lex.Tokens) bool {
	if last := len(topic) - 1; last > 0 && topic[last].Is("i") && !topic[last-1].In(requestWords) {
		topic = topic[:last]
	}
	return topic.Any(personalPronouns)
}

// isEncyclopedic says whether a topic is something to look up, and not the user's day or mere talk.
func isEncyclopedic(topic lex.Tokens) bool {
	first := topic[0]
	if len(topic) > mostTopicWords || first.In(notTopics) && !first.IsCapitalized() {
		return false
	}
	isLive := topic.Last().Is("new", "times", "prices", "price") && !topic.Last().IsCapitalized() || topic.Has(occasions...) || isAboutShares(topic)
	return !isLive && !topic.Has("it|this|these|here") && !hasPersonalNoun(topic)
}

// researchEarlier serves "research it", where the topic is an earlier one or the supplied document.
func (d *draft) researchEarlier(ordered bool) bool {
	switch {
	case d.subject != "":
		d.addResearch(d.subject)
	case strings.TrimSpace(d.request.Text) != "":
		d.note("No topic was named, so the report is made from the document alone.")
		d.addResearch(capability.ThisDocument)
		d.subject = "" // A subject is sent to outside sources.
	case ordered:
		d.ask(`What should the research role report on? Try "research the Stellar network".`)
	default:
		return false
	}
	return true
}

func (d *draft) addResearch(topic string) plan.Text {
	text, _ := d.supplied()
	d.subject = topic
	d.setProse(d.add(capability.Research, capability.ResearchInput{Topic: topic, Text: text.Value}, text.Templates("text")...).Text())
	return d.prose
}
