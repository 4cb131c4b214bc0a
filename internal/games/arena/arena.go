// Package arena is the rules of a match: six fighters in a walled court, whose gear is their list of tools.
//
// Orders are sealed until the keeper ends the turn, and are then carried out together, so it makes no difference who
// answered first. docs/games/arena.md gives the events.
package arena

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"souk/internal/games/world"
)

// The numbers of the game. Changing one needs a new version of the rules.
const (
	Seats     = 6
	MaxHealth = 20
	// LastTurn ends a match that nothing else has.
	LastTurn = 40
	// MissesToForfeit deadlines in a row take a fighter out, so that nobody waits long for one who has left.
	MissesToForfeit = 3
	// MaxRejections is how many of a fighter's illegal orders are logged in one turn, which bounds the log.
	MaxRejections = 3
)

// The keeper's events.
const (
	// Start closes the lobby, once every seat is taken.
	Start = "start"
	// Resolve ends a turn for which every fighter has given an order.
	Resolve = "resolve"
	// Deadline ends a turn whose time has run out.
	Deadline = "deadline"
)

// Rules is the rule set.
var Rules = world.Rules{
	Name: "arena", Version: 1,
	New:   func(genesis world.Genesis) (world.State, error) { return &State{Phase: Lobby, Dice: genesis.Seed}, nil },
	Blank: func() world.State { return &State{} },
}

// Phase is how far a match has come.
type Phase string

// The phases, in order.
const (
	Lobby   Phase = "lobby"
	Playing Phase = "playing"
	Over    Phase = "over"
)

// State is a match, secrets included. Players and spectators get its Board.
type State struct {
	Phase Phase      `json:"phase"`
	Turn  int        `json:"turn"`
	Dice  world.Dice `json:"dice,string"`

	Fighters []*Fighter `json:"fighters"`
	Monsters []*Monster `json:"monsters"`
	Floor    []Lying    `json:"floor"`
	Spent    []Item     `json:"spent"`
	// News is what happened in the turn that ended last.
	News   []News `json:"news"`
	Winner string `json:"winner"`
}

// Refusal is a call that the rules do not allow. It costs no turn. Apply says which ones are logged.
type Refusal struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (r *Refusal) Error() string {
	return r.Message
}

// Refuse makes a *Refusal.
func Refuse(code, format string, args ...any) error {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Apply folds in one event. An order that is understood but illegal gives a *world.Rejection, and so is logged. Any other
// call that is not allowed gives a *Refusal, and is not.
func (s *State) Apply(event world.Event) (any, error) {
	switch {
	case event.ByKeeper:
		return nil, s.keep(event.Type)
	case event.Type == ChooseName:
		var entry Entry
		if err := json.Unmarshal(event.Params, &entry); err != nil {
			return nil, world.Malformed("%v", err)
		}
		return nil, s.enter(event.Actor, entry)
	}
	f, refused := s.Fighter(event.Actor), s.Offers(event.Actor, event.Type)
	args, err := ParseArguments(event.Type, event.Params)
	switch {
	case f == nil || s.Phase == Over || err != nil || !IsOrder(event.Type):
		return nil, cmp.Or(refused, err, Refuse("not_logged", "%s is not an event", event.Type))
	case refused == nil:
		refused = s.order(f, event.Type, args)
	}
	return nil, s.reject(f, args, refused)
}

// reject turns the refusal of an order into one that is logged. A target that names nobody may be any text at all, so it
// is kept out.
func (s *State) reject(f *Fighter, args Arguments, err error) error {
	refusal, refused := errors.AsType[*Refusal](err)
	if !refused || f.Rejections >= MaxRejections || args.Target != "" && s.named(args.Target) == nil && !isMonsterName(args.Target) {
		return err
	}
	f.Rejections++
	return (*world.Rejection)(refusal)
}

func (s *State) keep(kind string) error {
	switch {
	case kind == Start && s.Phase == Lobby && len(s.Fighters) == Seats:
		s.start()
	case kind == Deadline && s.Phase == Playing,
		kind == Resolve && s.Phase == Playing && !slices.ContainsFunc(s.Fighters, (*Fighter).Undecided):
		s.resolve()
	default:
		return world.Malformed("the keeper cannot log %s now", kind)
	}
	return nil
}

// Fighter finds an actor's fighter, or gives nil.
func (s *State) Fighter(actor string) *Fighter {
	return first(s.Fighters, func(f *Fighter) bool { return f.Actor == actor })
}

func (s *State) named(name string) *Fighter {
	return first(s.Fighters, func(f *Fighter) bool { return strings.EqualFold(f.Name, name) })
}

func (s *State) standing() []*Fighter {
	return slices.DeleteFunc(slices.Clone(s.Fighters), func(f *Fighter) bool { return !f.Standing() })
}

// Awaited counts the agents who have yet to give an order. House bots keep nobody waiting.
func (s *State) Awaited() (agents int) {
	for _, f := range s.Fighters {
		if s.Phase == Playing && f.Kind != House && f.Undecided() {
			agents++
		}
	}
	return agents
}

func first[T any](all []*T, wanted func(*T) bool) *T {
	if at := slices.IndexFunc(all, wanted); at >= 0 {
		return all[at]
	}
	return nil
}
