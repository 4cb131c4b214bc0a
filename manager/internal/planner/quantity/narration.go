package quantity

import (
	"slices"
	"strings"

	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

// Narration is the setting that people give their figures: "the tag says", "for my books". It is passed over only in a
// premise, and only if no word of it can count, relate, date, negate or compare. The question is read word for word.

// The cues that narration leaves.
const (
	narrated = "narrated"
	// vague marks an unknown word that may be a verb. It could relate two amounts, so they are not added up.
	vague = "vague"
	// framed marks a word of the question that only asks.
	framed = "framed"
	// naming marks a proper name, which may be that of an exchange.
	naming = "naming"
)

var (
	pronouns     = lex.Words("i we me us you he she they them him her it there here that this these those which who myself")
	determiners  = lex.Words("a an my our his her their its your this that these those")
	prepositions = lex.Words("to of in on at for from with by into about as")
	auxiliaries  = lex.Words("is are was were am be been has have had do does did will would can could and but so then because while")

	// framing words are those of any request: "could you possibly give me an idea of".
	framing = lex.Words(`should shall may might want need like love wish hope hoping wondering curious trying able possibly maybe go going ahead
		let tell give get know see find idea correct exact expect actually happen mind`)

	// neutral are the grammar's own words that relate no amounts, each with the cue that it gives.
	neutral = wordsByCue(map[string]string{
		"paying":    "pay pays paid paying cost costs costing price priced prices bill invoice check tab subtotal rent dinner lunch meal order purchase owe buying",
		"receiving": "get gets getting receive receives received earn earns salary income wage wages paycheck bonus prize winnings",
		narrated: `got says said reads shows weighs weighed measures comes came come need needs want wants like going go goes went do doing work
			having sitting sale keep keeps holds original new old current regular listed list whole home back money cash amount figure number item items product room test exam friend friends
			card gas service bank platform wallet portfolio holdings bag stack account savings balance payment revenue sales score scores
			grades marks weight value time trade transfer send sending sent find see know look tell help make making today now still already
			also hold holding own flat long set check lot area floor garden wall date due kids children partners guests roommates
			cold hot big good drive drove run ran walk walked bond fund capital crypto delivery network piece place pot route rug size speed spot
			sticker stock transaction well worked works born height length distance temperature outside shares coins units tokens question index market position field
			foreign right thanks deposit loan mortgage quote numbers values figures payments people person answer result term
			team group family party task request expenses fixed nights`,
		vague: "quoted offered offers offering giving give gives gave put putting made makes hit use using start started starting done turn love left",
	})

	// operators change a figure, or ask for another role, wherever they stand.
	operators = lex.Words(`plus minus times add adds added adding subtract subtracted divide divided multiply multiplied half halve halves halved
		halving double doubles doubled doubling twice triple triples tripled quadruple square squared cube cubed root power percent percentage
		average mean median difference ratio round rounded each per apiece more less fewer extra another additional further off rest remainder
		remaining split splitting share sharing shared between among rise rises rose risen rising fall falls fell fallen falling drop drops
		dropped crash crashed crashes jump jumped grow grows grew grown increase increased decrease decreased gained lost lose loses reduced
		including includes included excluding excluded inclusive exclusive without after since last next ago later earlier
		hourly daily weekly monthly yearly annually interest compounded inflation leverage leveraged
		wrong mistake incorrect fake forecast predict noon midnight peak highest lowest official parallel imperial troy nautical
		working business weekdays workdays couple couples pair dozen dozens twins
		news headlines research summary summarize summarise sentiment mood weather translate email remind`)

	// relating words may say how one amount bears on another. Where there is only one, they cannot.
	relating = lex.Words(`out up down over under above below beyond first early late free waived exempt deductible only all entire partial
		refund refunded rebate cashback credit debt debts owes owed owing borrowed lent loaned repaid stolen stole returned deducted
		shorting staked locked vested expect expected estimate projected target goal cap capped open opening close closing high low bid
		overtime holidays weekends spouse wife husband partner jointly`)
)

func wordsByCue(lists map[string]string) map[string]string {
	cues := map[string]string{}
	for _, cue := range []string{narrated, vague, "receiving", "paying"} {
		for word := range strings.FieldsSeq(lists[cue]) {
			cues[word] = cue
		}
	}
	return cues
}

// narration says of each token whether it may be passed over.
type narration struct {
	// cues are what passing over a token leaves. They are nil if it must be read.
	cues [][]*fact
	// tells marks the premises of a request that has a question, in which "the original price" asks for nothing.
	tells []bool
	// isSetting marks those of them that have no number, in which "into cardano" asks for no conversion.
	isSetting []bool
}

// forbids says whether a phrase would ask for something in a premise.
func (n *narration) forbids(at int, words lex.Tokens, facts []*fact) bool {
	return n != nil && n.tells[at] && !words.Has("what|how") &&
		slices.ContainsFunc(facts, func(f *fact) bool { return f.role == "Ask" || f.role == "In" && n.isSetting[at] })
}

func (r *reader) narration() *narration {
	n := &narration{cues: make([][]*fact, len(r.ts)), tells: make([]bool, len(r.ts)), isSetting: make([]bool, len(r.ts))}
	dates, clauses, amounts := Dates(r.ts, r.now), r.clauses(), 0
	isDate := func(at int) bool {
		return slices.ContainsFunc(dates, func(p Period) bool {
			return p.From <= at && at < p.To && !isFunctionWord(r.ts[at]) && !r.ts[at].Is("today")
		})
	}
	for at, t := range r.ts {
		if t.Kind == lex.Number && !isDate(at) && (r.ts.At(at-2).Kind != lex.Number || units()[r.words[at-1]] == nil) { // "7 lb 6 oz" is one.
			amounts++
		}
	}
	hasQuestion := slices.ContainsFunc(clauses, func(c clause) bool { return !c.isPremise })
	if !hasQuestion && !r.ts.Has("want|wants|need|needs") { // It may be the premise of a question that has not been understood.
		return n
	}
	for _, c := range clauses {
		for at := c.start; at < c.end; at++ {
			var cues []string
			n.tells[at], n.isSetting[at] = c.isPremise && hasQuestion, r.ts[c.start:c.end].Count(lex.Number) == 0
			switch {
			case isDate(at), r.ts[at].In(operators), r.qualifiesAmount(at) && !isDate(at-1) && !isFunctionWord(r.ts[at]):
			case c.isPremise:
				cues = r.inPremise(at, amounts <= 1, n.isSetting[at])
			default:
				cues = r.inQuestion(at)
			}
			for _, cue := range cues {
				n.cues[at] = append(n.cues[at], &fact{role: cue})
			}
		}
	}
	return n
}

type clause struct {
	start, end int
	isPremise  bool
}

var (
	sentenceEnds = lex.Words(". ? ! ;")
	clauseEnds   = lex.Words(". ? ! ; , : — if when")
	firstPerson  = lex.Words("i we me my our us")
)

// clauses finds the premises and the questions. What is neither, such as an instruction, is left out.
func (r *reader) clauses() []clause {
	var clauses []clause
	isAsking, hasAsked := false, false
	for start := 0; start < len(r.ts); {
		end := start + 1
		for end < len(r.ts) && !r.ts[end].In(clauseEnds) && !r.ts[end].Is("\n", "what", "how") {
			end++
		}
		if r.ts[start].In(sentenceEnds) || r.ts[start].Is("\n", "if", "when") {
			isAsking = false
		}
		words := r.ts[start:end].TrimLeft(clauseEnds, lex.Words("and so then"))
		isAsking = isAsking || words.Opens("what|how|which|can|could|tell|give|show|convert|calculate|find|does|do|is|are|put|work") ||
			words.Opens("i|we need|want|would") && (words.Count(lex.Number) == 0 || words.Has("need|want|like you? to add|subtract|multiply|divide|calculate|know"))
		isLast := len(r.ts[end:].Trim(sentenceEnds)) == 0
		hasAsked = hasAsked || isAsking
		switch {
		case isAsking, isLast && !hasAsked && !words.At(0).In(firstPerson):
			clauses = append(clauses, clause{start: start, end: end})
		case words.Opens("transfer|send|buy|pay|sell|withdraw|wire|book|order|move|deposit") && r.ts.Has("my|our|me"): // A command is no premise.
		case words.Count(lex.Number) > 0, !r.ts[start].Is("if", "when") && isSetting(words, r.ts.At(end)):
			clauses = append(clauses, clause{start, end, true})
		}
		start = end
	}
	return clauses
}

// isSetting says whether a clause with no number only tells who is asking, or heads a list.
func isSetting(words lex.Tokens, next lex.Token) bool {
	isHeading := next.Is(":", ",") && words.Opens("for") || next.Is(":") && len(words) <= 3 && !words.Any(prepositions)
	return isHeading || words.Any(firstPerson) && !words.Has("need|want|like a|an|some") && !words.At(1).Is("me", "us", "it") ||
		strings.HasSuffix(words.At(0).Text, "ing") && words[0].Kind == lex.Word && !IsKeyword(words[0].Text) && !words.Opens("according|using")
}

func isFunctionWord(t lex.Token) bool {
	return t.In(pronouns, determiners, prepositions, auxiliaries)
}

// inPremise is told whether the request has at most one amount, and whether the clause has none.
func (r *reader) inPremise(at int, isAlone, isSetting bool) []string {
	t := r.ts[at]
	_, isMoney := currency.At(r.ts, at)
	switch {
	case isFunctionWord(t), r.repeatsUnit(at), t.Is("bit") && r.ts.At(at-1).Is("a"),
		t.Is("-") && t.Gap == "" && r.ts.At(at-1).Kind == lex.Word && r.ts.At(at+1).Kind == lex.Word:
		return []string{narrated}
	case t.Kind != lex.Word || t.In(nonNouns) || t.In(relating) && !isAlone && !isSetting:
		return nil
	case neutral[t.Text] != "":
		return []string{narrated, neutral[t.Text]}
	case !r.isNoun(at):
		isPlain := !isMoney && units()[t.Text] == nil && subunits[t.Text] == nil && !isCalendarWord(t.Text) && !r.isNumeral(at)
		if isPlain && (isAlone || !IsKeyword(t.Text)) {
			return []string{narrated, vague}
		}
		return nil
	case t.IsCapitalized() && at > 0 && !r.ts[at-1].In(sentenceEnds):
		return []string{narrated, naming}
	case isSetting || r.inNounPhrase(at):
		return []string{narrated}
	}
	return []string{narrated, vague}
}

// repeatsUnit spots a unit or a currency with no amount that the request names again: "my scale shows pounds".
func (r *reader) repeatsUnit(at int) bool {
	for _, m := range r.mentions {
		isSame := func(other currency.Mention) bool { return other.Code == m.Code && other.Start != m.Start }
		if m.Start <= at && at < m.End && m.Amount == "" && !r.ts.At(m.Start-1).Is("per", "a", "an") && !r.definite[m.Start] && slices.ContainsFunc(r.mentions, isSame) {
			return true
		}
	}
	u := units()[r.words[at]]
	return u != nil && r.ts.At(at-1).Kind != lex.Number && !r.ts.At(at-1).Is("a", "an") && slices.ContainsFunc(r.words[at+1:], func(word string) bool { return units()[word] == u })
}

// inQuestion passes over what points back at the premises, and a purpose such as "for my books".
func (r *reader) inQuestion(at int) []string {
	t := r.ts[at]
	isThing := !t.In(relating) && (r.isNoun(at) && !t.IsCapitalized() || neutral[t.Text] != "")

	isOwn := r.ts[max(at-3, 0):at].Has("for|on|in|to my|our") || r.followsCash(at) && r.ts[:at].Has("a|an|my|our|this")
	switch {
	case t.Is("about") && r.ts.Count(lex.Number) == 0 && !r.ts[at:].Opens("about current? exchange|conversion rate"): // "Tell me about the euro" asks for a report.
	case t.Is("of") && r.ts.At(at-1).Is("much", "many"): // It asks for a part.
	case t.In(auxiliaries) && at == 0 && !r.ts.At(1).In(pronouns): // "Is 6 times 7 42" asks for a yes or a no.
	case isFunctionWord(t), t.In(framing):
		return []string{framed}
	case isThing && (r.isRepeated(at) || isOwn):
		return []string{narrated}
	}
	return nil
}

func (r *reader) followsCash(at int) bool {
	return slices.ContainsFunc(r.mentions, func(m currency.Mention) bool { return m.End == at && m.Amount != "" && !m.Coin })
}

// qualifiesAmount spots a word that may be an amount's unit, scale or kind: "10 AAPL", "$900 pcm", "$50 Namibian".
func (r *reader) qualifiesAmount(at int) bool {
	t := r.ts[at]
	if r.followsCash(at) {
		return t.IsCapitalized() || len(t.Text) < 3 || !strings.ContainsAny(t.Text, "aeiouy")
	}
	return r.ts.At(at-1).Kind == lex.Number ||
		slices.ContainsFunc(r.mentions, func(m currency.Mention) bool { return m.End == at && m.Coin && neutral[t.Text] == "" })
}

// inNounPhrase says whether an unknown word stands where a verb cannot.
func (r *reader) inNounPhrase(at int) bool {
	before, after := r.ts.At(at-1), r.ts.At(at+1)
	endsPhrase := after.Kind == 0 || after.In(clauseEnds, auxiliaries) || after.Is("cost", "costs", "came")
	return r.definite[at] || before.In(determiners) || before.In(prepositions) && !before.Is("to") || r.followsCash(at) ||
		endsPhrase && !before.In(pronouns, auxiliaries) || before.Is("and") && (after.Is("$", "€", "£") || after.In(auxiliaries))
}
