package cli

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/wire"
	"souk/internal/platform/plaintext"
	"souk/x402/escrow"
	"souk/x402/stellar"
)

// checkEscrowedOutput buys one job under escrow. The tester's account pays the network's fees for its own calls.
func (in *inspection) checkEscrowedOutput(ctx context.Context, tester *keypair.Full, price money.Amount) wire.Check {
	const name = "output"
	contract, err := in.escrowContract(ctx, tester)
	if err != nil {
		return wire.Faulty(name, "no job could be ordered under escrow: "+err.Error(), "check --rpc-url, and that the registry has an escrow contract")
	}
	buying := contract.Buyer(escrow.BuyerConfig{
		Signer: tester, Trusts: func(string) bool { return true }, MaxAmount: int64(price),
		Client: &http.Client{Transport: in.HTTP.Transport, Timeout: 2 * time.Minute}, MaxBodyBytes: capability.MaxReplyBytes(in.Agent.Capability),
	})
	ticket, err := in.order(ctx, buying, price)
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

func (in *inspection) escrowContract(ctx context.Context, tester *keypair.Full) (*escrow.Contract, error) {
	contracts, err := in.chain.registry.PaymentContracts(ctx)
	if err != nil {
		return nil, err
	}
	chain := stellar.ChainOf(in.chain.Chain)
	return escrow.At(chain, contracts.Escrow, chain.Channels(tester))
}

func (in *inspection) order(ctx context.Context, buying *escrow.Buyer, price money.Amount) (escrow.Ticket, error) {
	request, err := in.newRequest(ctx)
	if err != nil {
		return escrow.Ticket{}, err
	}
	ticket, err := buying.Order(request)
	if err != nil {
		return ticket, err
	}
	return ticket, in.checkTerms(ticket.Payment.Accepted, price)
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
