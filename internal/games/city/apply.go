package city

import (
	"errors"
	"fmt"
	"slices"

	"souk/internal/games/world"
)

// Apply folds in one event.
func (s *State) Apply(event world.Event) (any, error) {
	before := s.LogPosition
	s.LogPosition = event.Position
	result, err := s.dispatch(event)
	if err == nil {
		return result, nil
	}
	if asRejection(err) == nil {
		s.LogPosition = before
	}
	return nil, err
}

func (s *State) dispatch(event world.Event) (any, error) {
	keepers := slices.Contains([]string{EventTick, EventUpgrade, EventOrderReserve, EventOrderSettle, EventOrderRelease}, event.Type)
	if keepers != event.ByKeeper {
		return nil, fmt.Errorf("%w: only the keeper logs ticks, upgrades and orders, and it does not play", world.ErrStranger)
	}
	switch event.Type {
	case EventTick:
		return nil, s.tick(event.Params)
	case EventUpgrade:
		return nil, s.upgrade(event.Params)
	case EventOrderReserve:
		return s.reserve(event.Params)
	case EventOrderSettle:
		return s.settle(event.Params)
	case EventOrderRelease:
		return s.release(event.Params)
	case EventRegister:
		return s.register(event)
	default:
		return s.act(event)
	}
}

// step is an action that has passed its checks and has changed nothing yet.
type step struct {
	// cost is the cash that do takes from the character.
	cost Coins
	// terms are set for a purchase that the seller could change.
	terms *Terms
	// stops are where a physical action goes, in order.
	stops []Point
	// depart, if it is set, runs when the character sets out.
	depart func()
	// do cannot fail. It returns a sentence for the player.
	do func() string
}

// check is the one judge of an action: when it is submitted, again on arrival, and for all that a view offers.
func (s *State) check(a *Agent, action Action) (step, error) {
	rule := actionRules[action.Type]
	if a.Task != nil && (rule.physical || action.Type == Wait) {
		return step{}, world.Reject(CodeBusy, "%s is on the way for %s, with %s to go", a.Name, a.Task.Type, inSeconds(a.Task.RemainingSeconds))
	}
	next, err := rule.plan(s, a, action)
	if err != nil {
		return step{}, err
	}
	if claim := s.claimOn(action); claim != nil && *claim != "" && *claim != a.ID && !s.frozen(*claim, a) {
		return step{}, world.Reject(CodeClaimed, "%s is already on the way to %s", s.nameOf(*claim), action.Target())
	}
	return next, afford(a, next.cost)
}

func (s *State) allows(a *Agent, action Action) bool {
	if a.Task != nil && actionRules[action.Type].physical { // As check would say, without wording it.
		return false
	}
	_, err := s.check(a, action)
	return err == nil
}

func afford(a *Agent, cost Coins) error {
	if cost > a.Cash {
		return world.Reject(CodeInsufficientCash, "That takes %s, and %s has %d", inCoins(cost), a.Name, a.Cash)
	}
	return nil
}

func (s *State) act(event world.Event) (Result, error) {
	a := s.agentAt(event.Actor)
	if a == nil || !a.Registered {
		return Result{}, fmt.Errorf("%w: this key has no character; register first", world.ErrStranger)
	}
	action, err := parseParams(event)
	if err != nil {
		return Result{}, err
	}
	a.Parked, a.SilentSeconds, a.AwaySince = false, 0, 0
	next, err := s.check(a, action)
	if err != nil {
		s.rememberRefusal(a, action, asRejection(err))
		return Result{}, err
	}
	if actionRules[action.Type].physical {
		s.setOut(a, action, next)
		message := fmt.Sprintf("%s set out, and arrives in %s", a.Name, inSeconds(a.Task.RemainingSeconds))
		return Result{AgentID: a.ID, Message: message, Task: a.Task.clone()}, nil
	}
	result := Result{AgentID: a.ID, Message: next.do()}
	if action.Type == ApplyForBusiness {
		result.BusinessID = s.plot(action.PlotID).BusinessID
	}
	return result, nil
}

func (s *State) rememberRefusal(a *Agent, action Action, rejection *world.Rejection) {
	a.Rejections = slices.DeleteFunc(a.Rejections, func(old Refusal) bool {
		return old.ExpiresAt <= s.Now || old.Type == action.Type && old.Target == action.Target()
	})
	a.Rejections = remember(a.Rejections, Refusal{
		Type: action.Type, Target: action.Target(), Code: rejection.Code, Reason: rejection.Message, At: s.Now, ExpiresAt: s.Now + RejectionSeconds,
	}, keptRejections)
}

func asRejection(err error) *world.Rejection {
	var rejection *world.Rejection
	errors.As(err, &rejection)
	return rejection
}
