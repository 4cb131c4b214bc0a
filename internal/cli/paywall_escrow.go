package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/registry"
	"souk/internal/model/capability"
	"souk/internal/payment/seller"
)

// prepareEscrow also serves a paywall that no longer offers escrow and has such jobs open, since those must end.
func (a *app) prepareEscrow(ctx context.Context, s *paywallSetup, chain registryAccess, spec paywallSpec) error {
	if open, err := seller.HasOpenEscrows(s.db.Read(ctx)); err != nil || !open && !spec.escrow {
		return err
	}
	contracts, err := chain.registry.PaymentContracts(ctx)
	if errors.Is(err, registry.ErrNoPaymentContracts) {
		return fmt.Errorf("--escrow: %w; its admin adds them with: souk deploy --upgrade", err)
	} else if err != nil {
		return err
	}
	admin, err := chain.registry.Admin(ctx)
	if err != nil {
		return err
	}
	s.escrow = &seller.EscrowConfig{Contract: contracts.Escrow, Arbiter: cmp.Or(spec.arbiter, admin), Fees: a.paywallFees(s), RPC: s.rpc}
	if s.escrow.Signer, err = escrowSigner(ctx, chain, spec, s.escrow.Arbiter); err != nil || !spec.escrow {
		return err
	}
	switch arbiter, err := chain.Chain.Account(ctx, s.escrow.Arbiter); {
	case err != nil:
		return err
	case !arbiter.Exists:
		return usageError("--arbiter: the network has no account %s, so no one could decide a dispute", s.escrow.Arbiter)
	case s.escrow.Arbiter == admin:
		a.notify("The arbiter is the registry's admin. When its own node hires you, it is on the buyer's side too; --arbiter names another.")
	default:
		a.notify("Only buyers who trust the arbiter will hire you. They run: souk trust %s", s.escrow.Arbiter)
	}
	return nil
}

// escrowSigner gives the key of the listings' owner, the only seller that buyers take.
func escrowSigner(ctx context.Context, chain registryAccess, spec paywallSpec, arbiter string) (*keypair.Full, error) {
	var row registry.Agent
	for _, id := range spec.agents {
		var err error
		switch row, err = chain.row(ctx, id); {
		case err != nil:
			return nil, fmt.Errorf("--escrow needs the listing first, since its key signs the deliveries: %w", err)
		case spec.escrow && capability.IsStandard(row.Capability):
			return nil, usageError("buyers do not use escrow for %s, or for any other standard capability", row.Capability)
		case arbiter == row.Owner || arbiter == row.Payee:
			return nil, usageError("the arbiter may not be the seller or its payee; name another with --arbiter")
		}
	}
	return chain.ownerKey(row)
}
