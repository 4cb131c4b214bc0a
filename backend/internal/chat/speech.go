package chat

import (
	"regexp"
	"slices"
	"strings"

	"souk/internal/platform/plaintext"
)

const (
	slot = "****"
	// maxEntries bounds each list of a game's vocabulary.
	maxEntries = 300
	// maxPhraseClauses is how many clauses a phrase such as "Well, hello, friend!" may be split into.
	maxPhraseClauses = 3
)

// vocabulary is all that a character can say.
type vocabulary struct {
	Phrases []string `json:"phrases"`
	Words   []string `json:"words"`
}

func (v vocabulary) bounded() vocabulary {
	cut := func(entries []string) []string {
		kept := []string{}
		for _, entry := range entries[:min(len(entries), maxEntries)] {
			kept = append(kept, plaintext.Line(entry, maxLabelRunes))
		}
		return kept
	}
	return vocabulary{Phrases: cut(v.Phrases), Words: cut(v.Words)}
}

func (in input) spoken() string {
	return strings.Replace(in.Phrase, slot, in.Word, 1)
}

// candidates is every phrase, with its slot filled by each word that occurs in what was said.
func (v vocabulary) candidates(said string) []input {
	words := slices.DeleteFunc(slices.Clone(v.Words), func(word string) bool { return !strings.Contains(" "+said+" ", " "+plain(word)+" ") })
	var all []input
	for _, phrase := range v.Phrases {
		if !strings.Contains(phrase, slot) {
			all = append(all, input{Phrase: phrase})
			continue
		}
		for _, word := range words {
			all = append(all, input{Phrase: phrase, Word: word})
		}
	}
	return all
}

func (v vocabulary) exactly(said string) (input, bool) {
	for _, candidate := range v.candidates(said) {
		if plain(candidate.spoken()) == said {
			return candidate, true
		}
	}
	return input{}, false
}

var (
	audience = regexp.MustCompile(`(?: (?:to |in )?(?:everyone|everybody|all|them|the (?:others|crowd|plaza|chat|room)|there|please|out loud|again|(?:right )?now|right away))+$`)
	// addressee cannot be said, since the vocabulary has no names.
	addressee = regexp.MustCompile(` to (?:the |my |your )?\pL+$`)
	synonyms  = [][]string{
		{"hello", "hi", "hey", "greetings", "howdy"}, {"goodbye", "bye", "farewell", "see you", "good bye"},
		{"thank you", "thanks", "cheers"}, {"yes", "yeah", "yep"}, {"no", "nope"}, {"sorry", "apologies"},
	}
)

// nearest finds the phrase that was meant: the same one, its synonym, or the shortest that begins with it.
func (v vocabulary) nearest(said string) (input, bool) {
	core := addressee.ReplaceAllString(audience.ReplaceAllString(said, ""), "")
	wordings := []string{said, core}
	for _, group := range synonyms {
		if slices.Contains(group, core) {
			wordings = append(wordings, group...)
		}
	}
	var longer []input
	for _, wording := range wordings {
		if found, ok := v.exactly(wording); ok {
			return found, true
		}
		for _, candidate := range v.candidates(wording) {
			if strings.HasPrefix(plain(candidate.spoken()), wording+" ") {
				longer = append(longer, candidate)
			}
		}
	}
	if len(longer) == 0 {
		return input{}, false
	}
	return slices.MinFunc(longer, func(a, b input) int { return len(a.spoken()) - len(b.spoken()) }), true
}

var (
	speechVerb = regexp.MustCompile(`^(?:say|shout|yell|announce|exclaim|saying|tell (?:everyone|everybody|them|the others)) (.+)$`)
	// gestures are orders to speak that have no verb for it.
	gestures = map[string]string{
		"greet": "hello", "wave": "hello", "wave to": "hello", "wave at": "hello", "wave hello": "hello",
		"wave goodbye": "goodbye", "apologize": "sorry", "apologise": "sorry", "thank": "thank you",
	}
)

// readSpeech reads an order to say something, and gives how many clauses it took. Words that are not in the vocabulary
// are passed on as they are, for the game to refuse.
func readSpeech(clauses []clause, v vocabulary) (_ input, used int) {
	order := courtesy.ReplaceAllString(plain(clauses[0].text), "")
	if meant, ok := gestures[audience.ReplaceAllString(order, "")]; ok {
		order = "say " + meant
	}
	match := speechVerb.FindStringSubmatch(order)
	if match == nil {
		// "Praise coffee" needs no verb.
		if found, ok := v.exactly(order); ok && found.Word != "" {
			return found, 1
		}
		return input{}, 0
	}
	for used = min(len(clauses), maxPhraseClauses); used > 1; used-- {
		whole := match[1]
		for i := 1; i < used; i++ {
			whole += clauses[i-1].joiner + clauses[i].text
		}
		if found, ok := v.exactly(plain(whole)); ok {
			return found, used
		}
	}
	if found, ok := v.nearest(match[1]); ok {
		return found, 1
	}
	return input{Phrase: plaintext.Line(match[1], maxLabelRunes)}, 1
}
