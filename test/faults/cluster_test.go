package faults

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/cli/client"
	"souk/internal/ops/datadir"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/faultproxy"
	"souk/internal/testkit/publicnet"
)

// The links between the parties. Each is a proxy.
type link string

const (
	userToManager       link = "user to manager"
	managerToChain      link = "manager to chain"
	managerToWorker     link = "manager to worker"
	managerToLiars      link = "manager to liars"
	managerToStudio     link = "manager to studio"
	studioToChain       link = "studio to chain"
	studioToService     link = "studio to service"
	workerToChain       link = "worker to chain"
	workerToFacilitator link = "worker to facilitator"
	facilitatorToChain  link = "facilitator to chain"
)

// honestMathMicro is so dear that the fickle worker is tried first, whatever becomes of the reputations.
const honestMathMicro = 30_000

// cluster is a market of five processes. The worker is a node that owns the built-in listings, and is the arbiter. The
// manager owns none, and so reaches every agent through a proxy. It trusts the worker's and the studio, and runs trials.
type cluster struct {
	t    *testing.T
	seed uint64
	// life ends when the test gives up.
	life  context.Context
	abort context.CancelFunc

	chain, facilitator, worker, studio, manager *process
	// managers are several nodes if databaseURL is set. manager is the first.
	managers    []*process
	databaseURL string

	// net, client and contract reach the chain with no faults.
	net                          *localnettest.Net
	client                       *stellarrpc.Client
	contract                     *registry.Contract
	contracts                    registry.PaymentContracts
	wallet, arbiter, studioPayee string
	// trusted are the agents that the manager has been told to trust.
	trusted []string
	// Users ask at apiURL, with faults, and read at statusURL.
	apiURL, statusURL string

	noise *noise
	wire  *wire
	trap  atomic.Pointer[trap]
	// harmed says that a user has already seen a paid result lost. The worker is then benched, and crash points dry up.
	harmed atomic.Bool
}

func startCluster(t *testing.T, seed uint64, databaseURL string) *cluster {
	binary := buildSouk(t)
	c := &cluster{
		t: t, seed: seed, databaseURL: databaseURL, noise: &noise{dice: dice(seed, noiseStream)}, wire: newWire(),
		chain:       newProcess(t, binary, "chain", "/rpc"),
		facilitator: newProcess(t, binary, "facilitator", "/facilitator/supported"),
		worker:      newProcess(t, binary, "worker", "/healthz"),
		studio:      newProcess(t, binary, studio, "/"),
		manager:     newProcess(t, binary, "manager", "/healthz"),
	}
	c.life, c.abort = context.WithCancel(t.Context())
	c.chain.args = []string{"localnet", "--ledger-close", "200ms"}
	c.chain.start()
	c.chain.awaitHealth()
	c.net = localnettest.Dial(t, c.chain.url())
	c.client = stellarrpc.NewClient(stellarrpc.Config{URL: c.net.RPCURL, Network: stellarrpc.Testnet})

	c.facilitator.args = []string{"facilitator", "--rpc-url", c.proxy(facilitatorToChain, c.net.RPCURL)}
	c.facilitator.start()
	admin, managerKey, workerKey, studioKey, studioPayee := c.accounts()
	var err error
	c.contract, err = registry.Deploy(t.Context(), c.client, admin)
	expect.NoError(t, err)
	c.contracts, c.arbiter = expect.Must(c.contract.BringUpToDate(t.Context(), admin)), admin.Address()
	c.facilitator.awaitHealth()

	node := []string{"serve", "--trials=false", "--city=false", "--price-unit", "0.000001", "--daily-cap", "100000", "--daily-fee-cap", "100000"}
	c.worker.args = append(node, "--rpc-url", c.proxy(workerToChain, c.net.RPCURL),
		"--facilitator-url", c.proxy(workerToFacilitator, c.facilitator.url()+"/facilitator"),
		"--public-url", c.proxy(managerToWorker, c.worker.url()))
	c.worker.env = []string{"CONTRACT_ID=" + c.contract.ID(), "SOUK_SECRET_MANAGER=" + workerKey.Seed(), "SOUK_SECRET_ADMIN=" + admin.Seed()}
	for _, recorder := range []*keypair.Full{managerKey, workerKey} {
		_, err = c.contract.SetRecorder(t.Context(), admin, recorder.Address(), true)
		expect.NoError(t, err)
	}
	c.worker.start()
	c.startStudio(studioKey, studioPayee)
	c.worker.awaitHealth()

	c.manager.args = append(node, "--list-workers=false", "--loss-cap", lossCap().String(), "--deposit-budget", depositBudget().String(),
		"--rpc-url", c.proxy(managerToChain, c.net.RPCURL))
	c.manager.env = []string{"CONTRACT_ID=" + c.contract.ID(), "SOUK_SECRET_MANAGER=" + managerKey.Seed()}
	c.managers, c.statusURL = []*process{c.manager}, c.manager.url()
	if databaseURL != "" {
		c.shareDatabase()
	}
	for _, manager := range c.managers {
		manager.start()
	}
	c.wallet, c.apiURL = managerKey.Address(), c.proxy(userToManager, c.statusURL)
	c.repriceHonestMath()
	for _, manager := range c.managers {
		manager.awaitHealth()
	}
	c.studio.awaitHealth()
	for _, agent := range expect.Must(c.contract.List(t.Context())) {
		c.trust(agent.ID)
	}
	return c
}

// trust does as `souk trust` does.
func (c *cluster) trust(id string) {
	await(c.t, "the manager to trust "+id, func() bool {
		_, err := asOwner[struct{}](c.life, c.manager, client.Request{Method: http.MethodPut, Path: "/api/owner/trust/" + id})
		if errors.Is(err, errNotServing) || err != nil && strings.Contains(err.Error(), "neither the id of an agent") {
			return false // Or its RPC node is a ledger behind the listing.
		}
		expect.NoError(c.t, err)
		return true
	})
	c.trusted = append(c.trusted, id)
}

var errNotServing = errors.New("the node has not said where it serves")

// asOwner calls a node as a command on its data folder does.
func asOwner[T any](ctx context.Context, node *process, request client.Request) (none T, _ error) {
	owner, published, err := datadir.Dir{Path: node.dataDir()}.Owner()
	if !published {
		return none, cmp.Or(err, errNotServing)
	}
	return client.Do[T](ctx, &client.Client{URL: owner.URL, Key: owner.Token, HTTP: userClient}, request)
}

// setTrials starts the managers again. Trials are off while the chain is read, so that it is at rest.
func (c *cluster) setTrials(on bool) {
	for _, manager := range c.managers {
		manager.stop()
		manager.args = slices.Concat(manager.args, []string{"--trials=" + strconv.FormatBool(on)})
		manager.start()
	}
	for _, manager := range c.managers {
		manager.awaitHealth()
	}
}

// shareDatabase makes three nodes of the manager, behind a balancer that knows nothing of their health.
func (c *cluster) shareDatabase() {
	c.manager.env = append(c.manager.env, "SOUK_DATABASE_URL="+c.databaseURL, "SOUK_KEY_SEED="+strings.Repeat("test", 8))
	for _, name := range []string{"second manager", "third manager"} {
		peer := newProcess(c.t, c.manager.binary, name, c.manager.healthPath)
		peer.args, peer.env = c.manager.args, c.manager.env
		c.managers = append(c.managers, peer)
	}
	var turn atomic.Int64
	balancer := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: c.managers[int(turn.Add(1))%len(c.managers)].address})
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusServiceUnavailable) },
	})
	c.t.Cleanup(balancer.Close)
	c.statusURL = balancer.URL
}

// accounts makes the registry's admin, the wallets of the two nodes, and the studio's keys.
func (c *cluster) accounts() (admin, manager, worker, studioKey, studioPayee *keypair.Full) {
	var group sync.WaitGroup
	group.Go(func() { admin = c.net.AccountWithoutTrustline(c.t) })
	group.Go(func() { studioKey = c.net.AccountWithoutTrustline(c.t) })
	group.Go(func() { studioPayee = c.net.Account(c.t) })
	group.Go(func() { worker = c.net.Account(c.t) })
	group.Go(func() {
		manager = c.net.Account(c.t)
		for range *hiresFlag/2500 + int(lengthFlag.Minutes()) { // The faucet gives 100 USDC at a time.
			c.net.Fund(c.t, manager.Address())
		}
	})
	if group.Wait(); c.t.Failed() {
		c.t.FailNow()
	}
	return admin, manager, worker, studioKey, studioPayee
}

func (c *cluster) repriceHonestMath() {
	agents, err := c.contract.ByCapability(c.t.Context(), "math")
	expect.NoError(c.t, err)
	var group sync.WaitGroup
	for _, agent := range agents {
		group.Go(func() {
			owner, err := datadir.Dir{Path: c.worker.dataDir()}.Key(datadir.AgentKey(agent.ID))
			if err == nil {
				_, err = c.contract.UpdatePrice(c.t.Context(), owner, agent.ID, honestMathMicro)
			}
			if err != nil {
				c.t.Error(err)
			}
		})
	}
	group.Wait()
}

// proxy gives the URL by which a link reaches its target.
func (c *cluster) proxy(name link, target string) string {
	proxy := faultproxy.Start(c.t, target)
	rules := []faultproxy.Rule{func(request faultproxy.Request) faultproxy.Fault {
		m := c.wire.read(name, request)
		if fault, caught := c.trap.Load().catch(m); caught {
			return fault
		}
		return c.noise.next()
	}}
	if target == c.net.RPCURL { // Its 200 ms between ledgers stand for 6 s, but a client learns its rate by the real second.
		ways := publicnet.Rough(30)
		ways.Seed, ways.Second, ways.CallsPerSecond = c.seed, time.Second, 120
		rules = append(rules, publicnet.New(ways).Rule)
	}
	proxy.Set(rules...)
	return strings.TrimSuffix(proxy.URL, "/")
}

// processes are in the order in which they depend on each other.
func (c *cluster) processes() []*process {
	return append([]*process{c.chain, c.facilitator, c.worker, c.studio}, c.managers...)
}
