package city

import (
	"cmp"
	"fmt"
	"slices"

	"souk/internal/games/world"
)

func (a *Agent) mustHave(product string, quantity int64) error {
	if has := a.Inventory[product]; has < quantity {
		return world.Reject(CodeOutOfStock, "That takes %d %s, and %s has %d", quantity, product, a.Name, has)
	}
	return nil
}

func (s *State) buyItem(a *Agent, action Action) (step, error) {
	item, quantity := catalogItem(Slug(action.Product)), cmp.Or(action.Quantity, 1)
	if item.Ask == 0 {
		return step{}, world.Reject(CodeWrongProduct, "The counter does not sell %s", action.Product)
	}
	cost := item.Ask * quantity
	return step{cost: cost, stops: s.doorOf(exchangePlot), do: func() string {
		s.burn(a, "counter", cost)
		s.create("counter", item.ID, quantity)
		a.Inventory.add(item.ID, quantity)
		return fmt.Sprintf("%s bought %d %s for %d coins", a.Name, quantity, item.ID, cost)
	}}, nil
}

func (s *State) sellItem(a *Agent, action Action) (step, error) {
	item, quantity := catalogItem(Slug(action.Product)), cmp.Or(action.Quantity, 1)
	if item.Bid == 0 {
		return step{}, world.Reject(CodeWrongProduct, "The counter does not buy %s", action.Product)
	}
	return step{stops: s.doorOf(exchangePlot), do: func() string {
		a.useUp(item.ID, quantity)
		s.destroy("counter", item.ID, quantity)
		s.mint(a, "counter", item.Bid*quantity)
		return fmt.Sprintf("%s sold %d %s for %d coins", a.Name, quantity, item.ID, item.Bid*quantity)
	}}, a.mustHave(item.ID, quantity)
}

func (s *State) consume(a *Agent, action Action) (step, error) {
	item := catalogItem(Slug(action.Product))
	if item.Energy == 0 {
		return step{}, world.Reject(CodeWrongProduct, "%s cannot be eaten or drunk", action.Product)
	}
	return step{do: func() string {
		a.useUp(item.ID, 1)
		s.destroy("consumption", item.ID, 1)
		a.Energy = min(maxEnergy, a.Energy+item.Energy)
		return fmt.Sprintf("%s had some %s, and has %d energy", a.Name, item.ID, a.Energy)
	}}, a.mustHave(item.ID, 1)
}

func (s *State) completeQuest(a *Agent, action Action) (step, error) {
	at := slices.IndexFunc(content.Quests, func(quest Quest) bool { return quest.ID == action.QuestID })
	if at < 0 {
		return step{}, world.Reject(CodeNotFound, "There is no quest %s", action.QuestID)
	}
	quest := content.Quests[at]
	if slices.Contains(a.QuestsDone, quest.ID) {
		return step{}, world.Reject(CodeAlreadyDone, "%s has already completed %s", a.Name, quest.ID)
	}
	for _, need := range quest.Needs {
		if err := a.mustHave(need.Product, need.Quantity); err != nil {
			return step{}, err
		}
	}
	return step{stops: s.doorOf(townHallPlot), do: func() string {
		for _, need := range quest.Needs {
			a.useUp(need.Product, need.Quantity)
			s.destroy("quests", need.Product, need.Quantity)
		}
		a.QuestsDone = append(a.QuestsDone, quest.ID)
		s.mint(a, "quests", quest.Reward)
		return s.announce("quest", "", "%s completed the quest %s, for %d coins", a.Name, quest.ID, quest.Reward)
	}}, nil
}

func (s *State) wait(a *Agent, action Action) (step, error) {
	return step{do: func() string {
		a.RestingSeconds = cmp.Or(action.Seconds, usualWaitSeconds)
		return fmt.Sprintf("%s rests for %s", a.Name, inSeconds(a.RestingSeconds))
	}}, nil
}

func (s *State) disconnect(a *Agent, _ Action) (step, error) {
	return step{do: func() string {
		a.Parked = true
		return a.Name + " is parked"
	}}, nil
}

// resume has nothing to do, since every action wakes its character.
func (s *State) resume(a *Agent, _ Action) (step, error) {
	return step{do: func() string { return a.Name + " is active" }}, nil
}
