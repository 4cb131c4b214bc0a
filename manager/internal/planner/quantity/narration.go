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
	// naming marks a proper name, which may be that of an exchange.
	naming = "naming"
)

var (
	pronouns     = lex.Words("i we me us you he she they them him her it there here that this these those which who myself")
	determiners  = lex.Words("a an my our his her their its your this that these those")
	prepositions = lex.Words("to of in on at for from with by into about as")
	auxiliaries  = lex.Words("is are was were am be been has have had do does did will would can could and but so then because while")

	// neutral are the grammar's own words that relate no amounts, each with the cue that it gives.
	neutral = wordsByCue(map[string]string{
		"paying":    "pay pays paid paying cost costs costing price priced prices bill invoice check tab subtotal rent dinner lunch meal order purchase owe",
		"receiving": "get gets getting receive receives received earn earns salary income wage wages paycheck bonus prize winnings",
		narrated: `got says said reads shows weighs weighed measures comes came come need needs want wants like going go goes went do doing work
			new old current regular listed list whole home back money cash amount figure number item items product room test exam friend friends
			card gas service bank platform wallet portfolio holdings bag stack account savings balance payment revenue sales sale score scores
			grades marks weight value time trade transfer send sending sent find see know look tell help make making today now still already
			also hold holding own flat long set check lot area floor garden wall date due kids children partners guests roommates
			cold hot big good drive drove run ran walk walked bond fund capital crypto delivery network piece place pot route rug size speed spot
			sticker stock transaction well worked works born height length distance temperature outside question index market position field
			foreign right thanks deposit loan mortgage quote numbers values figures payments people person answer result term`,
		vague: "give gives gave put putting made makes hit use using start started starting done turn love left",
	})

	// bearing are words that the grammar has no use for, and that would change a figure or ask for another role.
	bearing = lex.Words(`more less fewer extra additional further out up down off over under above below between beyond per last next first ago
		later earlier early late free waived exempt deductible included excluded only all entire partial partly portion remaining
		refund refunded rebate cashback credit debt debts owes owed owing borrowed lent loaned repaid stolen stole returned deducted
		short shorted shorting leverage leveraged staked staking locked vested doubled doubling halved halving tripled
		wrong mistake incorrect fake forecast predict expect expected estimate projected target goal minimum maximum least most cap capped
		noon midnight morning evening open opening close closing peak high low highest lowest bid ask official black street parallel
		imperial metric troy nautical business working weekdays workdays overtime holidays weekends inclusive exclusive
		couple couples pair dozen dozens twins spouse wife husband partner together jointly
		news headlines research report summary summarize summarise sentiment mood weather translate email remind`)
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

// narration gives, for each token that may be passed over, the cues that doing so leaves.
func (r *reader) narration() [][]*fact {
	passable := make([][]*fact, len(r.ts))
	for _, c := range r.clauses() {
		for at := c.start; at < c.end; at++ {
			cues := r.inQuestion(at)
			if c.isPremise {
				cues = r.inPremise(at)
			}
			for _, cue := range cues {
				passable[at] = append(passable[at], &fact{role: cue})
			}
		}
	}
	return passable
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
		isAsking = isAsking || words.Opens("what|how|which|can|could|tell|give|show|convert|calculate|find|does|do|is|are")
		isLast := len(r.ts[end:].Trim(sentenceEnds)) == 0
		hasAsked = hasAsked || isAsking
		switch {
		case isAsking, isLast && !hasAsked && !words.At(0).In(firstPerson):
			clauses = append(clauses, clause{start: start, end: end})
		case words.Count(lex.Number) > 0, isSetting(words, r.ts.At(end)):
			clauses = append(clauses, clause{start, end, true})
		}
		start = end
	}
	return clauses
}

// isSetting says whether a clause with no number only tells who is asking, or heads a list.
func isSetting(words lex.Tokens, next lex.Token) bool {
	isHeading := next.Is(":") && len(words) <= 3 && !words.Any(prepositions)
	return isHeading || words.Any(firstPerson) && !words.Has("i|we need|want|would", "need|want|like a|an|some") && !words.At(1).Is("me", "us", "it") ||
		strings.HasSuffix(words.At(0).Text, "ing") && words[0].Kind == lex.Word && !IsKeyword(words[0].Text) && !words.Opens("according|using")
}

func isFunctionWord(t lex.Token) bool {
	return t.In(pronouns, determiners, prepositions, auxiliaries)
}

func (r *reader) inPremise(at int) []string {
	t := r.ts[at]
	switch {
	case isFunctionWord(t), t.Is("only") && r.ts.At(at+1).In(auxiliaries), t.Is("-") && t.Gap == "" && r.ts.At(at-1).Kind == lex.Word && r.ts.At(at+1).Kind == lex.Word:
		return []string{narrated}
	case t.Kind != lex.Word || t.In(bearing) || r.qualifiesAmount(at), t.Is("left") && !r.ts.At(at+1).In(pronouns):
		return nil
	case neutral[t.Text] != "":
		return []string{narrated, neutral[t.Text]}
	case !r.isNoun(at):
		return nil
	case t.IsCapitalized() && at > 0 && !r.ts[at-1].In(sentenceEnds):
		return []string{narrated, naming}
	case r.inNounPhrase(at):
		return []string{narrated}
	}
	return []string{narrated, vague}
}

// inQuestion passes over what points back at the premises, and a purpose such as "for my books".
func (r *reader) inQuestion(at int) []string {
	t := r.ts[at]
	isThing := !t.In(bearing) && !r.qualifiesAmount(at) && (r.isNoun(at) && !t.IsCapitalized() || neutral[t.Text] != "")
	isRepeated := slices.ContainsFunc(r.words[:at], func(word string) bool { return singular(word) == singular(t.Text) })
	isOwn := r.ts[max(at-3, 0):at].Has("for|on|in|to my|our") || r.followsCash(at) && r.ts[:at].Has("a|an|my|our|this")
	if isFunctionWord(t) || isThing && (isRepeated || isOwn) {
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
	return r.ts.At(at-1).Kind == lex.Number && !r.isDatePart(at-1) ||
		slices.ContainsFunc(r.mentions, func(m currency.Mention) bool { return m.End == at && m.Coin && neutral[t.Text] == "" })
}

func (r *reader) isDatePart(at int) bool {
	return slices.ContainsFunc(Dates(r.ts, r.now), func(p Period) bool { return p.From <= at && at < p.To })
}

// inNounPhrase says whether an unknown word stands where a verb cannot.
func (r *reader) inNounPhrase(at int) bool {
	before, after := r.ts.At(at-1), r.ts.At(at+1)
	endsPhrase := after.Kind == 0 || after.In(clauseEnds, auxiliaries) || after.Is("cost", "costs", "came")
	return r.definite[at] || before.In(determiners) || before.In(prepositions) && !before.Is("to") || r.followsCash(at) ||
		endsPhrase && !before.In(pronouns, auxiliaries) || before.Is("and") && (after.Is("$", "€", "£") || after.In(auxiliaries))
}
