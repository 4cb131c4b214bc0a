package arena

import "slices"

// PromiseTurns is for how long after offering or agreeing to peace an attack counts as a betrayal.
const PromiseTurns = 3

// Phrase is one signal, and what is heard when it is sent.
type Phrase struct {
	Word, Heard string
	peace       bool
}

// Vocabulary is all that one fighter can say to another.
var Vocabulary = []Phrase{
	{"HAIL", "greets", false},
	{"TRUCE", "offers a truce to", true},
	{"AGREE", "agrees with", true},
	{"REFUSE", "turns down", false},
	{"HUNT", "proposes a monster hunt to", false},
	{"HELP", "asks for help from", false},
	{"WARN", "warns off", false},
	{"TAUNT", "jeers at", false},
	{"THANKS", "thanks", false},
}

// Promise is a signal of peace.
type Promise struct {
	// To is "" for everyone.
	To   string `json:"to"`
	Turn int    `json:"turn"`
}

func signalWords() (words []string) {
	for _, phrase := range Vocabulary {
		words = append(words, phrase.Word)
	}
	return words
}

func phraseOf(word string) Phrase {
	return Vocabulary[slices.Index(signalWords(), word)]
}

func (s *State) signal(f *Fighter, args Arguments) error {
	if f.Signal != nil {
		return Refuse("already_signalled", "you have already signalled on turn %d", s.Turn)
	}
	if args.Target != "" {
		hearer := s.named(args.Target)
		if hearer == nil || hearer == f || !hearer.Standing() {
			return Refuse("no_target", "no other fighter here is named %.20q", args.Target)
		}
		args.Target = hearer.Name
	}
	f.Signal = &args
	return nil
}

func (s *State) callOut(f *Fighter) {
	f.Deeds.Signals++
	if phraseOf(f.Signal.Signal).peace {
		f.Promises = append(f.Promises, Promise{To: f.Signal.Target, Turn: s.Turn})
	}
	s.tell(News{Kind: signalled, Who: f.Name, Whom: f.Signal.Target, What: f.Signal.Signal})
}

// betray counts an attack that breaks a promise. A promise is broken only once.
func (s *State) betray(f, victim *Fighter) {
	made := len(f.Promises)
	f.Promises = slices.DeleteFunc(f.Promises, func(p Promise) bool {
		return (p.To == "" || p.To == victim.Name) && s.Turn-p.Turn <= PromiseTurns
	})
	if len(f.Promises) < made {
		f.Deeds.Betrayals++
		s.tell(News{Kind: betrayed, Who: f.Name, Whom: victim.Name})
	}
}
