package market

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/souktest"
	"souk/internal/testkit/sourcestest"
)

func TestMain(m *testing.M) { souktest.Main(m) }

const mainQuery = "What is 17.5% of 2,480, and what is the sentiment of 'The launch went brilliantly'?"

func usdc(text string) money.Amount {
	amount, err := money.Parse(text)
	if err != nil {
		panic(err)
	}
	return amount
}

// hires sums a session up as "agent status" for each hire, step by step.
func hires(s session.Session) string {
	var steps []string
	for _, step := range s.Steps {
		var each []string
		for _, hire := range step.Hires {
			each = append(each, fmt.Sprintf("%s %s", hire.Agent, hire.Status))
		}
		steps = append(steps, strings.Join(each, ", "))
	}
	return strings.Join(steps, "; ")
}

func agent(t *testing.T, user *souktest.User, id string) wire.Agent {
	t.Helper()
	for _, row := range souktest.JSON[wire.Agents](user, "agents").Agents {
		if row.ID == id {
			return row
		}
	}
	t.Fatalf("%s is not listed", id)
	return wire.Agent{}
}

// spentOnChain is what the manager's wallet lacks of the faucet's 100 USDC.
func spentOnChain(user *souktest.User) money.Amount {
	return usdc("100") - souktest.JSON[wire.Wallet](user, "wallet").USDC
}

// slowPrices is a set of sources whose exchange answers only once it is let go, so that a test can act in mid-hire.
type slowPrices struct {
	env     string
	reached chan struct{}
	letGo   func()
}

func newSlowPrices(t *testing.T) slowPrices {
	sources, free := sourcestest.New(t), make(chan struct{})
	slow := slowPrices{env: souktest.Sources(sources.URLs), reached: make(chan struct{}, 100), letGo: sync.OnceFunc(func() { close(free) })}
	t.Cleanup(slow.letGo)
	sources.Replace("coinbase", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		slow.reached <- struct{}{}
		<-free
		sourcestest.Reply(http.StatusOK, `{"data":{"amount":"90000","base":"BTC","currency":"USD"}}`).ServeHTTP(w, r)
	}))
	return slow
}
