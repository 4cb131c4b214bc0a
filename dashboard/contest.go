package dashboard

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"souk/internal/audit/report"
	"souk/internal/chain/registry"
	"souk/internal/market/catalog"
	"souk/internal/market/hire"
	"souk/internal/model/money"
	"souk/internal/model/session"
)

// shareWindow is how many of a bucket's latest hires the shares are taken over.
const shareWindow = 200

// contest is one bucket as the manager and the contract each see it.
type contest struct {
	Capability string
	// Agents has every active agent, by the manager's score.
	Agents []registry.Agent
	// ManagerPick is nil if no one can be hired, and ChainPick if the contract could not be asked.
	ManagerPick, ChainPick *registry.Agent
	// Verdict says why the two agree or differ.
	Verdict string
	// Leaders are the first few agents and the contract's pick, for a summary.
	Leaders []rival
	Jobs    int64

	ranking hire.Ranking
	shares  map[string]int
}

// Agree says whether the manager and the contract pick the same agent.
func (c contest) Agree() bool {
	return c.ManagerPick != nil && c.ChainPick != nil && c.ManagerPick.ID == c.ChainPick.ID
}

// PriceUnit is the amount that counts as a price of 1 in the manager's score.
func (c contest) PriceUnit() money.Amount {
	return c.ranking.Formula.PriceUnit
}

// rival is an agent in its contest.
type rival struct {
	registry.Agent
	Score                  json.Number
	ManagerPick, ChainPick bool
	Proof                  session.Proof
	// SitsOut is why the manager would not hire it at any score, or "".
	SitsOut string
	// Won of the bucket's latest Jobs went to it.
	Won, Jobs int64
}

func (s *site) rival(c contest, agent registry.Agent) rival {
	return rival{
		Agent: agent, Score: c.ranking.Formula.Score(agent), Proof: c.ranking.Proof(agent), SitsOut: c.ranking.SitsOut(agent),
		Won: int64(c.shares[agent.ID]), Jobs: c.Jobs,
		ManagerPick: c.ManagerPick != nil && c.ManagerPick.ID == agent.ID, ChainPick: c.ChainPick != nil && c.ChainPick.ID == agent.ID,
	}
}

// busiestFirst lists the capabilities. Those that have moved the most money come first, by their number of paid jobs.
func (s *site) busiestFirst(ctx context.Context, snapshot *catalog.Snapshot) ([]string, error) {
	const ranked = 100
	busiest, err := s.reports.Largest(ctx, report.OfCapability, ranked)
	paid := map[string]int64{}
	for _, tally := range busiest {
		paid[tally.Name] = tally.Paid
	}
	capabilities := snapshot.Capabilities()
	slices.SortStableFunc(capabilities, func(a, b string) int { return cmp.Compare(paid[b], paid[a]) })
	return capabilities, err
}

// contests asks about all at once, so that a chain that is away costs a page one wait.
func (s *site) contests(ctx context.Context, snapshot *catalog.Snapshot, capabilities []string) ([]contest, error) {
	contests := make([]contest, len(capabilities))
	var group errgroup.Group
	for i, capability := range capabilities {
		group.Go(func() (err error) {
			contests[i], err = s.contest(ctx, snapshot, capability)
			return err
		})
	}
	return contests, group.Wait()
}

func anyJob(capability string) hire.Need {
	return hire.Need{Capability: capability, Units: 1, Funds: math.MaxInt64}
}

// contest takes a capability that has an active agent.
func (s *site) contest(ctx context.Context, snapshot *catalog.Snapshot, capability string) (c contest, err error) {
	const leaders = 3
	c = contest{Capability: capability, Agents: snapshot.Bucket(capability)}
	c.ChainPick = s.chain.pick(ctx, snapshot.Bucket(capability))
	if c.ranking, err = s.Hirer.Rank(ctx, snapshot, anyJob(capability)); err != nil {
		return c, err
	}
	slices.SortFunc(c.Agents, c.ranking.Formula.Compare)
	c.ManagerPick = c.ranking.Winner
	shares, jobs, err := s.reports.Shares(ctx, capability, shareWindow)
	if err != nil {
		return c, err
	}
	c.shares, c.Jobs = shares, int64(jobs)
	for _, candidate := range c.ranking.Candidates[:min(len(c.ranking.Candidates), leaders)] {
		agent, _ := snapshot.Agent(candidate.Agent)
		c.Leaders = append(c.Leaders, s.rival(c, agent))
	}
	var sitsOut string
	if c.ChainPick != nil {
		sitsOut = c.ranking.SitsOut(*c.ChainPick)
		if !slices.ContainsFunc(c.Leaders, func(r rival) bool { return r.ChainPick }) {
			c.Leaders = append(c.Leaders, s.rival(c, *c.ChainPick))
		}
	}
	c.Verdict = verdict(c.ranking.Formula, c, sitsOut)
	return c, nil
}

// verdict takes the reason why the contract's pick sits out, if it does.
func verdict(formula hire.Formula, c contest, sitsOut string) string {
	ours, theirs := c.ManagerPick, c.ChainPick
	switch {
	case theirs == nil:
		return "The contract could not be asked just now, so only the manager's pick is known."
	case c.Agree() && len(c.Agents) == 1:
		return ours.ID + " is the only agent listed, so both pick it."
	case c.Agree():
		return "The manager and the contract both pick " + ours.ID + "."
	case sitsOut != "":
		return fmt.Sprintf("The contract picks %s by score alone, but the manager leaves it out: %s.", theirs.ID, sitsOut)
	case ours == nil || formula.Compare(*theirs, *ours) < 0 || ours.ChainScore() > theirs.ChainScore():
		return "The registry changed between the two readings."
	case ours.ChainScore() == theirs.ChainScore():
		return fmt.Sprintf("The contract scores %s and %s the same and takes the earlier registration; the manager does not see a tie.",
			theirs.ID, ours.ID)
	}
	points, gap := theirs.Reputation-ours.Reputation, theirs.Price()-ours.Price()
	if points < 0 { // With a large unit of price, it is the manager that minds price less.
		return fmt.Sprintf("The manager picks %s for its %s more of reputation; the contract picks %s, which is %s USDC cheaper.",
			ours.ID, count(-points, "point"), theirs.ID, usdc(-gap))
	}
	return fmt.Sprintf("The contract picks %s for its %s more of reputation; the manager picks %s, which is %s USDC cheaper.",
		theirs.ID, count(points, "point"), ours.ID, usdc(gap))
}
