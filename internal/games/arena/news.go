package arena

import (
	"cmp"
	"fmt"
)

// News is one thing that happened. The state keeps it in parts, so that its wording can change and old logs still replay.
type News struct {
	Kind   string `json:"kind"`
	Who    string `json:"who,omitempty"`
	Whom   string `json:"whom,omitempty"`
	What   string `json:"what,omitempty"`
	Amount int    `json:"amount,omitempty"`
}

const (
	signalled = "signalled"
	betrayed  = "betrayed"
	missed    = "missed"
	mended    = "mended"
	struck    = "struck"
	blocked   = "blocked"
	spent     = "spent"
	slew      = "slew"
	fell      = "fell"
	moved     = "moved"
	took      = "took"
	beaten    = "beaten"
	dropped   = "dropped"
	stormed   = "stormed"
	ended     = "ended"
)

func (s *State) tell(news News) {
	s.News = append(s.News, news)
}

func (n News) sentence() string {
	switch n.Kind {
	case signalled:
		return fmt.Sprintf("%s %s %s (%s).", n.Who, phraseOf(n.What).Heard, cmp.Or(n.Whom, "everyone"), n.What)
	case betrayed:
		return fmt.Sprintf("%s breaks a promise of peace to %s.", n.Who, n.Whom)
	case missed:
		return n.Who + " misses the deadline."
	case mended:
		return fmt.Sprintf("%s mends %d health.", n.Who, n.Amount)
	case struck:
		return fmt.Sprintf("%s hits %s for %d (%s).", n.Who, n.Whom, n.Amount, n.What)
	case blocked:
		return fmt.Sprintf("%s's shield stops %s.", n.Who, n.Whom)
	case spent:
		return fmt.Sprintf("%s's %s is spent.", n.Who, n.What)
	case slew:
		return fmt.Sprintf("%s slays %s, which leaves its %s.", n.Who, n.Whom, n.What)
	case fell:
		return fmt.Sprintf("%s falls to %s.", n.Who, n.Whom)
	case moved:
		if n.Amount == 0 {
			return fmt.Sprintf("%s finds the way %s taken.", n.Who, n.What)
		}
		return fmt.Sprintf("%s goes %d %s.", n.Who, n.Amount, n.What)
	case took:
		return fmt.Sprintf("%s takes the %s.", n.Who, n.What)
	case beaten:
		return fmt.Sprintf("%s reaches for the %s, but another has it.", n.Who, n.What)
	case dropped:
		return fmt.Sprintf("%s drops the %s.", n.Who, n.What)
	case stormed:
		return fmt.Sprintf("The storm takes %d health from %s.", n.Amount, n.Who)
	}
	if n.Who == "" {
		return "The match ends in a draw."
	}
	return n.Who + " wins the match."
}
