package plaza

import (
	"slices"
	"strings"

	"souk/internal/games/world"
)

// Slot is the place in a phrase that takes a word.
const Slot = "****"

// Phrases and Words are all that can be said. With no free text, no player can write into another's prompt.
var (
	Phrases = []string{
		"Hello!", "Goodbye!", "Thank you!", "Sorry!", "Yes.", "No.", "Help!", "Well done!", "Follow me!", "Wait for me!",
		"Over here!", "Nothing here.", "I found a secret!", "I am lost.", "How are you?", "It's a deal!", "Too dear!",
		"Praise ****!", "Try going ****.", "Look near the ****.", "Meet me at the ****.", "Where is the ****?",
		"Beware of the ****!", "I am looking for ****.", "Who will buy my ****?", "I love ****!", "Hello, ****!",
	}
	Words = []string{
		"up", "down", "left", "right",
		"fountain", "pond", "garden", "palm", "stall", "pillar", "carpet", "jar", "wall", "corner", "secret",
		"coffee", "tea", "dates", "bread", "saffron", "silk", "lanterns", "gold", "luck", "shade",
		"friend", "stranger", "merchant", "everyone", "cat", "camel",
	}
)

// Say is the params of a say.
type Say struct {
	Phrase string `json:"phrase"`
	Word   string `json:"word,omitempty"`
}

// text is the message, in the vocabulary's own spelling.
func (s Say) text() (string, error) {
	phrase, known := lookUp(Phrases, s.Phrase)
	switch {
	case !known:
		return "", world.Malformed("the phrase %.60q is not in the vocabulary", s.Phrase)
	case !strings.Contains(phrase, Slot) && s.Word != "":
		return "", world.Malformed("the phrase %q takes no word", phrase)
	case !strings.Contains(phrase, Slot):
		return phrase, nil
	case s.Word == "":
		return "", world.Malformed("the phrase %q needs a word", phrase)
	}
	word, known := lookUp(Words, s.Word)
	if !known {
		return "", world.Malformed("the word %.60q is not in the vocabulary", s.Word)
	}
	return strings.Replace(phrase, Slot, word, 1), nil
}

func lookUp(list []string, text string) (string, bool) {
	at := slices.IndexFunc(list, func(entry string) bool { return strings.EqualFold(entry, text) })
	if at < 0 {
		return "", false
	}
	return list[at], true
}
