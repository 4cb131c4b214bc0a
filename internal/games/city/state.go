// Package city is the rule set of the city: a pure function from a state and an event to the next state.
// docs/games/city-rules.md describes it for players.
package city

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"souk/internal/games/world"
)

// Rules founds and replays cities.
var Rules = world.Rules{
	Name:    "city",
	Version: Version,
	New:     func(genesis world.Genesis) (world.State, error) { return New(genesis.Seed, genesis.Version), nil },
	Blank:   func() world.State { return &State{} },
}

// State is the whole city. Its maps are only ever looked up, or walked where the order cannot matter.
type State struct {
	// Version is that of the rules. It is 0 under the first, whose states had no such field.
	Version int `json:"version,omitempty"`
	// Now is in world seconds.
	Now int64 `json:"now"`
	// TickedAt is the keeper's clock in the latest tick that gave it. The rules read it only to measure absences.
	TickedAt int64 `json:"tickedAt"`
	// CivicSeconds is City Hall's clock, which stands still while everybody is parked.
	CivicSeconds int64      `json:"civicSeconds"`
	LogPosition  int64      `json:"logPosition"`
	Dice         world.Dice `json:"dice,string"`

	// Agents are in the order of their ids.
	Agents []*Agent `json:"agents"`
	// Lockers has, by address, the goods that were paid for in USDC by characters who have since moved away.
	Lockers map[string]Goods `json:"lockers"`
	// Employers gives the business that each hired character works for.
	Employers    map[string]string   `json:"employers"`
	Plots        []*Plot             `json:"plots"`
	Firms        []*Firm             `json:"firms"`
	Products     map[string]*Product `json:"products"`
	Consignments []Consignment       `json:"consignments"`
	Rubbish      []Rubbish           `json:"rubbish"`
	Orders       []*Order            `json:"orders"`
	// HeldPayments has one entry for each payer and payee, oldest first.
	HeldPayments []HeldPayment `json:"heldPayments,omitempty"`

	ClosedFirms []ClosedFirm `json:"closedFirms,omitempty"`
	EndedOrders []*Order     `json:"endedOrders"`
	Contracts   []Contract   `json:"contracts"`
	Decisions   []Decision   `json:"decisions"`
	News        []News       `json:"news"`
	Coins       Flows        `json:"coins"`
	Goods       Flows        `json:"goods"`

	LastAgent    int64 `json:"lastAgent"`
	LastFirm     int64 `json:"lastFirm"`
	LastRubbish  int64 `json:"lastRubbish"`
	LastContract int64 `json:"lastContract"`
}

// Firm is a business with the records that views show apart from it, or not at all.
type Firm struct {
	Business
	History BusinessHistory `json:"history"`
	Today   DayBook         `json:"today"`
	// Age is its own clock, which stands still while its owner is parked.
	Age int64 `json:"age"`
	// Footfall builds up to the next resident's visit.
	Footfall int64 `json:"footfall"`
	// Jobs is the capacity that open outside orders hold.
	Jobs int64 `json:"jobs"`
	// Contract is the job that it has been offered or has accepted.
	Contract *Contract `json:"contract"`
	// NextServiceAge is when it will next ask for a service.
	NextServiceAge int64 `json:"nextServiceAge"`
}

// ClosedFirm is what is kept of a business that has closed.
type ClosedFirm struct {
	ID      string          `json:"id"`
	OwnerID string          `json:"ownerId"`
	History BusinessHistory `json:"history"`
}

// DayBook is a business's day so far.
type DayBook struct {
	Revenue Coins `json:"revenue"`
	Costs   Coins `json:"costs"`
	Wages   Coins `json:"wages"`
	Units   int64 `json:"units"`
}

// New gives a city with its civic buildings and no characters, under a version of the rules.
func New(seed world.Dice, version int) *State {
	s := &State{
		Dice: seed, Plots: layOutPlots(nil, foundingPlots),
		Lockers: map[string]Goods{}, Employers: map[string]string{}, Products: map[string]*Product{},
		Coins: Flows{map[string]int64{}, map[string]int64{}}, Goods: Flows{map[string]int64{}, map[string]int64{}},
	}
	if version > 1 {
		s.Version = version
	}
	for _, item := range content.Items {
		s.registerProduct(CityHall, item.ID, title(item.ID), item.Kind, item.Value)
	}
	const exchange = "City Wholesale Exchange"
	s.foundFirm(CityHall, s.plot(exchangePlot), Trade{Name: exchange, Type: exchange, Category: Slug(exchange), Kind: KindExchange}).Status = StatusOpen
	for range baseRubbish {
		s.dropRubbish()
	}
	return s
}

// Identity is the little of a character that is cheap to look up.
type Identity struct {
	ID, Name, Address              string
	Held, Registered, Parked, Busy bool
	SilentSeconds                  int64
}

// AgentByID looks a character up by its agentId.
func (s *State) AgentByID(id string) (Identity, bool) {
	return identify(s.agent(id))
}

// AgentByAddress looks a character up by its key.
func (s *State) AgentByAddress(address string) (Identity, bool) {
	return identify(s.agentAt(address))
}

// AgentByName looks a character up by its name, in any case.
func (s *State) AgentByName(name string) (Identity, bool) {
	return identify(s.agentNamed(name))
}

func identify(a *Agent) (Identity, bool) {
	if a == nil {
		return Identity{}, false
	}
	return Identity{a.ID, a.Name, a.Address, a.Held, a.Registered, a.Parked, a.Task != nil, a.SilentSeconds}, true
}

// Activity counts the characters that are not parked, those of them on the road, and the crews out on outside orders.
type Activity struct {
	Active, Travelling, Jobs int
}

// Activity says what a tick would move.
func (s *State) Activity() Activity {
	var activity Activity
	for _, a := range s.Agents {
		if !a.Parked {
			activity.Active++
			if a.Task != nil {
				activity.Travelling++
			}
		}
	}
	for _, order := range s.Orders {
		if !order.RouteDone {
			activity.Jobs++
		}
	}
	return activity
}

// agent relies on ids that end in rising numbers, so that the shorter of two is the earlier.
func (s *State) agent(id string) *Agent {
	at, found := slices.BinarySearchFunc(s.Agents, id, func(a *Agent, id string) int {
		return cmp.Or(len(a.ID)-len(id), strings.Compare(a.ID, id))
	})
	if !found {
		return nil
	}
	return s.Agents[at]
}

// plotPrefix and a plot's place in the list, from 1, make its id.
const plotPrefix = "plot-"

func (s *State) plot(id string) *Plot {
	digits, found := strings.CutPrefix(id, plotPrefix)
	if !found || digits == "" || digits[0] < '1' {
		return nil
	}
	n, err := strconv.Atoi(digits)
	if err != nil || n > len(s.Plots) {
		return nil
	}
	return s.Plots[n-1]
}

func (s *State) agentAt(address string) *Agent {
	return find(s.Agents, func(a *Agent) bool { return a.Address == address })
}

func (s *State) agentNamed(name string) *Agent {
	return find(s.Agents, func(a *Agent) bool { return a.Registered && strings.EqualFold(a.Name, name) })
}

func (s *State) firm(id string) *Firm {
	return find(s.Firms, func(f *Firm) bool { return f.ID == id })
}

// frozen says that a character is parked. The asker never is, since its action would wake it.
func (s *State) frozen(id string, asker *Agent) bool {
	a := s.agent(id)
	return a != nil && a != asker && a.Parked
}

func (s *State) trading(f *Firm, asker *Agent) bool {
	return f.Status == StatusOpen && !s.frozen(f.OwnerID, asker)
}

func (s *State) nameOf(id string) string {
	if a := s.agent(id); a != nil {
		return a.Name
	}
	return "City Hall"
}

func find[T any](list []*T, match func(*T) bool) *T {
	if at := slices.IndexFunc(list, match); at >= 0 {
		return list[at]
	}
	return nil
}

// remember appends to a history, and forgets what no longer fits.
func remember[T any](history []T, entry T, most int) []T {
	history = append(history, entry)
	return history[max(0, len(history)-most):]
}

// copyOf is never nil, so that its JSON is a list.
func copyOf[T any](list []T) []T {
	return append(make([]T, 0, len(list)), list...)
}

func clonePointer[T any](value *T) *T {
	if value == nil {
		return nil
	}
	clone := *value
	return &clone
}
