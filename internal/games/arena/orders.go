package arena

// Order is a fighter's one action of a turn.
type Order struct {
	Verb string `json:"verb"`
	Arguments
	// ItemID is the item that a take reaches for.
	ItemID int `json:"itemId,omitempty"`
}

// IsOrder says whether a tool is an action or the signal, which are what a fighter's events hold.
func IsOrder(tool string) bool {
	return ToolNamed(tool).Action || tool == Signal
}

// order seals an action or a signal. It looks only at what the Board shows and rolls no dice, so neither its answer nor
// its timing tells of, or bears on, anyone else's order.
func (s *State) order(f *Fighter, verb string, args Arguments) error {
	tool := ToolNamed(verb)
	switch {
	case args.Turn != 0 && int(args.Turn) != s.Turn:
		return Refuse("wrong_turn", "this is turn %d, not turn %d; look again", s.Turn, args.Turn)
	case f.Order != nil:
		return Refuse("already_acted", "you have already used turn %d; call wait", s.Turn)
	case verb == Signal:
		return s.signal(f, args)
	}
	order := &Order{Verb: verb, Arguments: args}
	switch {
	case args.Direction != "" && !f.At.Step(args.Direction).walkable():
		return Refuse("blocked", "a wall or a well is to the %s", args.Direction)
	case args.Slot != "" && f.inSlot(args.Slot) < 0:
		return Refuse("empty_slot", "your %s slot is empty", args.Slot)
	case verb == Mend && f.Health == MaxHealth:
		return Refuse("unhurt", "you are at full health")
	case args.Item != "":
		if order.ItemID = s.withinReach(f, args.Item); order.ItemID == 0 {
			return Refuse("out_of_reach", "no %s lies within %d tile of you", args.Item, takeReach)
		}
	case args.Target != "":
		target := s.body(args.Target)
		if target == nil || target == &f.Body {
			return Refuse("no_target", "no other fighter or monster here is named %.20q", args.Target)
		}
		if distance := f.At.Distance(target.At); distance > tool.Reach {
			return Refuse("out_of_reach", "%s is %d tiles away, and %s reaches %d", target.Name, distance, verb, tool.Reach)
		}
	}
	f.Order = order
	return nil
}

// withinReach gives the id of the nearest item of a make, or 0.
func (s *State) withinReach(f *Fighter, name string) (id int) {
	reach := takeReach
	for _, lying := range s.Floor {
		if distance := f.At.Distance(lying.At); lying.Name == name && distance <= reach {
			id, reach = lying.ID, distance-1
		}
	}
	return id
}
