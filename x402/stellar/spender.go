package stellar

import (
	"context"
	"fmt"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
	"souk/internal/platform/ctxsync"
	"souk/x402"
)

// maxSpenders is several ledgers full of one payer's transfers.
const maxSpenders = 4096

// spender is what one transaction did with one payer's authorizations. The zero value did nothing.
type spender struct {
	hash string
	fee  int64
	// unreadable is set for a success whose envelope does not decode, which may have spent any nonce.
	unreadable bool
	nonces     []int64
	// bare is the transaction's transfer, if it did nothing else.
	bare *transfer
}

func (c *Chain) readSpender(ctx context.Context, hash string, payer xdr.ScAddress) (spender, error) {
	result, err := c.client.Transaction(ctx, hash)
	if err != nil {
		return spender{}, fmt.Errorf("stellar: transaction %s: %w", hash, err)
	}
	if !result.Success {
		return spender{}, nil
	}
	envelope, err := result.Envelope()
	if err != nil {
		return spender{unreadable: true}, nil
	}
	read := spender{hash: hash, fee: result.Fee, nonces: noncesOf(envelope, payer)}
	if done, err := readSignedTransfer(envelope); err == nil {
		read.bare = &done.transfer
	}
	return read, nil
}

func noncesOf(envelope xdr.TransactionEnvelope, payer xdr.ScAddress) (nonces []int64) {
	for _, operation := range envelope.Operations() {
		invoke, _ := operation.Body.GetInvokeHostFunctionOp()
		for _, entry := range invoke.Auth {
			if credentials, ok := stellarrpc.AddressCredentials(entry); ok && credentials.Address.Equals(payer) {
				nonces = append(nonces, int64(credentials.Nonce))
			}
		}
	}
	return nonces
}

// effectOn says what the transaction did with a payment's nonce: Open if nothing.
func (s spender) effectOn(payment signedTransfer) x402.Observation {
	seen := x402.Observation{State: x402.Voided, Transaction: s.hash, Fee: s.fee}
	switch {
	case s.unreadable:
		return x402.Observation{State: x402.Unclear}
	case !slices.Contains(s.nonces, payment.nonce):
		return x402.Observation{State: x402.Open}
	case s.bare == nil || !s.bare.asset.Equals(payment.asset):
		// A transaction may carry authorizations that it does not use. Only a bare transfer is sure to have used this one.
		seen.State = x402.Unclear
	case s.bare.to.Equals(payment.to) && s.bare.amount == payment.amount:
		seen.State = x402.Settled
	}
	return seen
}

// spenderCache shares decoded transactions between searches. After a crash, each of a payer's many open payments is
// searched for among the same hundreds of transfers.
type spenderCache struct {
	reading ctxsync.KeyedMutex
	known   *lru.Cache[string, spender]
}

func newSpenderCache() *spenderCache {
	known, _ := lru.New[string, spender](maxSpenders) // It fails only for a size below 1.
	return &spenderCache{known: known}
}

// cachedSpender is readSpender that asks once for each transaction, however many searches want it.
func (c *Chain) cachedSpender(ctx context.Context, hash string, payer xdr.ScAddress) (spender, error) {
	key := hash + text(payer)
	unlock, err := c.spenders.reading.Lock(ctx, key)
	if err != nil {
		return spender{}, err
	}
	defer unlock()
	if known, ok := c.spenders.known.Get(key); ok {
		return known, nil
	}
	read, err := c.readSpender(ctx, hash, payer)
	if len(read.nonces) > 0 { // An empty result is not cached, since it may be the RPC server's fault.
		c.spenders.known.Add(key, read)
	}
	return read, err
}
