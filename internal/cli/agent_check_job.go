package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/funding"
	"souk/internal/market/hire"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/payment/acceptance"
	"souk/internal/payment/buyer"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/safehttp"
	"souk/x402"
	"souk/x402/stellar"
)

// testerKey names the wallet from which agent check buys.
const testerKey = "tester"

// checkOutput buys one job.
func (in *inspection) checkOutput(ctx context.Context) wire.Check {
	const name = "output"
	if in.chain.network.Network != config.Local && !in.pay {
		return wire.Check{Name: name, State: wire.CheckOff, Detail: "no job was bought, since that costs the price", Fix: "to buy one, add --pay"}
	}
	meta, err := in.chain.dir.Metadata()
	if _, served, _ := in.chain.dir.Owner(); err == nil && meta.RPCURL == "" && in.server == "" && !served {
		return wire.Check{Name: name, State: wire.CheckOff, Detail: "no job was bought, since the data folder's chain is not being served", Fix: "start: " + in.chain.dir.Command("serve")}
	}
	price, err := in.Price()
	if err != nil {
		return wire.Faulty(name, "the example cannot be priced: "+err.Error(), "give a job with --input")
	}
	tester, err := in.fundTester(ctx, price)
	if err != nil {
		return wire.Faulty("wallet", err, "run: "+in.chain.dir.Command("wallet fund", testerKey))
	}
	if in.Escrowed {
		return in.checkEscrowedOutput(ctx, tester, price)
	}
	chain := stellar.ChainOf(in.chain.Chain)
	var payment *x402.Payment
	status, reply, err := in.buy(ctx, &x402.Transport{
		Payer: chain.Payer(tester), MaxAmount: int64(price), Base: in.HTTP.Transport,
		Approve:    func(_ *http.Request, offer x402.Offer) error { return in.checkTerms(offer, price) },
		BeforeSend: func(_ *http.Request, signed x402.Payment) error { payment = &signed; return nil },
	})
	charged := false
	if payment != nil {
		seen, _ := chain.Observe(ctx, *payment, "") // The seller's word is not taken for it.
		charged = seen.State == x402.Settled
	}
	if charged {
		in.refundTester(ctx, tester, price)
	}
	if err != nil {
		return wire.Faulty(name, "the job did not end: "+err.Error(), "see the log of its paywall")
	}
	return in.judge(status, reply, charged)
}

func (in *inspection) fundTester(ctx context.Context, price money.Amount) (*keypair.Full, error) {
	key, err := in.chain.dir.EnsureKey(testerKey)
	if err != nil {
		return nil, err
	}
	account, err := in.chain.Chain.Account(ctx, key.Address())
	if err == nil && account.USDC < price && in.chain.network.Network == config.Local {
		account, err = in.chain.fund(ctx, key)
	}
	if err == nil && account.USDC < price {
		err = fmt.Errorf("the wallet %s (%s) has %s USDC, and the job costs %s", testerKey, key.Address(), account.USDC, price)
	}
	return key, err
}

func (in *inspection) newRequest(ctx context.Context) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, in.Agent.Endpoint, bytes.NewReader(in.Input))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", safehttp.UserAgent)
	return request, nil
}

func (in *inspection) checkTerms(offer x402.Offer, price money.Amount) error {
	if len(in.Differences(offer, price)) > 0 {
		return errors.New("its terms are not the listing's")
	}
	return nil
}

func (in *inspection) buy(ctx context.Context, paying *x402.Transport) (status int, reply capability.Reply, err error) {
	client := safehttp.WithoutRedirects(&http.Client{Transport: paying, Timeout: max(hire.Timeout(in.Agent), buyer.LongestReply)})
	request, err := in.newRequest(ctx)
	if err != nil {
		return 0, reply, err
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, reply, err
	}
	defer response.Body.Close()
	body, err := safehttp.ReadAll(response.Body, capability.MaxReplyBytes(in.Agent.Capability))
	return response.StatusCode, capability.ReadReply(response.Header, body), err
}

// refundTester returns the price from the agent's own account, so that checks leave its balance equal to its earnings.
func (in *inspection) refundTester(ctx context.Context, tester *keypair.Full, price money.Amount) {
	key, err := in.chain.ownerKey(in.Agent)
	if err == nil && key.Address() == in.Agent.Payee {
		if _, err = in.chain.Send(ctx, key, funding.Payment{To: tester.Address(), Amount: price}); err == nil {
			return
		}
	}
	in.notify("The test job's %s USDC stays with the payee %s.", price, in.Agent.Payee)
}

func (in *inspection) judge(status int, reply capability.Reply, charged bool) wire.Check {
	const name = "output"
	result, invalid := acceptance.Open(in.Agent.Capability, in.Input, reply)
	job, said := plaintext.Line(string(in.Input), 80), plaintext.Line(string(result.Output), 160)
	succeeded := status >= 200 && status <= 299
	_, standard := capability.Lookup(in.Agent.Capability)
	switch {
	case !succeeded && charged:
		return wire.Faulty(name, fmt.Sprintf("it took the payment and answered %d: %s", status, said), "settle only after the work has succeeded")
	case status == http.StatusUnprocessableEntity && !in.Chosen && !standard:
		return wire.Check{Name: name, State: wire.CheckOff, Detail: fmt.Sprintf("it declined the example %s: %s", job, said), Fix: "give a job that it can do with --input"}
	case status == http.StatusUnprocessableEntity:
		return wire.Faulty(name, fmt.Sprintf("it declined %s: %s", job, said), "see the service's log, or give another job with --input")
	case status == http.StatusPaymentRequired || status == http.StatusServiceUnavailable:
		return wire.Faulty(name, fmt.Sprintf("it did not take a good payment, and answered %d: %s", status, said), "see that its facilitator is up, and takes its key")
	case !succeeded:
		return wire.Faulty(name, fmt.Sprintf("it answered %d: %s", status, said), "see the logs of the paywall and the service")
	}
	if invalid != nil {
		return wire.Faulty(name, fmt.Sprintf("the output does not fit the schema of %s, or the input: %v", in.Agent.Capability, invalid), "buyers count that as a failure; see docs/reference/workers.md")
	}
	if !charged {
		return wire.Faulty(name, "it did the job, but the chain does not show the payment", "see that it settles before it answers")
	}
	return wire.Passed(name, "%s was paid for, and gave %s", job, said)
}
