package city

import (
	"slices"

	"souk/internal/games/world"
)

func (a *Agent) speed() int64 {
	switch {
	case a.Vehicle != nil:
		return a.Vehicle.Speed
	case a.Energy == 0:
		return exhaustedSpeed
	default:
		return walkingSpeed
	}
}

// claimOn gives the claim that an action makes. It lets the log's order, not the length of two walks, settle a race.
// A parked character's claim binds nobody.
func (s *State) claimOn(action Action) *string {
	switch action.Type {
	case BuyLand, LeaseLand, BuyLandFromAgent:
		if plot := s.plot(action.PlotID); plot != nil {
			return &plot.ClaimedBy
		}
	case PickUpRubbish:
		if at := s.rubbishIndex(action.RubbishID); at >= 0 {
			return &s.Rubbish[at].ClaimedBy
		}
	}
	return nil
}

func (s *State) dropClaim(a *Agent, action Action) {
	if claim := s.claimOn(action); claim != nil && *claim == a.ID {
		*claim = ""
	}
}

func (s *State) setOut(a *Agent, action Action, next step) {
	a.RestingSeconds = 0
	a.Task = &Task{
		Type: action.Type, Action: action, LogPosition: s.LogPosition, Quote: next.cost, Terms: next.terms,
		Trip: newTrip(a.speed(), a.Position, next.stops...),
	}
	if claim := s.claimOn(action); claim != nil {
		*claim = a.ID
	}
	if next.depart != nil {
		next.depart()
	}
}

// moveAgents takes everybody one second along their routes.
func (s *State) moveAgents(active []*Agent) {
	var arrived []*Agent
	for _, a := range active {
		if a.Task == nil {
			continue
		}
		a.Task.RemainingSeconds--
		a.Position = a.Task.position()
		if a.Task.RemainingSeconds == 0 {
			arrived = append(arrived, a)
		}
	}
	slices.SortStableFunc(arrived, func(a, b *Agent) int { return int(a.Task.LogPosition - b.Task.LogPosition) })
	for _, a := range arrived {
		s.arrive(a)
	}
}

func (s *State) arrive(a *Agent) {
	task := a.Task
	a.Task = nil
	outcome := &TaskOutcome{LogPosition: task.LogPosition, Type: task.Type, OK: true, At: s.Now}
	if task.Carrying != nil {
		outcome.Message, a.LastTask = s.dumpRubbish(a, *task.Carrying), outcome
		return
	}
	next, err := s.check(a, task.Action)
	if err == nil && next.cost > task.Quote {
		err = world.Reject(CodePriceChanged, "The cost rose from %d to %d coins on the way", task.Quote, next.cost)
	}
	if err == nil {
		err = task.Terms.check(next.terms)
	}
	s.dropClaim(a, task.Action)
	if rejection := asRejection(err); rejection != nil {
		outcome.OK, outcome.Code, outcome.Message = false, rejection.Code, rejection.Message
		s.rememberRefusal(a, task.Action, rejection)
		if f := s.contractor(task.Action.OpportunityID); f != nil {
			s.endContract(f, StatusClosed)
		}
	} else {
		outcome.Message = next.do()
	}
	if a.Task != nil { // It has a second leg.
		a.Task.LogPosition = task.LogPosition
		return
	}
	a.LastTask = outcome
}

func (t *Task) clone() *Task {
	if t = clonePointer(t); t != nil {
		t.Trip, t.Terms, t.Carrying = t.Trip.clone(), t.Terms.clone(), clonePointer(t.Carrying)
	}
	return t
}

func (s *State) doorOf(plotID string) []Point {
	return []Point{s.plot(plotID).Door}
}
