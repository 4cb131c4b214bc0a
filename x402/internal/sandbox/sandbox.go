// Package sandbox gives the examples a local Stellar network and three accounts. It panics on any error.
package sandbox

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet"
	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/stellarrpc"
)

// Sandbox is a running network.
type Sandbox struct {
	RPCURL string
	// Buyer has 100 USDC, Seller an empty trustline, and Sponsor only XLM.
	Buyer, Seller, Sponsor *keypair.Full

	dir     string
	network *localnet.Network
	server  *httptest.Server
	client  *stellarrpc.Client
}

// Start runs a network until it is closed.
func Start() *Sandbox {
	s := &Sandbox{Buyer: keypair.MustRandom(), Seller: keypair.MustRandom(), Sponsor: keypair.MustRandom()}
	s.dir = must(os.MkdirTemp("", "x402-example"))
	s.network = must(localnet.Open(context.Background(), localnet.Config{
		Path: filepath.Join(s.dir, "chain.db"), CacheDir: localnettest.CacheDir(),
	}))
	s.server = httptest.NewServer(localnettest.Routes(s.network))
	s.RPCURL = s.server.URL
	s.client = stellarrpc.NewClient(stellarrpc.Config{URL: s.RPCURL, Network: stellarrpc.Testnet})

	s.fund(s.Sponsor)
	for _, key := range []*keypair.Full{s.Buyer, s.Seller} {
		s.fund(key)
		trust := stellarrpc.Draft{Operations: []xdr.Operation{stellarrpc.Trust(stellarrpc.Testnet.USDCAsset())}}
		must(s.client.Submit(context.Background(), key, trust))
	}
	s.fund(s.Buyer)
	return s
}

func (s *Sandbox) fund(key *keypair.Full) {
	reply := httptest.NewRecorder()
	s.network.Friendbot().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/friendbot?addr="+key.Address(), nil))
	if reply.Code != http.StatusOK {
		panic(reply.Body.String())
	}
}

// USDC is an account's balance on the chain.
func (s *Sandbox) USDC(key *keypair.Full) string {
	return must(s.client.Account(context.Background(), key.Address())).USDC.String()
}

// Close stops the network and deletes it.
func (s *Sandbox) Close() {
	s.server.Close()
	_ = s.network.Close()
	_ = os.RemoveAll(s.dir)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
