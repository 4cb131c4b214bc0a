package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/wire"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/safehttp"
	"souk/x402/escrow"
	"souk/x402/stellar"
)

// checkEscrowedOutput buys one job under escrow. The tester's account pays the network's fees for its own calls.
func (in *inspection) checkEscrowedOutput(ctx context.Context, tester *keypair.Full, price money.Amount) wire.Check {
	const name = "output"
	contract, ticket, buying, err := in.orderUnderEscrow(ctx, tester, price)
	if err != nil {
		return wire.Faulty(name, "no job could be ordered under escrow: "+err.Error(), "see the log of its paywall")
	}
	var said string
	status, err := buying.Collect(ctx, ticket, func(status escrow.Status) {
		if status.Message != said && status.Message != "" {
			in.notify("The job says: %s", plaintext.Line(status.Message, 200))
		}
		said = status.Message
	})
	if status.Reply != nil {
		in.endTestEscrow(ctx, contract, tester, ticket.Job)
	}
	if reply := cmp.Or(status.Reply, status.Failure); reply != nil {
		return in.judge(reply.Status, capability.ReadReply(reply.Header, reply.Body), status.Reply != nil)
	}
	return wire.Faulty(name, "the job did not end: "+err.Error(), "see the log of its paywall")
}

func (in *inspection) orderUnderEscrow(ctx context.Context, tester *keypair.Full, price money.Amount) (_ *escrow.Contract, none escrow.Ticket, _ *escrow.Buyer, _ error) {
	contracts, err := in.chain.registry.PaymentContracts(ctx)
	if err != nil {
		return nil, none, nil, err
	}
	chain := stellar.ChainOf(in.chain.Chain)
	contract, err := escrow.At(chain, contracts.Escrow, chain.Channels(tester))
	if err != nil {
		return nil, none, nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, in.Agent.Endpoint, bytes.NewReader(in.Input))
	if err != nil {
		return nil, none, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", safehttp.UserAgent)
	buying := contract.Buyer(escrow.BuyerConfig{
		Signer: tester, Trusts: func(string) bool { return true }, MaxAmount: int64(price),
		Client: &http.Client{Transport: in.HTTP.Transport, Timeout: 2 * time.Minute}, MaxBodyBytes: capability.MaxReplyBytes(in.Agent.Capability),
	})
	ticket, err := buying.Order(request)
	if err == nil && len(in.Differences(ticket.Payment.Accepted, price)) > 0 {
		err = errors.New("its terms are not the listing's")
	}
	return contract, ticket, buying, err
}

// endTestEscrow has the agent's own key give the price back, or else releases it.
func (in *inspection) endTestEscrow(ctx context.Context, contract *escrow.Contract, tester *keypair.Full, job escrow.Hash) {
	if key, err := in.chain.ownerKey(in.Agent); err == nil {
		if _, err := contract.Refund(ctx, key, job); err == nil {
			return
		}
	}
	_, _ = contract.Accept(ctx, tester, job) // If this fails, the review time passes.
	in.notify("The test job's price stays with the payee %s.", in.Agent.Payee)
}
