package stellar

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/custody"
	"souk/internal/chain/stellarrpc"
	"souk/x402"
	"souk/x402/internal/lock"
)

// refusal is a payment's fault, as opposed to ours.
type refusal struct {
	reason, message string
}

func (r *refusal) Error() string {
	return r.reason
}

func refuse(reason string) error {
	if reason == "" {
		return nil
	}
	return &refusal{reason: reason}
}

// checked is a payment that has passed every check that needs no chain.
type checked struct {
	signedTransfer
	invoke *xdr.InvokeHostFunctionOp
	life   uint32
	// job is set if the transfer is that of a lock in escrow.
	job custody.Hash
}

// Verify implements [x402.Facilitator].
func (f *Facilitator) Verify(ctx context.Context, payment x402.Payment, offer x402.Offer) (x402.Verification, error) {
	candidate, err := f.check(payment, offer)
	if err == nil {
		_, err = f.simulate(ctx, candidate)
	}
	verification := x402.Verification{Valid: err == nil, Payer: candidate.payer()}
	if refused, ok := errors.AsType[*refusal](err); ok {
		verification.Reason, verification.Message = refused.reason, refused.message
		return verification, nil
	}
	return verification, err
}

func (c checked) payer() string {
	if c.invoke == nil {
		return ""
	}
	return text(c.from)
}

func (f *Facilitator) check(payment x402.Payment, offer x402.Offer) (checked, error) {
	if err := refuse(f.checkTerms(payment, offer)); err != nil {
		return checked{}, err
	}
	if offer.Scheme == lock.Scheme {
		return f.checkLock(payment, offer)
	}
	envelope, err := readEnvelope(payment)
	if err != nil || envelope.Type != xdr.EnvelopeTypeEnvelopeTypeTx {
		return checked{}, refuse(reasonMalformed)
	}
	invoke, ok := soleInvocation(envelope)
	if !ok {
		return checked{}, refuse(reasonWrongOperation)
	}
	if f.isOwnAccount(new(envelope.SourceAccount())) || f.isOwnAccount(envelope.Operations()[0].SourceAccount) {
		return checked{}, refuse(reasonUnsafeSource)
	}
	moved, reason := f.checkCall(invoke.HostFunction.InvokeContract, offer)
	if reason != "" {
		return checked{}, refuse(reason)
	}
	if err := refuse(f.checkAuth(invoke.Auth)); err != nil {
		return checked{}, err
	}
	credentials, reason := payerCredentials(invoke.Auth, moved.from)
	if reason != "" {
		return checked{}, refuse(reason)
	}
	if credentials.Signature.Type == xdr.ScValTypeScvVoid {
		return checked{}, refuse(reasonMissingSignature)
	}
	return checked{
		signedTransfer: signedTransfer{moved, int64(credentials.Nonce), uint32(credentials.SignatureExpirationLedger)},
		invoke:         invoke, life: lifeOf(offer),
	}, nil
}

func (f *Facilitator) checkTerms(payment x402.Payment, offer x402.Offer) (reason string) {
	_, amountErr := offer.Units()
	switch {
	case payment.Version != x402.Version:
		return x402.ReasonInvalidVersion
	case payment.Accepted.Scheme != offer.Scheme, offer.Scheme != scheme && (offer.Scheme != lock.Scheme || f.escrow == nil):
		return x402.ReasonUnsupportedScheme
	case payment.Accepted.Network != offer.Network:
		return reasonNetworkMismatch
	case offer.Network != f.chain.network.ID:
		return x402.ReasonInvalidNetwork
	case amountErr != nil || offer.MaxTimeoutSeconds <= 0:
		return x402.ReasonInvalidRequirements
	case f.cfg.AllowPayee != nil && !f.cfg.AllowPayee(offer.PayTo):
		return x402.ReasonInvalidRequirements
	}
	return ""
}

func (f *Facilitator) checkCall(call *xdr.InvokeContractArgs, offer x402.Offer) (transfer, string) {
	// Only USDC: any other contract could spend our fees on code of its own.
	if text(call.ContractAddress) != offer.Asset || offer.Asset != f.chain.network.USDC {
		return transfer{}, reasonWrongAsset
	}
	moved, reason := readTransfer(call)
	amount, _ := offer.Units()
	switch {
	case reason != "":
		return transfer{}, reason
	case f.isOwn(text(moved.from)):
		return transfer{}, reasonFacilitatorIsPayer
	case text(moved.to) != offer.PayTo:
		return transfer{}, reasonWrongRecipient
	case moved.amount != amount:
		return transfer{}, reasonWrongAmount
	}
	return moved, ""
}

func (f *Facilitator) checkAuth(auth []xdr.SorobanAuthorizationEntry) (reason string) {
	for _, entry := range auth {
		credentials, ok := stellarrpc.AddressCredentials(entry)
		switch {
		case !ok:
			return reasonUnsupportedCredentials
		case f.isOwn(text(credentials.Address)):
			return reasonFacilitatorInAuth
		case len(entry.RootInvocation.SubInvocations) > 0:
			return reasonSubInvocations
		}
	}
	return ""
}

func (f *Facilitator) isOwn(address string) bool {
	return slices.Contains(f.channels.pool.Addresses(), address)
}

func (f *Facilitator) isOwnAccount(account *xdr.MuxedAccount) bool {
	return account != nil && f.isOwn(account.ToAccountId().Address())
}

// simulate makes the checks that need the chain. What it returns has our own footprint and fee, never the payer's.
func (f *Facilitator) simulate(ctx context.Context, payment checked) (stellarrpc.Draft, error) {
	simulation, err := f.chain.client.Simulate(ctx, stellarrpc.Nobody, payment.invoke.HostFunction, payment.invoke.Auth...)
	if _, failed := errors.AsType[*stellarrpc.SimulationError](err); failed {
		if code, _ := stellarrpc.ContractCode(err); code == balanceErrorCode {
			return stellarrpc.Draft{}, &refusal{x402.ReasonInsufficientFunds, err.Error()}
		}
		return stellarrpc.Draft{}, &refusal{reasonSimulationFailed, err.Error()}
	} else if err != nil {
		return stellarrpc.Draft{}, err
	}
	needed, most, isLock := simulation.Draft.ResourceFee(), f.cfg.MaxFee, payment.job != custody.Hash{}
	if isLock {
		most = f.maxLockFee(simulation.Draft)
	}
	switch {
	case simulation.Restore != nil:
		return stellarrpc.Draft{}, &refusal{reasonSimulationFailed, "the transfer needs archived entries to be restored first"}
	case needed > most: // The fee in the payer's envelope is never submitted, and so is not judged.
		return stellarrpc.Draft{}, &refusal{reasonFeeAboveMaximum,
			fmt.Sprintf("the fee is %d stroops, and the facilitator pays at most %d", needed, most)}
	case payment.expiry > simulation.Ledger+payment.life+f.cfg.LedgerTolerance:
		return stellarrpc.Draft{}, refuse(reasonExpiryTooFar)
	case payment.expiry <= simulation.Ledger: // It would be submitted to the next ledger, and fail at our cost.
		return stellarrpc.Draft{}, refuse(x402.ReasonExpiresTooSoon)
	case isLock: // Only the two trusted contracts run.
		return simulation.Draft, nil
	}
	return simulation.Draft, refuse(checkEvents(simulation.Events, payment.transfer))
}

// checkEvents demands that the simulation shows this transfer and nothing else.
func checkEvents(events []xdr.ContractEvent, want transfer) (reason string) {
	for _, event := range events {
		switch body := event.Body.V0; {
		case body == nil || len(body.Topics) < 3 || !body.Topics[0].Equals(stellarrpc.SymbolValue(transferFunction)):
			return reasonEventNotTransfer
		case event.ContractId == nil:
			return reasonEventNoContract
		case *event.ContractId != *want.asset.ContractId:
			return reasonEventWrongAsset
		}
	}
	if len(events) == 0 {
		return reasonNoTransferEvent
	}
	body := events[0].Body.V0
	amount, _ := stellarrpc.TransferredAmount(body.Data)
	switch {
	case len(events) > 1:
		return reasonMultipleTransfers
	case !body.Topics[1].Equals(stellarrpc.AddressValue(want.from)):
		return reasonEventWrongFrom
	case !body.Topics[2].Equals(stellarrpc.AddressValue(unmuxed(want.to))):
		return reasonEventWrongTo
	case amount != want.amount:
		return reasonEventWrongAmount
	}
	return ""
}
