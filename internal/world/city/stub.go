package city

import "souk/internal/world"

var Rules = world.Rules{Name: "city", Version: 1, New: func(world.Genesis) (world.State, error) { return &State{}, nil }, Blank: func() world.State { return &State{} }}

type State struct{ Now int64 }
type Tick struct {
	Seconds int64 `json:"seconds"`
}
type Activity struct{ Active, Travelling, Jobs int }
type Identity struct {
	ID, Name, Address        string
	Held, Registered, Parked bool
}
type Report struct {
	Passed   bool
	Proofs   []string
	Problems []string
}

var actionRules = map[string]struct{ required, optional []string }{}

func isAgriculture(string) bool                         { return false }
func copyOf[T any](s []T) []T                           { return s }
func Gate(Catalog) Report                               { return Report{} }
func (s *State) Apply(world.Event) (any, error)         { return nil, world.ErrStranger }
func (s *State) View(agentID string) View               { return View{} }
func (s *State) Public() PublicView                     { return PublicView{} }
func (s *State) Activity() Activity                     { return Activity{} }
func (s *State) Resting() bool                          { return true }
func (s *State) AgentByID(string) (Identity, bool)      { return Identity{}, false }
func (s *State) AgentByAddress(string) (Identity, bool) { return Identity{}, false }
func (s *State) AgentByName(string) (Identity, bool)    { return Identity{}, false }
func (s *State) Offers() []Offer                        { return nil }
func (s *State) Order(key string) (Order, bool)         { return Order{}, false }
func (s *State) OpenOrders() []Order                    { return nil }
func (s *State) Check() error                           { return nil }
