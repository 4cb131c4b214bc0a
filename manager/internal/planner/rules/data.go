package rules

import (
	"slices"

	"souk/manager/internal/planner/lex"
)

// Unmarked words after "summarize" are taken for a pasted text if there are pastedTokens of them, and the first
// openingTokens do not read as a request.
const (
	pastedTokens  = 20
	openingTokens = 6
)

// cutPassage parts an instruction from the passage after its colon or on its next line. A few words there may as well be
// a topic or the rest of a title, and are left where they are.
func (d *draft) cutPassage(tokens lex.Tokens) (instruction lex.Tokens, passage string) {
	head := tokens[:min(len(tokens), maxClauseTokens)]
	mark := head.Index(lex.Set{":": true, "\n": true})
	if d.request.Text != "" || mark < 1 || tokens[mark-1].Kind == lex.Number && tokens.At(mark+1).Kind == lex.Number { // "at 10:30"
		return nil, ""
	}
	if start, ok := d.dataStart(head); ok && start <= mark { // The mark is inside a text.
		return nil, ""
	}
	instruction, text := tokens[:mark], tokens[mark+1:].TrimLeft(lex.Set{"\n": true})
	if passage = text.Raw(); len(text) == 1 && text[0].Kind == lex.Quote {
		passage, text = text[0].Text, lex.Scan(text[0].Text)
	}
	if text.At(0).Kind == lex.URL || text.At(0).Kind == lex.Quote && text.At(1).In(conjunctions, lex.Punctuation) {
		return nil, ""
	}
	isLong, hasSentences := len(text) > mostTopicWords, sentenceEnd(text) < len(text.Trim(lex.Punctuation))
	if instruction.Any(pointers) && (isLong || hasSentences || instruction.Any(documents)) || tokens[mark].Is(":") && isLong && hasSentences {
		return instruction, passage
	}
	return nil, ""
}

// setDataAside makes one quote of text that was pasted without quotation marks, so that nothing in it is read as a request.
func (d *draft) setDataAside(tokens lex.Tokens) lex.Tokens {
	head := tokens[:min(len(tokens), maxClauseTokens)]
	if start, ok := d.dataStart(head); ok && start < len(tokens) {
		data := tokens[start:]
		return tokens.Replace(start, len(tokens), data.Merge(lex.Quote, data.Raw()))
	}
	// The text may also come first: "… Summarize the above."
	last := tokens.Trim(lex.Punctuation)
	for start := len(last) - 1; start > max(0, len(last)-pastedTokens) && d.request.Text == ""; start-- {
		if !last[start-1].Is(".", "!", "?", "\n") {
			continue
		}
		data, request := last[:start], last[start:]
		jobs, before, after := findTextJobs(request)
		if len(jobs) > 0 && isReference(slices.Concat(before, after)) && (request.Has("above") || d.isStatement(data)) {
			return append(slices.Clone(request), data.Merge(lex.Quote, data.Raw()))
		}
		break
	}
	return tokens
}

// isStatement says whether a text opens with something other than a request.
func (d *draft) isStatement(text lex.Tokens) bool {
	first := text[:min(sentenceEnd(text), maxCutTokens)]
	asks := first.Opens("i|we need|want to", "i|we would like", "can|could you")
	return len(text) > 2*maxCutTokens || !asks && d.guessRole(first) == "" && first.Count(lex.Quote, lex.URL) == 0
}

// dataStart finds where the text begins that some sentence introduces.
func (d *draft) dataStart(tokens lex.Tokens) (int, bool) {
	sentence := 0
	for i, t := range tokens {
		isMark := t.Is(":", "\n", "?", ".", "—") || t.Is("-") && t.Gap != ""
		if !isMark && i < len(tokens)-1 {
			continue
		}
		request, rest := tokens[sentence:i+1], tokens[i+1:].TrimLeft(lex.Set{"\n": true})
		if start, ok := d.unmarkedStart(request, len(tokens)-sentence); ok {
			return sentence + start, true
		}
		if len(rest) > 0 && d.introducesData(request, rest) {
			return len(tokens) - len(rest), true
		}
		sentence = i + 1
	}
	return 0, false
}

// introducesData says whether what follows a request's closing mark is the text that it speaks of.
func (d *draft) introducesData(request, rest lex.Tokens) bool {
	alreadyMarked := rest[0].Kind == lex.URL || rest[0].Kind == lex.Quote && (len(rest) == 1 || rest[1].In(conjunctions, lex.Punctuation))
	if alreadyMarked || request.Count(lex.Quote, lex.URL) > 0 {
		return false
	}
	colon := request.Last().Is(":")
	jobs, before, after := findTextJobs(request)
	if len(jobs) == 0 {
		role, listed := d.namedListing(request)
		return colon && (isCommand(request) || listed && d.guessRole(request) == role.Capability && !verb(request).In(mathWords, priceCues))
	}
	object := slices.Concat(before, after)
	if colon {
		return !object.Has(newsCues...) || object.Has("this|these|following")
	}
	return d.request.Text == "" && d.guessRole(before) == "" && isReference(object)
}

// unmarkedStart finds text that follows its cue with no mark between: "summarize this The council met on …".
func (d *draft) unmarkedStart(request lex.Tokens, remaining int) (int, bool) {
	jobs, before, after := findTextJobs(request)
	if len(jobs) == 0 || d.request.Text != "" || len(unknownWords(before, textWords)) > 0 {
		return 0, false
	}
	text := after.TrimLeft(lex.Words("of in for"))
	end, pointed := text.Match(0, "the? following|this|these")
	if pointed = pointed && (text.At(end).In(documents) || text.At(end).IsCapitalized() || text.Has("following")); pointed {
		text = text[end:].TrimLeft(documents)
	}
	opening := text[:min(len(text), openingTokens)]
	if len(text) <= 3 || text[0].In(conjunctions, lex.Punctuation) || text.Opens("in|for|please|to|on|about") || opening.Count(lex.Quote, lex.URL) > 0 {
		return 0, false
	}
	isLongProse := remaining-len(before) >= pastedTokens && len(opening) == openingTokens && !opening.Any(conjunctions) && d.guessRole(opening) == ""
	if !pointed && !isLongProse {
		return 0, false
	}
	// The text is the request's tail, unless a cue or a length was taken out of it.
	start := len(request) - len(text)
	for start > 0 && request[start] != text[0] {
		start--
	}
	return start, start > 0
}
