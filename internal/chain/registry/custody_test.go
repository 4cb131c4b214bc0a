package registry_test

import (
	"crypto/ed25519"
	"crypto/sha512"
	"slices"
	"testing"
	"time"

	"filippo.io/edwards25519"
	"github.com/stellar/go-stellar-sdk/strkey"

	"souk/internal/chain/custody"
	"souk/internal/chain/registry/registrytest"
	"souk/internal/chain/stellarrpc"
	"souk/internal/testkit/expect"
)

func TestTheRecordedEscrowPaysEachShareApart(t *testing.T) {
	t.Parallel()
	m, ctx := registrytest.Start(t), t.Context()
	escrow := expect.Must(custody.EscrowAt(m.Chain, m.Payments(t).Escrow, stellarrpc.NewChannelPool(m.Chain, nil, m.Admin)))
	buyer, seller := m.Net.Account(t), m.Owner // The seller has no trustline.
	funds := m.Net.USDC(t, buyer.Address())
	terms := custody.JobTerms{
		Buyer: buyer.Address(), Seller: seller.Address(), Payee: seller.Address(), Arbiter: m.Admin.Address(),
		Amount: 1001, Work: time.Hour, Review: time.Hour, Ruling: time.Hour,
	}
	id := expect.Must(terms.ID())
	expect.Must(escrow.Lock(ctx, buyer, terms))
	wantError(t, errOf(escrow.Lock(ctx, buyer, terms)), custody.ErrExists)
	if _, err := escrow.Deliver(ctx, buyer, id, custody.Hash{1}); err == nil {
		t.Error("the buyer delivered")
	}
	expect.Must(escrow.Deliver(ctx, seller, id, custody.Hash{1}))
	expect.Must(escrow.Dispute(ctx, buyer, id))
	wantError(t, errOf(escrow.Settle(ctx, id)), custody.ErrNothingDue)

	m.Net.Advance(time.Hour + time.Minute)
	wantError(t, errOf(escrow.Rule(ctx, m.Admin, id, 0)), custody.ErrTooLate)
	if job := expect.Must(escrow.Get(ctx, id)); job.Terms != terms || !job.Due(expect.Must(escrow.Now(ctx))) {
		t.Errorf("the job is %+v, or not due", job)
	}
	if split := expect.Must(escrow.Settle(ctx, id)); split.ToBuyer != 501 || split.After.OwedPayee != 500 {
		t.Errorf("the split was %+v", split)
	}
	m.Net.Trust(t, seller)
	expect.Must(escrow.Settle(ctx, id))
	if paid, got := funds-m.Net.USDC(t, buyer.Address()), m.Net.USDC(t, seller.Address()); paid != 500 || got != 500 {
		t.Errorf("the buyer paid %d and the seller got %d", paid, got)
	}

	var states []custody.JobState
	_, _, err := escrow.Changes(ctx, 0, &id, func(change custody.Change[custody.Job]) error {
		states = append(states, change.After.State)
		t.Logf("%s: %d stroops", change.After.State, expect.Must(m.Chain.Transaction(ctx, change.Tx)).Fee)
		return nil
	})
	if want := []custody.JobState{custody.Locked, custody.Delivered, custody.Disputed, custody.Split, custody.Split}; err != nil || !slices.Equal(states, want) {
		t.Errorf("the events show %v (%v)", states, err)
	}
}

func TestTheRecordedChannelContractTakesJustTheVouchersThatVerify(t *testing.T) {
	t.Parallel()
	m, ctx := registrytest.Start(t), t.Context()
	channels := expect.Must(custody.ChannelsAt(m.Chain, m.Payments(t).Channel, stellarrpc.NewChannelPool(m.Chain, nil, m.Admin)))
	buyer, payee := m.Net.Account(t), m.Net.Account(t)
	funds := m.Net.USDC(t, buyer.Address())
	key := custody.Hash(strkey.MustDecode(strkey.VersionByteAccountID, buyer.Address()))
	terms := custody.ChannelTerms{Buyer: buyer.Address(), Payee: payee.Address(), Key: key, Delay: custody.MinDelay}
	id := expect.Must(terms.ID())
	for _, total := range []int64{500, 500, 1000} {
		expect.Must(channels.Deposit(ctx, buyer, terms, total))
	}

	weak := expect.Must(channels.Sign(weakSigner{buyer.Address(), strkey.MustDecode(strkey.VersionByteSeed, buyer.Seed())}, id, 300))
	if _, err := channels.Cash(ctx, weak); err == nil || channels.Verify(key, weak) {
		t.Errorf("a signature of small order was verified, or cashed: %v", err)
	}
	voucher := expect.Must(channels.Sign(buyer, id, 300))
	if cashed := expect.Must(channels.Cash(ctx, voucher, voucher)); !channels.Verify(key, voucher) || len(cashed) != 1 || cashed[0].ToPayee != 300 {
		t.Errorf("cashed %+v", cashed)
	}
	expect.Must(channels.StartClose(ctx, buyer, id))
	m.Net.Advance(custody.MinDelay + time.Minute)
	if closed := expect.Must(channels.Settle(ctx, id)); closed.After.Terms != terms || m.Net.USDC(t, buyer.Address()) != funds-300 {
		t.Errorf("closed as %+v", closed)
	}
	_, _, _ = channels.Changes(ctx, 0, nil, func(change custody.Change[custody.Channel]) error {
		t.Logf("%s with %d cashed: %d stroops", change.After.State, change.After.Cashed, expect.Must(m.Chain.Transaction(ctx, change.Tx)).Fee)
		return nil
	})
}

// weakSigner signs with the nonce 0, which makes a signature that Go's ed25519 accepts, and whose R has small order.
type weakSigner struct {
	address string
	seed    []byte
}

func (s weakSigner) Address() string { return s.address }

func (s weakSigner) Sign(message []byte) ([]byte, error) {
	public, r := strkey.MustDecode(strkey.VersionByteAccountID, s.address), edwards25519.NewIdentityPoint().Bytes()
	secret, challenge := sha512.Sum512(s.seed), sha512.Sum512(slices.Concat(r, public, message))
	a := expect.Must(edwards25519.NewScalar().SetBytesWithClamping(secret[:32]))
	signature := slices.Concat(r, a.Multiply(a, expect.Must(edwards25519.NewScalar().SetUniformBytes(challenge[:]))).Bytes())
	if !ed25519.Verify(public, message, signature) {
		panic("Go refuses the signature")
	}
	return signature, nil
}
