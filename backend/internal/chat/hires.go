package chat

import (
	"cmp"
	"fmt"
	"slices"

	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
)

type hireInput struct {
	Step       string       `json:"step"`
	Agent      string       `json:"agent"`
	Capability string       `json:"capability,omitempty"`
	Price      money.Amount `json:"price"`
	// Hirer is the worker that pays for a sub-hire, out of its own fee.
	Hirer string `json:"hirer,omitempty"`
}

func inputOf(step, hirer string, hire *session.Hire) hireInput {
	return hireInput{Step: step, Agent: hire.Agent, Capability: hire.Capability, Price: hire.Price, Hirer: hirer}
}

type hireOutput struct {
	Status session.HireStatus `json:"status"`
	Tx     string             `json:"tx,omitempty"`
}

// hireParts shows each hire as a tool part, which opens when its payment is signed.
type hireParts struct {
	out  *stream
	open []openHire
}

type openHire struct {
	id    string
	input hireInput
}

func (h *hireParts) show(event session.Event) {
	hire := event.Hire
	if hire == nil {
		return
	}
	in := inputOf(event.StepID, event.Hirer, hire)
	at := slices.IndexFunc(h.open, func(open openHire) bool { return open.input == in })
	if at < 0 {
		at, h.open = len(h.open), append(h.open, openHire{h.out.toolInput(toolHire, in), in})
	}
	switch hire.Status {
	case session.HirePending:
		return
	case session.HirePaid:
		h.out.toolOutput(h.open[at].id, hireOutput{Status: hire.Status, Tx: hire.Tx})
	default:
		h.out.toolError(h.open[at].id, fmt.Sprintf("%s: %s", hire.Status, plaintext.Line(cmp.Or(hire.Reason, "no output"), maxDetailRunes)))
	}
	h.open = slices.Delete(h.open, at, at+1)
}

// close ends the parts that are still open. A payment may have ended after its session's last event; if not, the node will
// go on following it by itself.
func (h *hireParts) close(ended session.Session) {
	for _, step := range ended.Steps {
		for _, hire := range slices.Backward(step.Hires) {
			if slices.ContainsFunc(h.open, func(open openHire) bool { return open.input == inputOf(step.ID, "", &hire) }) {
				h.show(session.Event{StepID: step.ID, Hire: &hire})
			}
		}
	}
	for _, open := range h.open {
		h.out.toolOutput(open.id, hireOutput{Status: session.HirePending})
	}
}
