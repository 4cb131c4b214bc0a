package arena

import (
	"slices"

	"souk/internal/games/world"
)

// resolve carries out a turn: signals and mending, then all attacks at once, then the hands and feet of those who
// survived, then the monsters' steps and the storm.
func (s *State) resolve() {
	s.News = nil
	// The dice settle who gets a contested tile or item.
	fighters := world.Shuffled(&s.Dice, s.standing())
	for _, f := range fighters {
		s.prepare(f)
	}
	s.bury(s.fight(fighters))
	for _, f := range fighters {
		if f.Standing() {
			s.handle(f)
		}
	}
	s.prowl(fighters)
	if len(s.standing()) > 1 { // The last one standing has already won.
		s.weather()
	}
	for _, f := range fighters {
		f.Order, f.Signal, f.Rejections = nil, nil, 0
		if !f.Standing() {
			f.Place = len(s.standing()) + 1
		}
	}
	if len(s.standing()) <= 1 || s.Turn == LastTurn {
		s.finish()
	} else {
		s.Turn++
	}
}

func (s *State) prepare(f *Fighter) {
	if f.Signal != nil {
		s.callOut(f)
	}
	if f.Order == nil {
		f.Order = &Order{Verb: Pass}
		f.Misses++
		f.Deeds.Missed++
		s.tell(News{Kind: missed, Who: f.Name})
		return
	}
	f.Misses = 0
	if f.Order.Verb == Mend {
		gain := min(mendHealth, MaxHealth-f.Health)
		f.Health += gain
		f.Deeds.Mended += gain
		s.tell(News{Kind: mended, Who: f.Name, Amount: gain})
	}
}

func (s *State) handle(f *Fighter) {
	switch f.Order.Verb {
	case Move:
		s.walk(f, 1)
	case Dash:
		s.walk(f, dashSteps)
	case Take:
		s.take(f, f.Order.ItemID)
	case Drop:
		s.drop(f, f.Order.Slot)
	}
}

func (s *State) walk(f *Fighter, most int) {
	walked := 0
	for ; walked < most; walked++ {
		next := f.At.Step(f.Order.Direction)
		if !next.walkable() || s.taken(next) {
			break
		}
		f.At = next
	}
	f.Deeds.Steps += walked
	s.tell(News{Kind: moved, Who: f.Name, What: f.Order.Direction, Amount: walked})
}

func (s *State) weather() {
	for _, f := range s.standing() {
		if f.At.Distance(Centre) > SafeRadius(s.Turn) {
			f.Health -= StormDamage
			s.tell(News{Kind: stormed, Who: f.Name, Amount: StormDamage})
		}
		if f.Health <= 0 {
			s.fell(f, theStorm)
		} else if f.Misses >= MissesToForfeit {
			s.fell(f, theClock)
		}
	}
}

func (s *State) fell(f *Fighter, to string) {
	f.Health, f.Fall = 0, &Fall{Turn: s.Turn, To: to}
	s.tell(News{Kind: fell, Who: f.Name, Whom: to})
	for _, slot := range Slots {
		s.drop(f, slot)
	}
}

// finish ranks those who still stand by their health. A shared first place is a draw.
func (s *State) finish() {
	s.Phase = Over
	standing := s.standing()
	for _, f := range standing {
		f.Place = 1
		for _, other := range standing {
			if other.Health > f.Health {
				f.Place++
			}
		}
	}
	if best := slices.DeleteFunc(standing, func(f *Fighter) bool { return f.Place > 1 }); len(best) == 1 {
		s.Winner = best[0].Name
	}
	s.tell(News{Kind: ended, Who: s.Winner})
}
