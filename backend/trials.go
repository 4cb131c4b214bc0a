package backend

import (
	"context"

	"souk/backend/internal/hosting"
	"souk/internal/chain/registry"
	"souk/internal/market/trials"
	"souk/internal/ops/config"
)

// runsTrials says whether the node runs trials by itself. Any node that spends runs them on request.
func (n *Node) runsTrials() bool {
	return n.Role == config.Serve && *n.Settings.Trials
}

func (n *Node) trialVetter(hosted []hosting.Hosted) *trials.Vetter {
	owners := map[string]string{}
	for _, w := range hosted {
		owners[w.ID] = w.Key.Address()
	}
	return trials.NewVetter(func(agent registry.Agent) bool { return owners[agent.ID] == agent.Owner }, n.runsTrials())
}

func (n *Node) startTrials() {
	n.inBackground(n.resumeTrials)
	if !n.runsTrials() {
		return
	}
	n.inBackground(func(ctx context.Context) {
		unlock, err := n.parts.DB.Lock(n.parts.Accepting, "trials") // Two nodes would each run every trial that is due.
		if err != nil {
			return
		}
		defer unlock()
		n.parts.Trials.Run(ctx, n.parts.Accepting)
	})
}

func (n *Node) resumeTrials(ctx context.Context) {
	if err := n.parts.Trials.Resume(ctx); err != nil && ctx.Err() == nil {
		n.Log.Error("open trials could not be judged", "error", err)
	}
}
