package chat

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxCalls bounds what one message can set off.
const maxCalls = 40

func (t *Turn) read() plan {
	var words vocabulary
	if t.player != nil {
		words = t.player.vocabulary
	}
	return readMessage(t.talk.text, words)
}

func (t *Turn) followRules(ctx context.Context) error {
	p := t.read()
	earlier := progressOf(t.done)
	stopped := false
	for _, c := range p.calls {
		if c.continues && stopped || c.Tool != toolAsk && t.gameFailed {
			continue
		}
		outcome, skip := earlier.take(c)
		if !skip {
			if err := t.perform(ctx, c); err != nil {
				return err
			}
			outcome = t.done[len(t.done)-1]
		}
		stopped = outcome.stopped()
	}
	if t.player != nil && slices.ContainsFunc(t.done, action.declined) {
		p.notes = append(p.notes, playHelp) // It may have been meant for the game.
	}
	t.out.text(t.summary(p.notes...))
	return nil
}

// progress is, for each tool, what was done before the rules began: by an earlier answer, or by a model that failed.
type progress map[string][]action

func progressOf(done []action) progress {
	p := progress{}
	for _, a := range done {
		p[a.Tool] = append(p[a.Tool], a)
	}
	return p
}

// take says whether to skip a call. Once a tool's earlier use differs from the rules' plan, all its calls are
// skipped, since any of them might do the same thing a second time.
func (p progress) take(c call) (outcome action, skip bool) {
	earlier := p[c.Tool]
	if len(earlier) == 0 {
		return action{}, false
	}
	if earlier[0].Input == c.Input {
		p[c.Tool] = earlier[1:]
	}
	return earlier[0], true
}

// plan is what the rules make of a message.
type plan struct {
	calls []call
	// notes are said to the user.
	notes []string
}

const (
	marketHelp = `I can hire from the market: try "what is 17 * 23?" or "the price of XLM".`
	playHelp   = `In the plaza I can walk ("three tiles right, then up 2"), talk ("say hello", "what can I say?") and look ("where am I?").`
)

var (
	courtesy = regexp.MustCompile(`^(?:(?:please|pls|kindly|hey|hi|so|now|ok|okay|and|then|next|first|finally|also|just|after that|afterwards|` +
		`all right|alright|right (?:now|away|after that)|(?:can|could|would|will) you|let s|lets|i want (?:you )?to|i d like (?:you )?to)(?: |$))*`)
	closingCourtesy = regexp.MustCompile(`(?: (?:please|thanks|thank you|now|for me|first|too|as well|afterwards|at once|immediately))+$`)

	asksPlace = regexp.MustCompile(`^(?:(?:tell|show) me )?(?:where (?:am i|are you|are we|i am|you are|we are)(?: standing)?|` +
		`(?:what is |what s |whats )?(?:my|your|our) (?:current )?(?:position|location|coordinates|xp|score)|` +
		`how (?:much|many) xp(?: .*)?|look(?: around)?|who am i|(?:what is|what s) (?:my|your) name|what (?:do|can) (?:you|i) see|position|status)$`)
	asksVocabulary = regexp.MustCompile(`^(?:(?:tell|show) me |show |list )?(?:(?:what|which)(?: phrases| words| else)? ` +
		`(?:(?:can|may) (?:i|you|we)|(?:i|you|we) can) (?:say|use)(?: here)?|(?:what is |what are )?(?:the |your |my )?(?:vocabulary|phrases))$`)
	asksHelp = regexp.MustCompile(`^(?:help|what can (?:you|i) do|who are you|how does this work)$`)
	// smallTalk is addressed to the agent, and asks for nothing.
	smallTalk = regexp.MustCompile(`^(?:(?:hi|hello|hey)?(?: ?there)?|(?:thanks|thank you)(?: a lot| very much)?|cool|great|nice|` +
		`good (?:morning|afternoon|evening|job)|how are you|(?:good)?bye)$`)
	// forbids keeps "don't walk left" from being walked, or sold.
	forbids = regexp.MustCompile(`^(?:(?:do not|don t|dont|never) (?:walk|move|go|say|talk|speak)\b.*|` +
		`(?:do not|don t|dont|never) (?:buy|hire|spend|pay)(?: for)? any(?:thing|one|body| money)|stop|stay(?: here| put)?|stand still)$`)
)

// readMessage reads the tidied message if all of that is about the game, and otherwise the message as it came.
func readMessage(text string, words vocabulary) plan {
	if p := readClauses(tidy(text), words); !slices.ContainsFunc(p.calls, func(c call) bool { return c.Tool == toolAsk }) {
		return p
	}
	return readClauses(text, words)
}

// readClauses takes out the clauses that are wholly about the game. All the rest is one query, in the user's own words.
func readClauses(text string, words vocabulary) plan {
	var (
		p       plan
		query   strings.Builder
		askAt   int
		joiner  string
		clauses = splitClauses(text)
	)
	for len(clauses) > 0 {
		if used := p.readClause(clauses, words, query.Len() > 0); used > 0 {
			clauses = clauses[used:]
			continue
		}
		if query.Len() == 0 {
			askAt = len(p.calls)
		}
		query.WriteString(joiner + clauses[0].text)
		joiner, clauses = clauses[0].joiner, clauses[1:]
	}
	if query.Len() > 0 {
		ending := joiner[:len(joiner)-len(strings.TrimLeft(joiner, ".!?"))]
		p.calls = slices.Insert(p.calls, askAt, call{Tool: toolAsk, Input: input{Query: query.String() + ending}})
	}
	switch {
	case len(p.calls) > maxCalls:
		return plan{notes: []string{fmt.Sprintf("That is %d actions, and I do at most %d for one message, so I did none.", len(p.calls), maxCalls)}}
	case len(p.calls)+len(p.notes) == 0:
		p.notes = []string{playHelp, marketHelp}
	}
	return p
}

// readClause gives how many clauses it has understood. Within a query, only what is plainly an order counts as one.
func (p *plan) readClause(clauses []clause, words vocabulary, inQuery bool) int {
	if said, used := readSpeech(clauses, words); used > 0 && (!inQuery || slices.Contains(words.Phrases, said.Phrase)) {
		p.calls = append(p.calls, call{Tool: toolSay, Input: said})
		return used
	}
	walking := len(p.calls) > 0 && p.calls[len(p.calls)-1].Tool == toolMove
	if !inQuery && isInterjection(clauses, walking) {
		return 1
	}
	order := closingCourtesy.ReplaceAllString(withoutEmphasis(courtesy.ReplaceAllString(plain(clauses[0].text), "")), "")
	switch walk, isWalk := readWalk(order, signed.MatchString(clauses[0].text)); {
	case isWalk && (!inQuery || len(walk.calls) > 0 && (walking || walkVerb.MatchString(order))):
		p.calls, p.notes = append(p.calls, walk.calls...), append(p.notes, walk.notes...)
	case asksPlace.MatchString(order):
		p.calls = append(p.calls, call{Tool: toolLook})
	case asksVocabulary.MatchString(order):
		p.calls = append(p.calls, call{Tool: toolVocabulary})
	case inQuery:
		return 0
	case asksHelp.MatchString(order):
		p.notes = append(p.notes, playHelp, marketHelp)
	case forbids.MatchString(order):
		p.notes = append(p.notes, "As you wish.")
	case !smallTalk.MatchString(order):
		return 0
	}
	return 1
}
