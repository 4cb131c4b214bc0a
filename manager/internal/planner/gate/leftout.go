package gate

import (
	"slices"
	"strings"
	"time"

	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

var (
	functionWords = lex.Words(`a an the some any is are was were be been am do does did can could would will should may have has had
		i we me us you my our your what which who how when where why to for of on at in with about by as from into and or but also
		then please thanks so too there here today now`)
	politeness = lex.Words("please and also then now can could would will you just kindly ,")

	// anaphors point back at another part, or at its answer.
	anaphors = lex.Words(`it its that this these those they them their he she him her his each both same other rest remainder remaining left
		result results answer answers summary report total figure original instead again actually before after altogether`)

	// actionVerbs are verbs that ask for an action of their own. With an object of their own they change nothing else.
	actionVerbs = lex.Words(`set remind schedule book reserve call dial text message email mail send transfer wire play order buy hire turn
		wake navigate drive rent compose draw paint sing dance tell write translate define spell flip roll open lock unlock install
		download post tweet find get fetch research summarize summarise`)
	intransitive = lex.Words("sing dance")
	questions    = lex.Words("what who where when why which how")
)

// standsAlone says whether words are a request of their own: a command with its own object, or a question that draws on
// no other part. A statement, a correction or a fragment never is.
func standsAlone(words lex.Tokens, others []Part) bool {
	words = words.Trim(politeness, lex.Punctuation)
	if len(words) == 0 || words.Any(anaphors) || words.Has("not|no|if|unless|only") || sharesWord(words, others) {
		return false
	}
	object := words[1:].TrimLeft(lex.Words("me us"))
	if words[0].In(actionVerbs) {
		isOwn := !object.Opens("in|into|to|on|at|by|with|from|as|for|via") || words[0].Is("turn", "remind", "navigate", "drive", "wake")
		return len(object) > 0 && isOwn || len(object) == 0 && words[0].In(intransitive)
	}
	// After figures, "how many are there" and "what is the margin" are the question that those figures were for.
	followsFigures := slices.ContainsFunc(others, func(p Part) bool { return p.Words.Count(lex.Number) > 0 })
	if followsFigures && words.Has("%|percent|percentage|share|fraction|portion|total|average|profit|loss|worth|value|price|cost|rate|amount") {
		return false
	}
	hasSubject := words.Has("of|in|on|about|for", "who|where|weather|time") && words.Count(lex.Number) == 0 && len(currency.Find(words)) == 0 ||
		slices.ContainsFunc(words[1:], lex.Token.IsProper)
	return words[0].In(questions) && !words.Opens("how much|many|long|far|about", "what about") && (hasSubject || !followsFigures && len(words) > 2)
}

// IsCommand says whether words open by asking for an action.
func IsCommand(words lex.Tokens) bool {
	words = words.TrimLeft(politeness)
	return words.At(0).In(actionVerbs) && !words.Opens("find|get|tell me|us? the|how|what")
}

// sharesWord says whether words name something that another part names too.
func sharesWord(words lex.Tokens, others []Part) bool {
	for _, t := range words.Without(functionWords, actionVerbs, cues).Of(lex.Word) {
		for _, other := range others {
			if slices.ContainsFunc(other.Words, func(o lex.Token) bool { return o.Kind == lex.Word && sameWord(t, o) }) {
				return true
			}
		}
	}
	return false
}

// cues ask for a role, and name no thing.
var cues = lex.Words("price news sentiment like")

// isSmallTalk says whether words only tell what the user is doing, as in "I'm doing my homework". They ask for nothing
// and give nothing that an answer could depend on.
func isSmallTalk(words lex.Tokens, now time.Time) bool {
	words = words.Trim(politeness, lex.Punctuation)
	isGerund := strings.HasSuffix(words.At(0).Text, "ing") && words.At(1).Is("a", "an", "the", "my", "our", "together", "for") && !words.Opens("using|following|including")
	return (isGerund || words.Opens("i|we am|are", "i|we have a|an", "good morning|afternoon|evening", "how are you")) &&
		!words.Any(anaphors) && !words.Has("in|from|at|interested|looking|after|paying|buying|selling|using|asking") &&
		len(termsOf(words, now)) == 0 && len(currency.Find(words)) == 0
}
