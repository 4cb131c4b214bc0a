package prose

import (
	"slices"
	"strings"
)

// Topic tells whether a text is about something.
type Topic struct {
	// wordings are the ways to name it, each as its stems.
	wordings [][]string
}

var (
	// filler is how people ask for news, and says nothing of the topic.
	filler = Set("news headlines headline latest recent today happening")
	// vague words ask for the news at large when they stand alone, and matter in "World Cup" or "Toy Story".
	vague = Set("top stories story current events update updates world breaking general the s")
)

// Keywords gives the words of a topic that are worth searching for. "The Who" has only small words, and keeps them.
func Keywords(topic string) []string {
	words := slices.DeleteFunc(Words(topic), func(word string) bool { return filler[word] })
	if !slices.ContainsFunc(words, func(word string) bool { return !vague[word] }) {
		return nil
	}
	if telling := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return stopWords[word] }); len(telling) > 0 {
		return telling
	}
	return words
}

// NewTopic makes a topic from one or more names for it.
func NewTopic(names ...string) Topic {
	var topic Topic
	for _, name := range names {
		if words := Keywords(name); len(words) > 0 {
			topic.wordings = append(topic.wordings, stems(words))
		}
	}
	return topic
}

// NewLiteralTopic is NewTopic for names that are meant even if they are vague, as "updates" is in "not about updates".
func NewLiteralTopic(names ...string) Topic {
	var topic Topic
	for _, name := range names {
		words := Keywords(name)
		if len(words) == 0 {
			words = Words(name)
		}
		if len(words) > 0 {
			topic.wordings = append(topic.wordings, stems(words))
		}
	}
	return topic
}

// Covers says whether text has the words of one of the topic's names: all of a short name, two in three of a long one.
// A topic with no telling words covers everything.
func (t Topic) Covers(text string) bool {
	return len(t.wordings) == 0 || t.has(text, func(found, words int) bool { return 3*found >= 2*words })
}

// Touches says whether text has any word of any of the topic's names. It is true of all that the topic covers.
func (t Topic) Touches(text string) bool {
	return len(t.wordings) == 0 || t.has(text, func(found, _ int) bool { return found > 0 })
}

// NamedIn says whether text has every word of one of the topic's names. A topic with no words is named nowhere.
func (t Topic) NamedIn(text string) bool {
	return t.has(text, func(found, words int) bool { return found == words })
}

func (t Topic) has(text string, enough func(found, words int) bool) bool {
	present := stems(Words(text))
	return slices.ContainsFunc(t.wordings, func(wording []string) bool {
		found := 0
		for _, stem := range wording {
			if slices.ContainsFunc(present, func(word string) bool { return isFormOf(word, stem) }) {
				found++
			}
		}
		return enough(found, len(wording))
	})
}

// isFormOf lets "Ukrainian" and "cryptocurrency" count for "Ukraine" and "crypto", and not "article" for "art".
func isFormOf(word, stem string) bool {
	return word == stem || len(stem) >= 6 && strings.HasPrefix(word, stem)
}

func stems(words []string) []string {
	for i, word := range words {
		words[i] = Stem(word)
	}
	return words
}
