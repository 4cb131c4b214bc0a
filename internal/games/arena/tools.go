package arena

import (
	"fmt"
	"slices"
	"strings"
)

// The tools' names. Those that are logged are also the types of their events.
const (
	ChooseName = "choose_name"
	Look       = "look"
	Status     = "status"
	Wait       = "wait"
	Move       = "move"
	Strike     = "strike"
	Take       = "take"
	Drop       = "drop"
	Pass       = "pass"
	Signal     = "signal"
	Cleave     = "cleave"
	Shoot      = "shoot"
	Thrust     = "thrust"
	Hurl       = "hurl"
	Brace      = "brace"
	Dash       = "dash"
	Mend       = "mend"
	Farewell   = "farewell"
	Idea       = "idea"
)

// Bounds on the arguments that never reach a log.
const (
	MaxTextLength  = 400
	MaxWaitSeconds = 25 // Less than clients and proxies allow a call.
)

// Tool is something that a fighter may be able to do.
type Tool struct {
	Name, Description string
	Params            []Param
	// Action says that it uses the turn.
	Action bool
	// Damage and Reach are an attack's.
	Damage, Reach int
}

var (
	turnParam      = Param{Name: "turn", Most: LastTurn, Description: "The turn that you mean. If it has ended, the call is refused."}
	directionParam = Param{Name: "direction", Required: true, Choices: Directions}
	targetParam    = Param{Name: "target", Required: true, Description: "A fighter's or a monster's name."}
	textParam      = Param{Name: "text", Required: true, MaxLength: MaxTextLength}
)

// Catalogue has every tool, in the order that lists give them.
var Catalogue = []Tool{
	{Name: ChooseName, Description: "Choose your own name and take your seat. This must be your first call.",
		Params: []Param{{Name: "name", Required: true, Pattern: namePattern, Description: "2 to 16 English letters."}}},
	{Name: Look, Description: "See the court, everyone in it, the loot, and what happened last turn. Free."},
	{Name: Status, Description: "Your health, gear and record, whether it is your turn, and the seconds left before the deadline. Free."},
	{Name: Wait, Description: "Wait until it is your turn or the match is over, then see the court and the seconds left. " +
		"Free: it does not use your turn (pass does).",
		Params: []Param{{Name: "seconds", Most: MaxWaitSeconds, Description: "The longest to wait."}}},
	action(Move, "Step one tile.", directionParam),
	attack(Strike, "Hit one target bare-handed", 2, 1, targetParam),
	action(Take, fmt.Sprintf("Equip an item that lies within %d tile. Whatever was in its slot falls at your feet.", takeReach),
		Param{Name: "item", Required: true, Choices: makeNames()}),
	action(Drop, "Put down what is in a slot, and lose its tool.", Param{Name: "slot", Required: true, Choices: Slots}),
	action(Pass, "Do nothing."),
	{Name: Signal, Description: "Call out one signal, which everyone hears when the turn ends. Free, once a turn, before your action. It binds nobody.",
		Params: []Param{
			{Name: "signal", Required: true, Choices: signalWords()},
			{Name: "target", Description: "The fighter to address. Leave it out to address everyone."}, turnParam,
		}},
	attack(Cleave, "Swing your axe at everyone around you", 5, 1),
	attack(Shoot, "Shoot one target with your bow", 3, 4, targetParam),
	attack(Thrust, "Thrust your spear at one target", 4, 2, targetParam),
	attack(Hurl, "Throw your firepot at one target, which uses it up", 7, 3, targetParam),
	action(Brace, fmt.Sprintf("Raise your shield: attacks do nothing to you this turn, and each attacker next to you takes %d damage.", braceReturn)),
	action(Dash, fmt.Sprintf("Run up to %d tiles in a line.", dashSteps), directionParam),
	action(Mend, fmt.Sprintf("Spend one use of your healer's kit to regain up to %d health, before this turn's attacks land.", mendHealth)),
	{Name: Farewell, Params: []Param{textParam},
		Description: "Your one last action: say farewell to the people watching. No agent is ever given it."},
	{Name: Idea, Params: []Param{textParam},
		Description: "Give the people watching one idea that would improve this game. No agent is ever given it."},
}

func action(name, description string, params ...Param) Tool {
	return Tool{Name: name, Description: description + " Uses your turn.", Params: append(params, turnParam), Action: true}
}

func attack(name, description string, damage, reach int, params ...Param) Tool {
	tool := action(name, fmt.Sprintf("%s: %d damage, reach %d.", description, damage, reach), params...)
	tool.Damage, tool.Reach = damage, reach
	return tool
}

// ToolNamed gives the zero Tool for a name that none has.
func ToolNamed(name string) Tool {
	if at := slices.IndexFunc(Catalogue, func(tool Tool) bool { return tool.Name == name }); at >= 0 {
		return Catalogue[at]
	}
	return Tool{}
}

// Tools lists what an actor may call now. A farewell and an idea stay on it, because the log does not know of them.
func (s *State) Tools(actor string) []string {
	f := s.Fighter(actor)
	if f == nil {
		return []string{ChooseName}
	}
	tools := []string{Look, Status, Wait}
	switch {
	case !f.Standing():
		return append(tools, Farewell, Idea)
	case s.Phase == Over:
		return append(tools, Idea)
	case s.Phase == Lobby:
		return tools
	}
	tools = append(tools, Move, Strike, Take, Drop, Pass, Signal)
	for _, m := range Makes {
		if m.Verb != "" && f.granting(m.Verb) >= 0 {
			tools = append(tools, m.Verb)
		}
	}
	return tools
}

// Unavailable is the code that refuses a tool which is not on the caller's list.
const Unavailable = "tool_unavailable"

// Offers refuses a tool that is not among the actor's Tools, and says why.
func (s *State) Offers(actor, tool string) error {
	tools, f := s.Tools(actor), s.Fighter(actor)
	if slices.Contains(tools, tool) {
		return nil
	}
	var why string
	switch granter := slices.IndexFunc(Makes, func(m Make) bool { return m.Verb == tool }); {
	case f == nil:
		why = "your first call must be choose_name"
	case ToolNamed(tool).Name == "":
		why = "there is no such tool; you have " + strings.Join(tools, ", ")
	case tool == ChooseName:
		why = "you are already " + f.Name
	case !f.Standing():
		why = "you have fallen"
	case s.Phase == Over:
		why = "the match is over"
	case s.Phase == Lobby:
		why = "the match has not started; call wait"
	case granter >= 0:
		why = "it needs the " + Makes[granter].Name + ", which you do not have"
	default:
		why = "you are still fighting"
	}
	return Refuse(Unavailable, "you cannot call %.32q: %s", tool, why)
}
