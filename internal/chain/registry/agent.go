package registry

import "souk/internal/model/wire"

// InitialReputation is a new agent's reputation.
const InitialReputation = 5_000

const maxReputation = 10_000

// Agent is a row of the registry: a listing, and what the contract knows of it.
type Agent struct {
	Listing
	Owner      string
	Reputation int64
	JobsDone   int64
	JobsFailed int64 // Failures and disputes.
	Active     bool  // False once retired.
	Number     int64 // The place in the order of registration, from 1.
}

// ChainScore is what the contract's get_best_agent maximises.
func (a Agent) ChainScore() int64 { return a.Reputation*1000 - a.PriceMicro }

// Wire is the row as the API and the commands show it.
func (a Agent) Wire() wire.Agent {
	return wire.Agent{
		ID: a.ID, Capability: a.Capability, Role: a.Role, Description: a.Description, Endpoint: a.Endpoint,
		Owner: a.Owner, Payee: a.Payee, PriceMicro: a.PriceMicro, Reputation: a.Reputation,
		JobsDone: a.JobsDone, JobsFailed: a.JobsFailed, HiresOthers: a.HiresOthers,
	}
}

// NextReputation is the reputation that the contract gives an agent at r after one more job.
func NextReputation(r int64, o Outcome) int64 {
	if o == Success {
		return r + (maxReputation-r)/100
	}
	return r - r/50
}
