// Package stellarrpc talks to a Stellar network through its RPC: it reads state, simulates, signs, and follows each
// transaction until the chain has decided it.
package stellarrpc

import (
	"fmt"
	"regexp"
	"time"

	"github.com/stellar/go-stellar-sdk/network"
	"github.com/stellar/go-stellar-sdk/xdr"
)

// The nominal time between ledgers, and the range within which the public networks' pace is taken to move.
const (
	LedgerTime        = 5 * time.Second
	FastestLedgerTime = 4 * time.Second
	SlowestLedgerTime = 7 * time.Second
)

// LongestSignedLife is the most that a payment is signed for, whatever its offer asks.
const LongestSignedLife = 10 * time.Minute

// Network names a Stellar network and its USDC.
type Network struct {
	// ID is the CAIP-2 name that x402 uses.
	ID         string
	Passphrase string
	USDCIssuer string
	// USDC is the address of the asset's contract.
	USDC string
}

// The networks that x402 knows. The local network uses Testnet's id and passphrase.
var (
	Testnet = Network{
		ID:         "stellar:testnet",
		Passphrase: network.TestNetworkPassphrase,
		USDCIssuer: "GBBD47IF6LWK7P7MDEVSCWR7DPUWV3NY3DTQEVFL4NAT4AQH3ZLLFLA5",
		USDC:       "CBIELTK6YBZJU5UP2WWQEUCYKLPU6AUNZ2BQ4WWFEIE3USCIHMXQDAMA",
	}
	Pubnet = Network{
		ID:         "stellar:pubnet",
		Passphrase: network.PublicNetworkPassphrase,
		USDCIssuer: "GA5ZSEJYB37JRC5AVCIA5MOP4RHTM335X2KGX3IHOJAPP5RE34K4KZVN",
		USDC:       "CCW67TSZV3SSS2HXMBQ5JFGCKJNXKZM7UQUWUZPUTHXSTZLEO7SJMI75",
	}
)

// NetworkByID finds a network by its CAIP-2 name.
func NetworkByID(id string) (Network, error) {
	switch id {
	case Testnet.ID:
		return Testnet, nil
	case Pubnet.ID:
		return Pubnet, nil
	}
	return Network{}, fmt.Errorf("unknown network %.40q: want %s or %s", id, Testnet.ID, Pubnet.ID)
}

// USDCAsset is USDC as classic operations name it.
func (n Network) USDCAsset() xdr.Asset {
	return xdr.MustNewCreditAsset("USDC", n.USDCIssuer)
}

// Ledgers is how many ledgers cover a duration at a pace.
func Ledgers(d, pace time.Duration) uint32 {
	return uint32((d + pace - 1) / pace)
}

var hashForm = regexp.MustCompile(`^[0-9a-f]{64}$`)

// IsHash says whether text names a transaction, in lower case as RPC servers and our books do.
func IsHash(text string) bool {
	return hashForm.MatchString(text)
}
