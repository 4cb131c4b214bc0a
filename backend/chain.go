package backend

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"souk/internal/chain/funding"
	"souk/internal/chain/localnet"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/safehttp"
)

// serverChainWait lets a server wait for a chain that is being started beside it. A command does not wait.
const serverChainWait = 30 * time.Second

// chain is the Stellar network, and the manager's wallet on it.
type chain struct {
	*Node
	rpc    *stellarrpc.Client
	funder funding.Funder
}

// connection is a Stellar network that has answered.
type connection struct {
	rpc       *stellarrpc.Client
	http      *http.Client
	faucetURL string
}

func joinChain(ctx context.Context, n *Node, wait time.Duration) (*chain, error) {
	conn, err := connect(ctx, n, wait)
	if err != nil {
		return nil, err
	}
	key, err := n.Dir.EnsureKey(datadir.ManagerKey)
	if err != nil {
		return nil, err
	}
	return &chain{Node: n, rpc: conn.rpc, funder: funding.Funder{Chain: conn.rpc, HTTP: conn.http, FaucetURL: conn.faucetURL, Treasury: key}}, nil
}

// wallet is the manager's address.
func (c *chain) wallet() string {
	return c.funder.Treasury.Address()
}

// connect starts the embedded network or reaches the one named, checks that it is the expected one, and records it in
// the data folder.
func connect(ctx context.Context, n *Node, wait time.Duration) (connection, error) {
	client := safehttp.Trusted(n.Settings.Offline)
	if n.Settings.Embedded() {
		network, err := localnet.Open(ctx, localnet.Config{
			Path: n.Dir.File("localnet.db"), CacheDir: n.cacheDir(), LedgerClose: n.Settings.LedgerClose, Logger: n.Log,
		})
		if err != nil {
			return connection{}, fmt.Errorf("start the local network: %w", err)
		}
		n.closers = append(n.closers, network.Close)
		n.listener.chain.Store(network)
		client = &http.Client{Transport: inProcess{network}}
	}
	rpc := stellarrpc.NewClient(stellarrpc.Config{
		URL: n.rpcURL(), Fallbacks: n.Settings.FallbackRPCURLs, Network: n.Settings.Stellar(), HTTP: client,
		MaxInclusionFee: n.Settings.MaxInclusionFee, Fees: n.fees,
	})
	faucetURL, err := n.awaitChain(ctx, rpc, wait)
	if err != nil {
		return connection{}, fmt.Errorf("join the %s network (see --rpc-url): %w", n.Settings.Network, err)
	}
	if err := n.checkNewChain(ctx, rpc); err != nil {
		return connection{}, err
	}
	err = n.saveMetadata(func(meta *datadir.Metadata) {
		meta.Network, meta.RPCURL, meta.FallbackRPCURLs = n.Settings.Network, n.Settings.RPCURL, n.Settings.FallbackRPCURLs
	})
	return connection{rpc: rpc, http: client, faucetURL: faucetURL}, err
}

// awaitChain retries until the RPC server answers, and gives the faucet's URL.
func (n *Node) awaitChain(ctx context.Context, rpc *stellarrpc.Client, wait time.Duration) (faucetURL string, err error) {
	tell := sync.OnceFunc(func() { n.Notify("Waiting up to %s for the RPC server, which does not answer (see --rpc-url).", wait) })
	return backoff.Retry(ctx, func() (string, error) {
		faucetURL, err := rpc.CheckNetwork(ctx)
		if wait == 0 || !errors.Is(err, stellarrpc.ErrUnreachable) {
			return faucetURL, backoff.Permanent(err)
		}
		tell()
		return "", err
	}, backoff.WithBackOff(ctxsync.Polling()), backoff.WithMaxElapsedTime(wait))
}

// checkNewChain keeps a mistyped flag from changing which chain a folder belongs to.
func (n *Node) checkNewChain(ctx context.Context, rpc *stellarrpc.Client) error {
	if n.Settings.ContractID != "" && (n.Settings.RPCURL != n.meta.RPCURL || n.Settings.ContractID != n.meta.ContractID) {
		contract, err := registry.At(rpc, n.Settings.ContractID)
		if err == nil {
			_, err = contract.Admin(ctx)
		}
		if err != nil {
			return fmt.Errorf("find the registry %.70s (see CONTRACT_ID and --rpc-url): %w", n.Settings.ContractID, err)
		}
	}
	if n.Settings.Embedded() || n.Settings.RPCURL == n.meta.RPCURL {
		return nil
	}
	// The local network has testnet's passphrase, and a node on it is far more trusting.
	if version, err := rpc.Version(ctx); err == nil && n.Settings.Network == config.Local && version != localnet.Version {
		return errors.New("the RPC server is not a souk local network; if it is testnet, say so with --network testnet")
	}
	if n.meta.Network == "" && n.Role != config.Facilitator { // A facilitator's folder is one that souk chose.
		n.Notify("The data folder %s now belongs to this %s network. Use another --data folder for any other.", n.Dir.Path, n.Settings.Network)
	}
	return nil
}

// cacheDir keeps the compiled Soroban host and PDF engine for all of a user's data folders.
func (n *Node) cacheDir() string {
	if base, err := os.UserCacheDir(); err == nil {
		if dir := filepath.Join(base, "souk", "host"); os.MkdirAll(dir, 0o700) == nil {
			return dir
		}
	}
	return n.Dir.File(datadir.CacheFolder)
}

func (n *Node) rpcURL() string {
	if n.Settings.Embedded() {
		return n.listener.url + "/rpc"
	}
	return n.Settings.RPCURL
}

// inProcess carries requests to the embedded network with no socket, so that results can still be recorded after the
// node's port has closed.
type inProcess struct {
	network *localnet.Network
}

func (t inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	handler := t.network.RPC()
	if request.URL.Path == "/friendbot" {
		handler = t.network.Friendbot()
	}
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, request)
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	return reply.Result(), nil
}
