package dashboard

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"souk/internal/chain/registry"
	"souk/internal/market/catalog"
	"souk/internal/market/hire"
	"souk/internal/model/money"
	"souk/internal/platform/plaintext"
)

// whatIf is the form that tries another price for an agent, and its answer.
type whatIf struct {
	Agent, Price string
	// Choices always has Agent, so that the form never shows one agent and answers for another.
	Choices []string
	// Problem says what is wrong with the form. Otherwise Answer has sentences, if the form was sent.
	Problem string
	Answer  []string
	Wins    bool
	// Listed says that the agent's owner could set the price now.
	Listed bool
}

func (s *site) whatIf(r *http.Request, snapshot *catalog.Snapshot, c contest, choices []string) (whatIf, error) {
	form := whatIf{Agent: plaintext.Line(r.FormValue("agent"), maxSearchRunes), Price: strings.TrimSpace(r.FormValue("price")), Choices: choices}
	if form.Agent == "" {
		return whatIf{Agent: choices[min(1, len(choices)-1)], Choices: choices}, nil
	}
	if !slices.Contains(choices, form.Agent) {
		form.Choices = append(choices, form.Agent)
	}
	agent, _ := snapshot.Agent(form.Agent)
	if agent.Capability != c.Capability {
		form.Problem = fmt.Sprintf("%.60q is not listed for %s", form.Agent, c.Capability)
		return form, nil
	}
	repriced := agent
	var err error
	if repriced.PriceMicro, err = parsePrice(form.Price); err != nil {
		form.Problem = "the price: " + err.Error()
		return form, nil
	}
	if form.Listed = agent.Active; !agent.Active {
		form.Answer = []string{agent.ID + " is retired, so neither the manager nor the contract would pick it at any price."}
		return form, nil
	}
	if sitsOut := c.ranking.SitsOut(agent); sitsOut != "" {
		form.Answer = []string{fmt.Sprintf("No price would get %s hired now: %s.", agent.ID, sitsOut)}
		return form, nil
	}
	need := anyJob(c.Capability)
	need.Barred = func(agent registry.Agent) string {
		if agent.ID == form.Agent {
			return "it is the one in question"
		}
		return ""
	}
	others, err := s.Hirer.Rank(r.Context(), snapshot, need)
	if err != nil {
		return form, err
	}
	if others.Winner != nil && c.ranking.SitsOut(*others.Winner) != "" { // It waits for the agent at any price.
		others.Winner = nil
	}
	form.Wins = others.Winner == nil || c.ranking.Formula.Compare(repriced, *others.Winner) < 0
	form.Answer = []string{managerAtPrice(c.ranking.Formula, repriced, others.Winner), contractAtPrice(repriced, c.Agents)}
	return form, nil
}

func parsePrice(text string) (int64, error) {
	amount, err := money.Parse(text)
	if err != nil {
		return 0, err
	}
	micro, err := amount.ToMicro()
	if err == nil && (micro < 1 || micro > registry.MaxPriceMicro) {
		err = fmt.Errorf("the registry takes prices from %s to %s USDC", money.Micro, registry.MaxPriceMicro*money.Micro)
	}
	return micro, err
}

// managerAtPrice takes the best of the agent's rivals, or nil if it has none.
func managerAtPrice(formula hire.Formula, agent registry.Agent, best *registry.Agent) string {
	opening := fmt.Sprintf("At %s USDC, %s would score %s", usdc(agent.Price()), agent.ID, number(formula.Score(agent)))
	if best == nil {
		return opening + ", with no rival to beat."
	}
	against := fmt.Sprintf("%s's %s", best.ID, number(formula.Score(*best)))
	highest := money.Amount(formula.WinningPrice(agent, *best)) * money.Micro
	switch {
	case formula.Compare(agent, *best) < 0:
		return fmt.Sprintf("%s and beat %s. It leads at any price up to %s USDC.", opening, against, usdc(highest))
	case highest == 0:
		return fmt.Sprintf("%s and lose to %s. No price makes up for its reputation.", opening, against)
	}
	return fmt.Sprintf("%s and lose to %s. It would lead at %s USDC or less.", opening, against, usdc(highest))
}

func contractAtPrice(repriced registry.Agent, bucket []registry.Agent) string {
	best := repriced
	for _, other := range bucket {
		ahead := other.ChainScore() > best.ChainScore() || other.ChainScore() == best.ChainScore() && other.Number < best.Number
		if other.ID != repriced.ID && ahead {
			best = other
		}
	}
	return "The contract's formula would pick " + best.ID + "."
}
