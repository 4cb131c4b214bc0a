package buyer_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/budget"
	"souk/internal/payment/buyer"
	"souk/internal/payment/seller/sellertest"
	"souk/x402"
	"souk/x402/stellar"
)

func TestTermsMustBeTheListings(t *testing.T) {
	env := newEnv(t)
	stranger := env.Offer(t, "1").PayTo
	for name, c := range map[string]struct {
		change func(*x402.Offer)
		reason string
	}{
		"dearer":        {func(o *x402.Offer) { o.Amount = "50000000" }, "asks 5 USDC, and its listing says 0.01"},
		"cheaper":       {func(o *x402.Offer) { o.Amount = "99999" }, "its listing says 0.01"},
		"negative":      {func(o *x402.Offer) { o.Amount = "-100000" }, "not a whole number"},
		"exponent":      {func(o *x402.Offer) { o.Amount = "1e5" }, "not a whole number"},
		"other payee":   {func(o *x402.Offer) { o.PayTo = stranger }, stranger},
		"other asset":   {func(o *x402.Offer) { o.Asset = stellarrpc.Pubnet.USDC }, "does not take USDC"},
		"other network": {func(o *x402.Offer) { o.Network = stellar.Pubnet }, "does not take USDC"},
		"other scheme":  {func(o *x402.Offer) { o.Scheme = "upto" }, "does not take USDC"},
		"paid up front": {func(o *x402.Offer) { o.Extra = json.RawMessage(`{"paymentFlow":"upfront"}`) }, "after the work"},
		"short-lived":   {func(o *x402.Offer) { o.MaxTimeoutSeconds = 1 }, "too short"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, env)
			bait, offer := r.offer, r.offer
			bait.Network = "eip155:8453"
			c.change(&offer)
			seller := r.Seller(sellertest.Honest, bait, offer)
			r.serve(seller)
			purchase := r.buy()
			if r.expect(purchase, failedUnsigned); !strings.Contains(purchase.Reason, c.reason) || len(seller.Sales()) > 0 {
				t.Errorf("the reason is %q after %d payments, want %q and none", purchase.Reason, len(seller.Sales()), c.reason)
			}
		})
	}
	t.Run("the right offer among wrong ones", func(t *testing.T) {
		r := newRig(t, env)
		r.serve(r.Seller(sellertest.Honest, env.Offer(t, "5"), r.offer, env.Offer(t, "0.01")))
		r.expect(r.buy(), paid)
	})
	for _, status := range []int{http.StatusOK, http.StatusPaymentRequired, http.StatusNotFound} {
		t.Run("no terms in a "+http.StatusText(status), func(t *testing.T) {
			r := newRig(t, env)
			r.serve(answering(status))
			r.expect(r.buy(), failedUnsigned)
		})
	}
}

func answering(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		sellertest.Sale{Writer: w}.Reply(status, sellertest.Output)
	}
}

func TestAnUnlistedSellerIsPaidUpToACeiling(t *testing.T) {
	env := newEnv(t)
	unlisted := func(ceiling money.Amount) *rig {
		r := newRig(t, env)
		r.order.Agent, r.order.Capability, r.order.Payee, r.order.Price = "", "", "", ceiling
		r.sell(sellertest.Honest)
		return r
	}
	r := unlisted(3 * price)
	r.expect(r.buy(), paid)
	if stored := r.stored(); stored.Price != price || stored.Payee != r.offer.PayTo {
		t.Errorf("the books have %s to %s", stored.Price, stored.Payee)
	}
	r = unlisted(price - 1)
	r.expect(r.buy(), failedUnsigned)

	r = unlisted(price)
	r.serve(answering(http.StatusOK))
	if r.expect(r.buy(), outcome{session.HirePaid, buyer.Delivered, ""}); r.stored().Price != 0 {
		t.Errorf("a free reply is booked at %s", r.stored().Price)
	}
}

func TestAPayeeThatCannotReceiveIsSkipped(t *testing.T) {
	env := newEnv(t)
	wrongIssuer := env.Net.AccountWithoutTrustline(t)
	submit(t, env, wrongIssuer, stellarrpc.Trust(xdr.MustNewCreditAsset("USDC", env.Net.AccountWithoutTrustline(t).Address())))
	for payee, lack := range map[string]string{
		env.Net.AccountWithoutTrustline(t).Address(): " has no trustline for USDC",
		wrongIssuer.Address():                        " has no trustline for USDC",
		keypair.MustRandom().Address():               " does not exist",
	} {
		r := newRig(t, env)
		r.offer.PayTo, r.order.Payee = payee, payee
		r.sell(sellertest.Honest)
		purchase := r.buy()
		if r.expect(purchase, outcome{session.HireFailed, buyer.Unusable, ""}); !strings.Contains(purchase.Reason, payee+lack) {
			t.Errorf("the reason is %q", purchase.Reason)
		}
	}
}

func submit(t *testing.T, env *sellertest.Env, source *keypair.Full, operation xdr.Operation) {
	client := stellarrpc.NewClient(stellarrpc.Config{URL: env.Net.RPCURL, Network: stellarrpc.Testnet})
	if _, err := client.Submit(t.Context(), source, stellarrpc.Draft{Operations: []xdr.Operation{operation}}); err != nil {
		t.Error(err)
	}
}

func TestOurOwnLackSendsAndStoresNothing(t *testing.T) {
	env := newEnv(t)
	payFrom := func(r *rig, wallet *keypair.Full) {
		r.cfg.Wallets, r.order.Wallet = []stellar.Signer{wallet}, wallet.Address()
	}
	for reason, prepare := range map[string]func(*rig){
		"has no trustline for USDC": func(r *rig) { payFrom(r, env.Net.AccountWithoutTrustline(t)) },
		"has 0 USDC": func(r *rig) {
			wallet := env.Net.AccountWithoutTrustline(t)
			env.Net.Trust(t, wallet)
			payFrom(r, wallet)
		},
		"RPC is unreachable": func(r *rig) { r.rpc.Set(outage) },
		(&budget.ExceededError{Limit: budget.Limit{Name: "the budget"}, Wanted: queryBudget + 1, Left: queryBudget}).Error(): func(r *rig) {
			r.order.Price, r.offer.Amount = queryBudget+1, (queryBudget + 1).Atomic()
		},
	} {
		r := newRig(t, env)
		prepare(r)
		seller := r.sell(sellertest.Honest)
		_, err := r.try(t.Context())
		if _, ok := errors.AsType[*buyer.NotSentError](err); !ok || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want a NotSentError with %q", err, reason)
		}
		if len(seller.Sales()) > 0 || r.stored().Job != "" || r.used() != 0 {
			t.Errorf("%s: something was sent, stored or held", reason)
		}
	}
}

func TestAWalletEmptiedMeanwhileMarksNobody(t *testing.T) {
	r := newRig(t, newEnv(t))
	sink := xdr.MustMuxedAddress(r.Offer(t, "1").PayTo)
	everything := money.Amount(r.funds)
	r.funds = 0
	r.sell(func(s sellertest.Sale) {
		submit(t, r.Env, r.wallet, stellarrpc.Pay(sink, xdr.MustNewCreditAsset("USDC", stellarrpc.Testnet.USDCIssuer), everything))
		s.Receipt(s.Cash())
		s.Reply(http.StatusPaymentRequired, "{}")
	})
	r.expect(r.buy(), excusedVoided)
}
