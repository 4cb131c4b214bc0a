package hire

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/market/catalog"
	"souk/internal/market/trust"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

const (
	// MaxUnproven bounds how many unproven workers one job may try (standard capabilities) or lose money to (others).
	MaxUnproven = 2
	// OverBudget starts the reason for an agent that a job cannot afford.
	OverBudget = "it costs "
	// testedTries is how many hires a job makes before the node's own and trusted workers go first. It leaves them some
	// of the job's payments, however many strangers rank above them.
	testedTries = maxPayments / 2
	// missesToGoLast is how many jobs in a row a worker may decline or fail, since some inputs suit no one. One that is
	// unproven and has never done a job goes last at its first.
	missesToGoLast = 3
)

// Terms are a user's limits on who does a job. Private and Exclude also bind the hires of a worker that this node hosts.
type Terms struct {
	// Private says that the input holds a document, which only the node's own, trusted and pinned workers may see.
	Private bool
	// Pin may name agents of other capabilities, which have no effect on this job.
	Pin, Exclude []string
}

// Need is what a ranking must know of a job.
type Need struct {
	Capability string
	Units      int64
	Terms
	// Funds is the most that the job may cost, and FundsName the limit that says so.
	Funds     money.Amount
	FundsName string
	// Barred, if set, gives the reason why an agent may not do the job, or "".
	Barred func(registry.Agent) string

	// earlier are the job's hires so far.
	earlier []buyer.Purchase
}

// place is where an agent stands for one job, before its score counts.
type place struct {
	proof session.Proof
	// barred is why it may not be hired at all, or "".
	barred string
	tier   tier
}

// tier orders those who may be hired. Scores are compared only within the first tier that has anyone.
type tier struct {
	group group
	// misses is above 0 for a worker that goes last in its group.
	misses int
}

type group int

const (
	first group = iota
	// strangersAfterTrusted holds the workers that no one here vouches for, once a job has had its testedTries.
	// Those that only trials prove also come here after a loss.
	strangersAfterTrusted
	unprovenInStandard
)

func (t tier) compare(other tier) int {
	return cmp.Or(cmp.Compare(t.group, other.group), cmp.Compare(t.misses, other.misses))
}

// whyAfter says why a tier waits for an earlier one.
func (t tier) whyAfter(earlier tier) string {
	switch t.group {
	case earlier.group:
		return "it goes last: lately it declined, failed or could not be reached, or its owner took a payment for nothing"
	case strangersAfterTrusted:
		return "after this job's earlier hires, the node's own and trusted workers go first"
	default:
		return "unproven here, and a proven worker can do the job"
	}
}

// eligibility is all that decides, apart from scores, who may do one job.
type eligibility struct {
	Need
	own       func(registry.Agent) bool
	lists     trust.Lists
	standings standings
	vetting   func(registry.Agent) Vetting
	losses    losses

	standard bool
	// hasPin says that the user pinned an agent of this capability.
	hasPin bool
	// trustedFirst says that the job has had its testedTries, or has lost money.
	trustedFirst bool
	// unprovenBar is why the job may try no more unproven workers, or "".
	unprovenBar string
}

func (h *Hirer) eligibility(ctx context.Context, snapshot *catalog.Snapshot, need Need) (*eligibility, error) {
	e := &eligibility{Need: need, own: h.cfg.Own, standard: capability.IsStandard(need.Capability)}
	e.hasPin = slices.ContainsFunc(need.Pin, func(id string) bool {
		agent, _ := snapshot.Agent(id)
		return agent.Capability == need.Capability
	})
	e.trustedFirst = len(need.earlier) >= testedTries || slices.ContainsFunc(need.earlier, buyer.Purchase.Spent)
	e.unprovenBar = unprovenBar(need.earlier, e.standard)
	return e, store.Together(h.cfg.DB.Read(ctx),
		func(db *gorm.DB) (err error) { e.lists, err = trust.Read(db); return err },
		func(db *gorm.DB) (err error) { e.standings, err = readStandings(db); return err },
		store.Into(&e.vetting, h.cfg.Vetter.Vet, need.Capability),
		store.Into(&e.losses, readLosses, h.cfg.LossCap))
}

func unprovenBar(earlier []buyer.Purchase, standard bool) string {
	counted := map[string]bool{}
	for _, purchase := range earlier {
		if purchase.Proof == session.Unproven && (standard || purchase.Spent()) {
			counted[purchase.Agent] = true
		}
	}
	switch {
	case len(counted) < MaxUnproven:
		return ""
	case standard:
		return fmt.Sprintf("unproven here, and the job has tried %d such workers", MaxUnproven)
	}
	return fmt.Sprintf("unproven here, and the job has lost money to %d such workers", MaxUnproven)
}

// withoutSurplus drops unproven agents once a decision has as many as it can keep. A proven one may come after any number
// of them, and this makes a flood of listings quick to pass.
func (e *eligibility) withoutSurplus(sorted iter.Seq[registry.Agent]) iter.Seq[registry.Agent] {
	return func(yield func(registry.Agent) bool) {
		kept := 0
		for agent := range sorted {
			if kept == MaxCandidates && e.proof(agent, e.vetting(agent)) == session.Unproven {
				continue
			}
			if p := e.place(agent); p.proof == session.Unproven && (e.Private || p.barred == "" && p.tier.misses == 0) {
				kept++
			}
			if !yield(agent) {
				return
			}
		}
	}
}

func (e *eligibility) place(agent registry.Agent) place {
	vetting := e.vetting(agent)
	p := place{proof: e.proof(agent, vetting)}
	if p.barred = cmp.Or(e.barredByUser(agent), barredByCity(agent, p.proof), e.standings.benched[agent.ID], vetting.Exclusion, e.barredByPrice(agent)); p.barred != "" {
		return p
	}
	p.tier = e.tier(agent, p.proof)
	if p.proof == session.Unproven {
		p.barred = cmp.Or(e.unprovenBar, e.losses.bar(agent))
	}
	if p.barred == "" && e.Private && !p.proof.MayReadDocuments() {
		p.barred = "the job holds a document, and it is not trusted or pinned"
	}
	return p
}

func (e *eligibility) tier(agent registry.Agent, proof session.Proof) (t tier) {
	misses, unproven := e.standings.misses[agent.ID], proof == session.Unproven
	switch {
	case proof == session.Own, proof == session.Pinned: // Our own decline only what they cannot do, and a pin is the user's choice.
	case unproven && e.standings.lostTo[agent.Owner]:
		t.misses = max(misses, 1)
	case misses >= missesToGoLast, unproven && agent.JobsDone == 0:
		t.misses = misses
	}
	switch {
	case unproven && e.standard:
		t.group = unprovenInStandard
	case proof == session.Tested && e.trustedFirst, unproven && len(e.earlier) >= testedTries:
		t.group = strangersAfterTrusted
	}
	return t
}

func (e *eligibility) proof(agent registry.Agent, vetting Vetting) session.Proof {
	switch {
	case e.own(agent):
		return session.Own
	case e.lists.Trusts(agent):
		return session.Trusted
	case slices.Contains(e.Pin, agent.ID):
		return session.Pinned
	case vetting.Passed:
		return session.Tested
	}
	return session.Unproven
}

// barredByUser covers what the node's owner, the user and the job itself rule out.
func (e *eligibility) barredByUser(agent registry.Agent) string {
	switch {
	case e.lists.Bans(agent):
		return "banned on this node"
	case alreadyTried(agent.ID, e.earlier):
		return "already tried for this job"
	case slices.Contains(e.Exclude, agent.ID):
		return session.Excluded
	case e.hasPin && !slices.Contains(e.Pin, agent.ID):
		return session.NotPinned
	case e.Barred != nil:
		return e.Barred(agent)
	}
	return ""
}

// barredByCity keeps a user from buying in another node's city unawares: its firms have the same names as ours, and its
// goods and records are not this city's.
func barredByCity(agent registry.Agent, proof session.Proof) string {
	if capability.IsCity(agent.Capability) && !slices.Contains([]session.Proof{session.Own, session.Trusted, session.Pinned}, proof) {
		return "it is in another node's city; pin it to buy there"
	}
	return ""
}

func (e *eligibility) barredByPrice(agent registry.Agent) string {
	cost, err := Cost(agent, e.Units)
	if err != nil {
		return "its price for so many is too large to count"
	}
	if cost > e.Funds {
		return fmt.Sprintf(OverBudget+"%s, and %s leaves %s", cost, e.FundsName, e.Funds)
	}
	return ""
}

// alreadyTried says whether an agent is used up for a job. It gets a second try only after a failure on our side that
// cost nothing.
func alreadyTried(agent string, earlier []buyer.Purchase) bool {
	tries := 0
	for _, purchase := range earlier {
		if purchase.Agent != agent {
			continue
		}
		if tries++; tries > 1 || purchase.Verdict != buyer.Interrupted || purchase.Spent() {
			return true
		}
	}
	return false
}
