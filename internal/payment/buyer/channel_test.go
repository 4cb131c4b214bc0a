package buyer_test

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"

	"souk/internal/chain/registry/registrytest"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/payment/budget"
	"souk/internal/payment/buyer"
	"souk/internal/payment/seller"
	"souk/internal/payment/seller/sellertest"
	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
	"souk/x402"
	"souk/x402/channel"
)

// channelRig is a buyer with a deposit budget, and a real paywall that takes channels. Either can be started again.
type channelRig struct {
	*rig
	contract *channel.Contract
	sellerDB *store.DB
	paywall  atomic.Pointer[seller.Paywall]
	// work is the seller's handler, and front may stand in front of its paywall.
	work  atomic.Pointer[http.HandlerFunc]
	front atomic.Pointer[func(w http.ResponseWriter, r *http.Request, paywall http.Handler)]
	node  *buyer.Buyer
	stop  func()
}

type channelMarket struct {
	market
	contract, payee string
}

func (m channelMarket) ChannelContract(context.Context) (string, error) { return m.contract, nil }
func (m channelMarket) Payees() map[string]string                       { return map[string]string{m.payee: "worker"} }

func newChannelRig(t *testing.T, listed *registrytest.Market, contract string, depositBudget money.Amount) *channelRig {
	t.Parallel()
	r := &channelRig{rig: newRig(t, sellertest.NewEnv(t, listed.Net)), sellerDB: storetest.Open(t)}
	r.contract = expect.Must(channel.At(r.Chain, contract, r.Chain.Channels(r.Net.AccountWithoutTrustline(t))))
	r.cfg.DepositBudget, r.order.Proof = depositBudget, session.Unproven
	r.answer(http.StatusOK, sellertest.Output)
	r.restartSeller()
	r.serve(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		paywall := r.paywall.Load().Protect(x402.Route{Offer: r.offer, Schemes: []string{buyer.Exact, buyer.Channel}}, *r.work.Load())
		if front := r.front.Load(); front != nil {
			(*front)(w, request, paywall)
		} else {
			paywall.ServeHTTP(w, request)
		}
	}))
	r.node, r.stop = r.startNode()
	for r.hire(r.node).Scheme != buyer.Channel {
		if rows := r.deposits(); len(rows) > 0 {
			r.eventually("the channel opens", func() bool { return r.deposits()[0].Deposited > 0 })
		}
	}
	r.node.AwaitVouchers(t.Context())
	return r
}

func (r *channelRig) answer(status int, body string) {
	r.work.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})))
}

func (r *channelRig) restartSeller() {
	paywall := expect.Must(seller.NewPaywall(seller.Config{Chain: r.Chain, Facilitator: r.Facilitator, DB: r.sellerDB, Channels: r.contract}))
	r.t.Cleanup(paywall.Close)
	r.paywall.Store(paywall)
}

func (r *channelRig) newNode() *buyer.Buyer {
	return buyer.New(r.cfg, channelMarket{r.market, r.contract.Address(), r.offer.PayTo})
}

func (r *channelRig) startNode() (node *buyer.Buyer, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var keeping sync.WaitGroup
	node = r.newNode()
	keeping.Go(func() { node.KeepChannels(ctx) })
	stop = func() { cancel(); keeping.Wait(); node.AwaitVouchers(context.Background()) }
	r.t.Cleanup(stop)
	return node, stop
}

// restart gives a new process, once it has looked at its channels.
func (r *channelRig) restart() {
	r.stop()
	r.node, r.stop = r.startNode()
	r.eventually("the keeper looks", func() bool { return r.node.HasChannelTo(r.offer.PayTo) })
}

func plenty(*gorm.DB) ([]budget.Limit, error) {
	return []budget.Limit{{Scope: "budget", Max: 100 * money.Unit}}, nil
}

func (r *channelRig) newOrder() buyer.Order {
	order := r.order
	order.Job = rand.Text()
	return order
}

func (r *channelRig) hire(node *buyer.Buyer) buyer.Purchase {
	return expect.Must(node.Buy(r.t.Context(), r.newOrder(), plenty))
}

// crashAfterWork leaves a purchase open whose reply the seller has stored.
func (r *channelRig) crashAfterWork() buyer.Order {
	ctx, crash := context.WithCancel(r.t.Context())
	defer crash()
	r.front.Store(new(func(w http.ResponseWriter, request *http.Request, paywall http.Handler) {
		if request.Header.Get(x402.HeaderPayment) == "" || request.ContentLength == 0 {
			paywall.ServeHTTP(w, request)
			return
		}
		paywall.ServeHTTP(httptest.NewRecorder(), request)
		crash()
		<-request.Context().Done()
	}))
	defer r.front.Store(nil)
	order := r.newOrder()
	if _, err := r.node.Buy(ctx, order, plenty); err == nil {
		r.t.Fatal("the purchase was not cut off")
	}
	return order
}

func (r *channelRig) deposits() []buyer.Deposit {
	return expect.Must(buyer.Deposits(r.cfg.DB.Read(r.t.Context())))
}

func (r *channelRig) eventually(what string, happened func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("%s: not yet; %+v", what, r.deposits())
		}
	}
}

// backUp copies tables, and gives the function that puts the copies back.
func (r *channelRig) backUp(db *store.DB, tables ...string) (restore func()) {
	each := func(statements ...string) {
		expect.NoError(r.t, db.Write(r.t.Context(), func(tx *store.Tx) (err error) {
			for _, statement := range statements {
				for _, table := range tables {
					err = errors.Join(err, tx.Exec(strings.ReplaceAll(statement, "TABLE_", table)).Error)
				}
			}
			return err
		}))
	}
	each("CREATE TABLE old_TABLE_ AS SELECT * FROM TABLE_")
	return func() {
		slices.Reverse(tables)
		each("DELETE FROM TABLE_")
		slices.Reverse(tables)
		each("INSERT INTO TABLE_ SELECT * FROM old_TABLE_")
	}
}

func (r *channelRig) backUpBuyer() (restore func()) {
	return r.backUp(r.cfg.DB, "purchases", "postings", "channels", "allowances", "cashings")
}

// expectEarned has the seller cash all that it holds, and compares its balance with what was spent, and so many more jobs.
func (r *channelRig) expectEarned(forgottenJobs money.Amount) {
	r.t.Helper()
	r.node.AwaitVouchers(r.t.Context())
	r.paywall.Load().CashChannels()
	expect.Equal(r.t, "the payee's USDC", money.Amount(r.Net.USDC(r.t, r.offer.PayTo)), r.used()+forgottenJobs*price)
}

func expectHire(t *testing.T, p buyer.Purchase, scheme string, status session.HireStatus) {
	t.Helper()
	if p.Scheme != scheme || p.Status() != status {
		t.Fatalf("it is %s by %s (%s), want %s by %s\n%+v", p.Status(), p.Scheme, p.Reason, status, scheme, p.Trace)
	}
}

func TestChannels(t *testing.T) {
	t.Parallel()
	listed := registrytest.Start(t)
	contract := listed.Payments(t).Channel
	open := func(t *testing.T) *channelRig { return newChannelRig(t, listed, contract, money.Unit) }

	t.Run("a failure is free, and leaves the channel in use", func(t *testing.T) {
		r := open(t)
		r.answer(http.StatusInternalServerError, "{}")
		expectHire(t, r.hire(r.node), buyer.Channel, session.HireFailed)
		r.answer(http.StatusUnprocessableEntity, "{}")
		expectHire(t, r.hire(r.node), buyer.Channel, session.HireDeclined)
		r.answer(http.StatusOK, sellertest.Output)
		expectHire(t, r.hire(r.node), buyer.Channel, session.HirePaid)
		r.answer(http.StatusOK, `{"result":"four"}`)
		expectHire(t, r.hire(r.node), buyer.Channel, session.HireFailed)
		r.expectEarned(0)
		expect.Equal(t, "held and signed", [2]money.Amount{r.deposits()[0].Held, r.deposits()[0].Total}, [2]money.Amount{0, 2 * price})

		t.Log("The seller is still owed for its rubbish, and gives no more credit. The same hire then pays by exact.")
		r.answer(http.StatusOK, sellertest.Output)
		expectHire(t, r.hire(r.node), buyer.Exact, session.HirePaid)
		r.expectEarned(0)
		expect.Equal(t, "held", r.deposits()[0].Held, 0)
	})

	t.Run("a repeat purchase is one request and no RPC call, and new terms are checked", func(t *testing.T) {
		r := open(t)
		r.stop()
		var withInput atomic.Int64
		r.front.Store(new(func(w http.ResponseWriter, request *http.Request, paywall http.Handler) {
			if request.ContentLength > 0 {
				withInput.Add(1)
			}
			paywall.ServeHTTP(w, request)
		}))
		r.rpc.Set(outage)
		expectHire(t, r.hire(r.node), buyer.Channel, session.HirePaid)
		expect.Equal(t, "the requests", withInput.Load(), 1)
		r.node.AwaitVouchers(t.Context())
		r.rpc.Set()
		r.front.Store(new(func(w http.ResponseWriter, request *http.Request, _ http.Handler) {
			changed := r.offer
			changed.Amount = "1"
			r.paywall.Load().Protect(x402.Route{Offer: changed, Schemes: []string{buyer.Exact, buyer.Channel}}, *r.work.Load()).ServeHTTP(w, request)
		}))
		refused := r.hire(r.node)
		expectHire(t, refused, buyer.Channel, session.HireFailed)
		expect.Contains(t, refused.Reason, "its listing says")
		r.expectEarned(0)
	})

	t.Run("two nodes keep to one small budget", func(t *testing.T) {
		const depositBudget = 12 * price
		r := newChannelRig(t, listed, contract, depositBudget)
		other, _ := r.startNode()
		var hires sync.WaitGroup
		for _, node := range []*buyer.Buyer{r.node, r.node, other, other} {
			hires.Go(func() {
				for range 8 {
					if p := r.hire(node); p.Status() != session.HirePaid {
						t.Errorf("a hire is %s: %s", p.Status(), p.Reason)
					}
				}
			})
		}
		hires.Wait()
		other.AwaitVouchers(t.Context())
		r.expectEarned(0)
		r.eventually("it is topped up", func() bool { r.hire(r.node); return r.deposits()[0].Deposited > depositBudget })
		_, _, err := r.contract.Changes(t.Context(), 0, new(r.deposits()[0].Hash()), func(change channel.Change) error {
			if locked := money.Amount(change.After.Deposited - change.After.Cashed); locked > depositBudget {
				t.Errorf("%s USDC was locked", locked)
			}
			return nil
		})
		expect.NoError(t, err)
	})

	t.Run("a crash before or after the voucher pays once", func(t *testing.T) {
		r := open(t)
		order := r.crashAfterWork()
		r.answer(http.StatusInternalServerError, "{}") // The stored reply must do.
		r.front.Store(new(func(w http.ResponseWriter, request *http.Request, paywall http.Handler) {
			if request.ContentLength == 0 {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			paywall.ServeHTTP(w, request)
		}))
		r.restartSeller()
		r.restart()
		for range 2 {
			expectHire(t, expect.Must(r.node.Buy(t.Context(), order, nil)), buyer.Channel, session.HirePaid)
		}
		r.stop()
		r.front.Store(nil)
		r.restart()
		r.eventually("the voucher is sent again", func() bool { return r.deposits()[0].Remitted == 2*price })
		r.expectEarned(0)
	})

	t.Run("a buyer's backup does not pay twice", func(t *testing.T) {
		r := open(t)
		order := r.crashAfterWork()
		restore := r.backUpBuyer()
		expectHire(t, expect.Must(r.node.Buy(t.Context(), order, nil)), buyer.Channel, session.HirePaid)
		expectHire(t, r.hire(r.node), buyer.Channel, session.HirePaid)
		r.stop()
		restore()
		r.front.Store(new(func(w http.ResponseWriter, request *http.Request, paywall http.Handler) { // It hides that the order is paid.
			answer := httptest.NewRecorder()
			paywall.ServeHTTP(answer, request)
			maps.Copy(w.Header(), answer.Header())
			if statement, ok := channel.ReadStatement(w.Header()); ok {
				statement.Paid = false
				w.Header().Set(channel.HeaderStatement, base64.StdEncoding.EncodeToString(expect.Must(json.Marshal(statement))))
			}
			w.WriteHeader(answer.Code)
			_, _ = answer.Body.WriteTo(w)
		}))
		r.restart()
		expectHire(t, expect.Must(r.node.Buy(t.Context(), order, nil)), buyer.Channel, session.HirePaid)
		expectHire(t, r.hire(r.node), buyer.Channel, session.HirePaid)
		r.expectEarned(1)
	})

	t.Run("a restored order that the seller refuses is not paid by exact", func(t *testing.T) {
		r := open(t)
		order := r.crashAfterWork()
		r.front.Store(new(func(w http.ResponseWriter, request *http.Request, paywall http.Handler) {
			request.Header.Del(x402.HeaderPayment)
			paywall.ServeHTTP(w, request)
		}))
		resumed := expect.Must(r.newNode().Buy(t.Context(), order, nil))
		expectHire(t, resumed, buyer.Channel, session.HireFailed)
		expect.Equal(t, "the verdict", resumed.Verdict, buyer.Interrupted)
		r.expectEarned(0)
	})

	t.Run("a seller's backup does not cash twice", func(t *testing.T) {
		r := open(t)
		restore := r.backUp(r.sellerDB, "claims", "channel_accounts", "cashings")
		r.hire(r.node)
		r.expectEarned(0)
		r.hire(r.node)
		r.node.AwaitVouchers(t.Context())
		restore()
		r.restartSeller()
		r.paywall.Load().CashChannels()
		expect.Equal(t, "the payee's USDC", money.Amount(r.Net.USDC(t, r.offer.PayTo)), r.used()-price)
		expectHire(t, r.hire(r.node), buyer.Channel, session.HirePaid) // Its voucher has the total that the seller lost.
		r.expectEarned(0)
	})

	t.Run("books that lack a channel find it, and an idle one closes", func(t *testing.T) {
		r := open(t)
		r.expectEarned(0)
		r.stop()
		expect.NoError(t, r.cfg.DB.Write(t.Context(), func(tx *store.Tx) error { return tx.Exec("DELETE FROM channels").Error }))
		r.restart()
		last := r.hire(r.node)
		expect.Equal(t, "the total", last.ChannelTotal, 2*price)
		expect.NoError(t, r.cfg.DB.Write(t.Context(), func(tx *store.Tx) error { return tx.Exec("UPDATE channels SET used_at = used_at - 86400001").Error }))
		r.eventually("it starts to close", func() bool { return r.deposits()[0].State == wire.ChannelClosing })
		expect.Equal(t, "what the buyer had cashed first", money.Amount(r.Net.USDC(t, r.offer.PayTo)), r.used())
		cashedIn := expect.Must(buyer.OfJob(r.cfg.DB.Read(t.Context()), last.Job))[0].Hire().Tx
		expect.Equal(t, "the cashing", r.Net.Await(t, cashedIn).Status, "SUCCESS")
		expectHire(t, r.hire(r.node), buyer.Exact, session.HirePaid)
	})

	t.Run("a seller cashes when its buyer starts to close", func(t *testing.T) {
		r := open(t)
		r.stop()
		expect.Must(r.contract.StartClose(t.Context(), r.wallet, r.deposits()[0].Hash()))
		expect.NoError(t, r.paywall.Load().Reconcile(t.Context()))
		expect.Equal(t, "the payee's USDC", money.Amount(r.Net.USDC(t, r.offer.PayTo)), r.used())
		expectHire(t, r.hire(r.node), buyer.Exact, session.HirePaid)
	})
}
