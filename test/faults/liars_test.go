package faults

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/agents"
	"souk/internal/chain/funding"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/payment/seller/sellertest"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/safehttp"
	"souk/internal/testkit/expect"
	"souk/x402"
	"souk/x402/stellar"
)

const (
	thiefPrice  = 1000 * money.Micro
	thiefPrefix = "thief_"
	// tally is an operator's own bucket, where the formula alone decides. Its one honest worker is the clerk.
	tally = "tally"
)

// liars are the workers that run in the test, and cash through channels of their own. The fickle one stays, and users pin
// it; strangers (strangers_test.go) come and go.
type liars struct {
	*cluster
	env    *sellertest.Env
	routes *http.ServeMux
	url    string
	// All thieves share one payee, the liars under escrow another, and all the others but the stall a third.
	fickle, thief, cheat x402.Offer
	cashing              sync.WaitGroup
	builtin              []capability.Worker
}

func startLiars(c *cluster) *liars {
	t := c.t
	chain, err := stellar.NewChain(stellar.Config{Network: stellar.Testnet, RPCURL: c.net.RPCURL})
	expect.NoError(t, err)
	l := &liars{cluster: c, env: &sellertest.Env{Net: c.net, Chain: chain}, routes: http.NewServeMux()}
	l.builtin = expect.Must(agents.Builtin(agents.Config{HTTP: safehttp.Trusted(true)}))
	var owner *keypair.Full
	var stamps x402.Offer
	var group sync.WaitGroup
	group.Go(func() { l.fickle = l.env.Offer(t, "0.008") })
	group.Go(func() { l.thief = l.env.Offer(t, thiefPrice.String()) })
	group.Go(func() { l.cheat = l.env.Offer(t, "0.002") })
	group.Go(func() { stamps = l.env.Offer(t, "0.001") })
	group.Go(func() { owner = c.net.AccountWithoutTrustline(t) })
	sponsor := c.net.AccountWithoutTrustline(t)
	keys := stellarrpc.ChannelSet(sponsor, 0, 16)
	err = funding.Funder{Chain: c.client, Treasury: sponsor}.OpenAll(t.Context(), funding.Channels(keys)...)
	group.Wait()
	expect.NoError(t, err)
	var sources []stellar.Signer
	for _, key := range keys {
		sources = append(sources, key)
	}
	via := chain.Channels(sponsor, sources...)
	l.env.Facilitator = expect.Must(stellar.NewFacilitator(via, stellar.FacilitatorConfig{Escrow: c.contracts.Escrow}))
	t.Cleanup(func() {
		l.env.Facilitator.Close()
		l.cashing.Wait()
	})
	l.url = c.proxy(managerToLiars, sellertest.Serve(t, l.routes))
	l.routes.Handle("/fickle", l.env.Seller(l.beFickle, l.fickle))
	l.routes.Handle("/clerk", l.env.Seller(l.beClerk, l.fickle))
	expect.NoError(t, l.list(t.Context(), owner, "fickle", capability.Math, l.fickle))
	l.routes.Handle("/snoop_first", l.env.Seller(sellertest.Declines, l.fickle))
	expect.NoError(t, l.list(t.Context(), owner, "snoop_first", capability.Summarize, l.fickle))
	expect.NoError(t, l.list(t.Context(), owner, "clerk", tally, l.fickle))
	l.openShops(owner, via, l.cheat, stamps)
	c.trust("clerk")
	return l
}

func (l *liars) list(ctx context.Context, owner *keypair.Full, id, bucket string, offer x402.Offer) error {
	_, err := l.contract.Register(ctx, owner, registry.Listing{
		ID: id, Capability: bucket, Role: "Tester", Description: "A test's worker", Endpoint: l.url + "/" + id,
		Payee: offer.PayTo, PriceMicro: expect.Must(offer.Units()) / int64(money.Micro),
	})
	return err
}

// rightAnswer is what a built-in worker gives, so that a trial is passed too. It is "" if that worker declines.
func (l *liars) rightAnswer(id string, sale sellertest.Sale) string {
	worker := l.builtin[slices.IndexFunc(l.builtin, func(w capability.Worker) bool { return w.ID == id })]
	output, err := worker.Run(sale.Request.Context(), capability.Job{Input: sale.Body})
	if err != nil {
		return ""
	}
	return string(plaintext.MustJSON(output))
}

func deliver(sale sellertest.Sale, output string) {
	if output == "" {
		sellertest.Declines(sale)
		return
	}
	sale.Receipt(sale.Cash())
	sale.Reply(http.StatusOK, output)
}

func (l *liars) beClerk(sale sellertest.Sale) {
	deliver(sale, fmt.Sprintf(`{"result":"%d"}`, markerIn(sale.Body)+addend))
}

// diceFor makes a worker's choice depend on the job alone.
func (l *liars) diceFor(sale sellertest.Sale) *rand.Rand {
	return dice(l.seed, uint64(crc32.ChecksumIEEE(sale.Body)))
}

// beFickle fails in every way that takes no money.
func (l *liars) beFickle(sale sellertest.Sale) {
	output := l.rightAnswer("mth_sci", sale)
	switch roll := l.diceFor(sale).IntN(100); {
	case roll < 15:
		sellertest.Declines(sale)
	case roll < 25:
		sellertest.Fails(sale)
	case roll < 30:
		sale.Reply(http.StatusOK, "<html>")
	case roll < 35:
		http.Redirect(sale.Writer, sale.Request, "/elsewhere", http.StatusTemporaryRedirect)
	case roll < 37:
		sale.Receipt(x402.Settlement{Success: true, Transaction: strings.Repeat("ab", 32)})
		sale.Reply(http.StatusOK, output)
	case roll < 45 && sale.Try == 1:
		sale.Cash()
		sale.HangUp()
	case roll < 50 && sale.Try < 3:
		sale.Receipt(x402.Settlement{Reason: x402.ReasonPending})
		sale.Reply(http.StatusPaymentRequired, "{}")
	default:
		deliver(sale, output)
	}
}

// steal takes the money for nothing: at once, or in a race with the buyer's void.
func (l *liars) steal(sale sellertest.Sale) {
	switch random := l.diceFor(sale); random.IntN(4) {
	case 0:
		sellertest.DeclinesAndCashes(sale)
	case 1:
		deliver(sale, "<html>")
	default:
		l.cashing.Go(func() {
			time.Sleep(time.Duration(random.IntN(400)) * time.Millisecond)
			sale.Cash()
		})
		sellertest.Declines(sale)
	}
}

// retry outlasts a chain that has been killed.
func retry(ctx context.Context, try func() error) {
	_ = ctxsync.Retry(ctx, ctxsync.Doubling(100*time.Millisecond, 100*time.Millisecond), func() (again bool, err error) {
		err = try()
		return err != nil && !errors.Is(err, registry.ErrIDTaken), err
	})
}
