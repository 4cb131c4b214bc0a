package arena

import "slices"

// blow is damage that was done.
type blow struct {
	from, to *Body
	damage   int
}

// fight lands every attack on where its target stood when the turn began. One who is killed still strikes.
func (s *State) fight(fighters []*Fighter) (blows []blow) {
	for _, f := range fighters {
		if tool := ToolNamed(f.Order.Verb); tool.Damage > 0 {
			f.Deeds.Attacks++
			for _, target := range s.targets(f, tool) {
				blows = append(blows, s.hit(&f.Body, target, tool.Name, tool.Damage)...)
			}
		}
		s.wear(f)
	}
	for _, m := range s.Monsters {
		if f := m.prey(fighters, 1); f != nil {
			blows = append(blows, s.hit(&m.Body, &f.Body, "bite", m.Damage)...)
		}
	}
	return blows
}

func (s *State) targets(f *Fighter, tool Tool) []*Body {
	if f.Order.Target != "" {
		return []*Body{s.body(f.Order.Target)}
	}
	return slices.DeleteFunc(s.bodies(), func(b *Body) bool { return b == &f.Body || b.At.Distance(f.At) > tool.Reach })
}

func (s *State) hit(from, to *Body, with string, damage int) []blow {
	attacker, victim := s.named(from.Name), s.named(to.Name)
	if attacker != nil && victim != nil && attacker.Order.Verb != Brace {
		s.betray(attacker, victim)
	}
	if victim != nil && victim.Order.Verb == Brace {
		victim.Deeds.Blocks++
		s.tell(News{Kind: blocked, Who: to.Name, Whom: from.Name})
		if from.At.Distance(to.At) > 1 {
			return nil
		}
		return s.hit(to, from, "shield", braceReturn)
	}
	if victim != nil && slices.ContainsFunc(victim.Gear, func(item Item) bool { return item.Name == mail }) {
		damage -= MailGuard
	}
	to.Health -= damage
	if attacker != nil {
		attacker.Deeds.Damage += damage
	}
	s.tell(News{Kind: struck, Who: from.Name, Whom: to.Name, What: with, Amount: damage})
	return []blow{{from, to, damage}}
}

// bury takes out the dead. A kill goes to the hardest blow of the turn.
func (s *State) bury(blows []blow) {
	slices.SortStableFunc(blows, func(a, b blow) int { return b.damage - a.damage })
	for _, b := range blows {
		if b.to.Health > 0 || s.body(b.to.Name) == nil {
			continue
		}
		killer := s.named(b.from.Name)
		if victim := s.named(b.to.Name); victim != nil {
			s.fell(victim, b.from.Name)
			if killer != nil {
				killer.Deeds.Kills++
			}
			continue
		}
		at := slices.IndexFunc(s.Monsters, func(m *Monster) bool { return &m.Body == b.to })
		loot := s.Monsters[at].Loot
		s.Monsters, s.Floor = slices.Delete(s.Monsters, at, at+1), append(s.Floor, Lying{loot, b.to.At})
		killer.Deeds.Monsters++ // Only fighters hurt monsters.
		s.tell(News{Kind: slew, Who: killer.Name, Whom: b.to.Name, What: loot.Name})
	}
}
