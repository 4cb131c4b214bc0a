package backend

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	"souk/internal/chain/funding"
	"souk/internal/chain/localnet"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/safehttp"
)

// adminXLM covers the rent of the registry's code on a network with no faucet.
const adminXLM = 40 * money.Unit

const chainWait = 30 * time.Second

// joinChain starts the embedded network or reaches the one named, and checks that it is the expected one.
func (n *Node) joinChain(ctx context.Context) error {
	client := safehttp.Trusted(n.Settings.Offline)
	if n.Settings.Embedded() {
		network, err := localnet.Open(ctx, localnet.Config{
			Path: n.Dir.File("localnet.db"), CacheDir: n.cacheDir(), LedgerClose: n.Settings.LedgerClose, Logger: n.Log,
		})
		if err != nil {
			return fmt.Errorf("start the local network: %w", err)
		}
		n.closers = append(n.closers, network.Close)
		n.front.chain.Store(network)
		client = &http.Client{Transport: inProcess{network}}
	}
	n.parts.Chain = stellarrpc.NewClient(stellarrpc.Config{
		URL: n.rpcURL(), Network: n.Settings.Stellar(), HTTP: client, MaxInclusionFee: n.Settings.MaxInclusionFee, Fees: n.fees,
	})
	faucetURL, err := n.awaitChain(ctx)
	if err != nil {
		return fmt.Errorf("join the %s network (see --rpc-url): %w", n.Settings.Network, err)
	}
	if err := n.checkBeforeTying(ctx); err != nil {
		return err
	}
	n.funder = funding.Funder{Chain: n.parts.Chain, HTTP: client, FaucetURL: faucetURL}
	if n.Role != config.Localnet {
		if n.funder.Treasury, err = n.Dir.EnsureKey(datadir.ManagerKey); err != nil {
			return err
		}
	}
	return n.saveTie(func(tie *datadir.Tie) { tie.Network, tie.RPCURL = n.Settings.Network, n.Settings.RPCURL })
}

// awaitChain gives the faucet's URL. A server waits for a chain that is being started beside it.
func (n *Node) awaitChain(ctx context.Context) (faucetURL string, err error) {
	for pacer, told := ctxsync.StartPacer(), false; ; told = true {
		faucetURL, err = n.parts.Chain.CheckNetwork(ctx)
		if !errors.Is(err, stellarrpc.ErrUnreachable) || !n.Role.Lasts() || pacer.Elapsed() > chainWait {
			return faucetURL, err
		}
		if !told {
			n.Notify("Waiting up to %s for the RPC server, which does not answer (see --rpc-url).", chainWait)
		}
		if err := pacer.Pause(ctx); err != nil {
			return "", err
		}
	}
}

// checkBeforeTying keeps a mistyped flag from changing which chain a folder belongs to.
func (n *Node) checkBeforeTying(ctx context.Context) error {
	if n.Settings.ContractID != "" && (n.Settings.RPCURL != n.tie.RPCURL || n.Settings.ContractID != n.tie.ContractID) {
		contract, err := registry.At(n.parts.Chain, n.Settings.ContractID)
		if err == nil {
			_, err = contract.Admin(ctx)
		}
		if err != nil {
			return fmt.Errorf("find the registry %.70s (see CONTRACT_ID and --rpc-url): %w", n.Settings.ContractID, err)
		}
	}
	if n.Settings.Embedded() || n.Settings.RPCURL == n.tie.RPCURL {
		return nil
	}
	// The local network has testnet's passphrase, and a node on it is far more trusting.
	if version, err := n.parts.Chain.Version(ctx); err == nil && n.Settings.Network == config.Local && version != localnet.Version {
		return errors.New("the RPC server is not a souk local network; if it is testnet, say so with --network testnet")
	}
	if n.tie.Network == "" {
		n.Notify("The data folder %s now belongs to this %s network. Use another --data folder for any other.", n.Dir.Path, n.Settings.Network)
	}
	return nil
}

// cacheDir keeps the compiled Soroban host for all of a user's data folders.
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
		return n.front.url + "/rpc"
	}
	return n.Settings.RPCURL
}

func (n *Node) saveTie(change func(*datadir.Tie)) error {
	before := n.tie
	change(&n.tie)
	if n.tie == before {
		return nil
	}
	return n.Dir.SaveTie(n.tie)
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

// findRegistry names the registry, deploying one if none is given.
func (n *Node) findRegistry(ctx context.Context) (err error) {
	if n.Settings.ContractID != "" {
		if n.parts.Contract, err = registry.At(n.parts.Chain, n.Settings.ContractID); err != nil {
			return fmt.Errorf("CONTRACT_ID: %w", err)
		}
		return nil
	}
	asked := n.Role == config.Deploy || n.Settings.Embedded() || n.Role.Spends() && n.Settings.Network != config.Pubnet
	if !asked {
		return errors.New("this data folder has no registry: set CONTRACT_ID, or make one with: " + n.Dir.Command("deploy"))
	}
	if !n.Settings.Embedded() {
		n.Notify("Deploying a registry on the %s network.", n.Settings.Network)
	}
	if n.parts.Contract, err = n.deploy(ctx); err != nil {
		return err
	}
	n.Settings.ContractID = n.parts.Contract.ID()
	return nil
}

func (n *Node) deploy(ctx context.Context) (*registry.Contract, error) {
	admin, err := n.ownOrNewKey(datadir.AdminKey)
	if err == nil {
		admin, err = n.Dir.AdoptKey(datadir.AdminKey, admin)
	}
	if err != nil {
		return nil, err
	}
	if _, err := n.funder.Open(ctx, admin.Address(), adminXLM); err != nil {
		return nil, err
	}
	contract, err := registry.Deploy(ctx, n.parts.Chain, admin)
	if err != nil {
		return nil, err
	}
	_, err = contract.SetRecorder(ctx, admin, n.funder.Treasury.Address(), true)
	return contract, err
}
