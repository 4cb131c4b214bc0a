package faults

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/funding"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/payment/seller/sellertest"
	"souk/internal/platform/ctxsync"
	"souk/internal/testkit/expect"
	"souk/x402"
	"souk/x402/stellar"
)

const (
	fickleMicro = 8000
	thiefMicro  = 1000
	thiefPrefix = "thief_"
	// thiefInterval is how long after one thief is benched the next is listed.
	thiefInterval = 3 * time.Second
)

// liars are the math workers that the manager tries first. They run in the test, and cash through channels of their own.
type liars struct {
	*cluster
	street *sellertest.Street
	owner  *keypair.Full
	routes *http.ServeMux
	url    string
	// Thieves come and go, and share a payee.
	fickle, thief x402.Offer
	cashing       sync.WaitGroup
}

func startLiars(c *cluster) *liars {
	t := c.t
	chain, err := stellar.NewChain(stellar.Config{Network: stellar.Testnet, RPCURL: c.net.RPCURL})
	expect.NoError(t, err)
	l := &liars{cluster: c, street: &sellertest.Street{Net: c.net, Chain: chain}, routes: http.NewServeMux()}
	var group sync.WaitGroup
	group.Go(func() { l.fickle = l.street.Offer(t, "0.008") })
	group.Go(func() { l.thief = l.street.Offer(t, "0.001") })
	group.Go(func() { l.owner = c.net.AccountWithoutTrustline(t) })
	sponsor := c.net.AccountWithoutTrustline(t)
	keys := stellarrpc.ChannelSet(sponsor, 0, 16)
	err = funding.Funder{Chain: c.client}.OpenChannels(t.Context(), sponsor, keys)
	group.Wait()
	expect.NoError(t, err)
	var accounts []stellar.Signer
	for _, key := range keys {
		accounts = append(accounts, key)
	}
	l.street.Facilitator = expect.Must(stellar.NewFacilitator(chain.Channels(sponsor, accounts...), stellar.FacilitatorConfig{}))
	t.Cleanup(func() {
		l.street.Facilitator.Close()
		l.cashing.Wait()
	})
	l.url = c.proxy(managerToLiars, sellertest.Serve(t, l.routes))
	l.routes.Handle("/fickle", l.street.Seller(l.beFickle, l.fickle))
	expect.NoError(t, l.list(t.Context(), "fickle", l.fickle.PayTo, fickleMicro))
	return l
}

func (l *liars) list(ctx context.Context, id, payee string, priceMicro int64) error {
	_, err := l.contract.Register(ctx, l.owner, registry.Listing{
		ID: id, Capability: "math", Role: "MathSolver", Description: "A worker that lies", Endpoint: l.url + "/" + id,
		Payee: payee, PriceMicro: priceMicro,
	})
	return err
}

// beFickle fails in every way that takes no money. Its choice depends on the job alone.
func (l *liars) beFickle(sale sellertest.Sale) {
	marker := markerIn(sale.Body)
	output := fmt.Sprintf(`{"result":"%d"}`, marker+addend)
	switch roll := dice(l.seed, uint64(marker)).IntN(100); {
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
		sale.Receipt(sale.Cash())
		sale.Reply(http.StatusOK, output)
	}
}

// steal takes the money for nothing: at once, or in a race with the buyer's void.
func (l *liars) steal(sale sellertest.Sale) {
	switch random := dice(l.seed, uint64(markerIn(sale.Body))); random.IntN(4) {
	case 0:
		sellertest.DeclinesAndCashes(sale)
	case 1:
		sellertest.CashesForRubbish(sale)
	default:
		l.cashing.Go(func() {
			time.Sleep(time.Duration(random.IntN(400)) * time.Millisecond)
			sale.Cash()
		})
		sellertest.Declines(sale)
	}
}

// replaceThieves keeps listing new thieves, since the manager benches each at its first theft.
func (l *liars) replaceThieves(ctx context.Context) {
	for number := 1; ctx.Err() == nil; number++ {
		id := fmt.Sprint(thiefPrefix, number)
		thief := l.street.Seller(l.steal, l.thief)
		l.routes.Handle("/"+id, thief)
		retry(ctx, func() error { return l.list(ctx, id, l.thief.PayTo, thiefMicro) })
		retry(ctx, func() error {
			if len(thief.Sales()) == 0 {
				return errors.New("not hired yet")
			}
			return nil
		})
		_ = ctxsync.Sleep(ctx, thiefInterval)
		retry(ctx, func() error {
			_, err := l.contract.Retire(ctx, l.owner, id)
			return err
		})
	}
}

// retry outlasts a chain that has been killed.
func retry(ctx context.Context, try func() error) {
	_ = ctxsync.Retry(ctx, ctxsync.Doubling(100*time.Millisecond, 100*time.Millisecond), func() (again bool, err error) {
		err = try()
		return err != nil && !errors.Is(err, registry.ErrIDTaken), err
	})
}
