package manager

import (
	"fmt"
	"slices"
	"strings"

	"souk/internal/market/catalog"
	"souk/internal/model/session"
)

// whoWouldSee gives a quote's sentences on who would be sent the user's words and documents.
func whoWouldSee(steps []session.Step, share bool, snapshot *catalog.Snapshot) (sentences []string) {
	var ofDocument, ofRequest, unbound, unchecked []string
	add := func(names *[]string, name string) {
		if !slices.Contains(*names, name) {
			*names = append(*names, name)
		}
	}
	for _, step := range steps {
		if len(step.Hires) == 0 {
			continue
		}
		chosen, readers := step.Candidates[0], &ofRequest
		if step.Document {
			readers = &ofDocument
		}
		add(readers, fmt.Sprintf("%s (%s)", chosen.Agent, describeProof(chosen.Proof)))
		if agent, _ := snapshot.Agent(chosen.Agent); agent.HiresOthers && chosen.Proof != session.Own {
			add(&unbound, chosen.Agent)
		}
		if step.Hires[0].Unchecked {
			add(&unchecked, chosen.Agent)
		}
	}
	say := func(format string, names []string) {
		if len(names) > 0 {
			sentences = append(sentences, fmt.Sprintf(format, strings.Join(names, ", ")))
		}
	}
	if share {
		say("Your document is shared: it would go to %s, and may go to any other worker that is hired for it.", ofDocument)
	} else {
		say("Your document would go to %s. This node gives it only to its own, trusted and pinned workers.", ofDocument)
	}
	say("Parts of your request would go to %s.", ofRequest)
	say("This node cannot bind a stranger that hires others, so %s may pass your text on to anyone.", unbound)
	say("No proven worker can do its job, so the answer of %s would be unchecked.", unchecked)
	return sentences
}

func describeProof(proof session.Proof) string {
	switch proof {
	case session.Own:
		return "this node's own"
	case session.Tested:
		return "passed trials"
	default:
		return string(proof)
	}
}
