// Package localnettest runs a local Stellar network for a test.
package localnettest

import (
	"context"
	"encoding/base64"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stellar/go-stellar-sdk/clients/rpcclient"
	"github.com/stellar/go-stellar-sdk/keypair"
	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/txnbuild"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet"
	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/localnet/settings"
	"souk/internal/platform/ctxsync"
)

const (
	pollInterval       = 5 * time.Millisecond
	maxWait            = time.Minute
	maxIdleConnections = 64
)

// Options changes the network from its defaults.
type Options struct {
	LedgerClose time.Duration // The time between ledgers; 0 makes transactions final at once.
	// Speed is how many times as fast as the real clock the network's runs. A fast one starts a day behind, so that time
	// bounds which a peer takes from the real clock hold.
	Speed int
}

// Net is a network on loopback. Its methods may be called from several goroutines.
type Net struct {
	RPCURL       string
	FriendbotURL string
	Network      *localnet.Network // For serving its handlers elsewhere, such as over TLS.
	Client       *rpcclient.Client // The Stellar SDK's own.

	http  *http.Client
	ahead atomic.Int64
	began time.Time
	speed time.Duration
}

// Start runs a new network until the test ends.
func Start(tb testing.TB, opts ...Options) *Net {
	tb.Helper()
	n := &Net{began: time.Now()}
	cfg := localnet.Config{
		Path:     filepath.Join(tb.TempDir(), "chain.db"),
		CacheDir: CacheDir(),
		Now:      n.Now,
		Logger:   slog.New(slog.NewTextHandler(tb.Output(), nil)),
	}
	for _, o := range opts {
		cfg.LedgerClose, n.speed = o.LedgerClose, time.Duration(o.Speed)
	}
	var err error
	if n.Network, err = localnet.Open(tb.Context(), cfg); err != nil {
		tb.Fatal(err)
	}
	server := httptest.NewServer(Routes(n.Network))
	tb.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
		if err := n.Network.Close(); err != nil {
			tb.Error(err)
		}
	})
	n.connect(tb, server.URL)
	if n.speed > 1 {
		go n.keepClosing(tb.Context(), cfg.LedgerClose/n.speed/8)
	}
	return n
}

// keepClosing asks for due ledgers to be closed, since the network's own timers run by the real clock.
func (n *Net) keepClosing(ctx context.Context, every time.Duration) {
	for ctxsync.Sleep(ctx, every) == nil {
		request := httptest.NewRequestWithContext(ctx, http.MethodPost, "/", strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"getHealth"}`))
		request.Header.Set("Content-Type", "application/json")
		n.Network.RPC().ServeHTTP(httptest.NewRecorder(), request)
	}
}

// Dial uses a network that another process serves at baseURL. It has no Network, and its clock cannot be moved.
func Dial(tb testing.TB, baseURL string) *Net {
	n := &Net{}
	n.connect(tb, baseURL)
	return n
}

func (n *Net) connect(tb testing.TB, baseURL string) {
	n.RPCURL, n.FriendbotURL = baseURL+"/rpc", baseURL+"/friendbot"
	n.http = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: maxIdleConnections}, Timeout: maxWait}
	n.Client = rpcclient.NewClient(n.RPCURL, n.http)
	tb.Cleanup(func() {
		_ = n.Client.Close()
		n.http.CloseIdleConnections()
	})
}

// Routes serves a network's faucet at /friendbot, and its RPC at every other path.
func Routes(network *localnet.Network) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", network.RPC())
	mux.Handle("/friendbot", network.Friendbot())
	return mux
}

// CacheDir is where all test binaries share the compiled host, or "" if the user has no cache folder.
func CacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "souk-test")
}

// Now reads the network's clock.
func (n *Net) Now() time.Time {
	now := time.Now()
	if n.speed > 1 {
		now = n.began.Add(now.Sub(n.began)*n.speed - 24*time.Hour)
	}
	return now.Add(time.Duration(n.ahead.Load()))
}

// Advance moves the network's clock on, so that ledgers pass, and entries expire and are archived.
func (n *Net) Advance(d time.Duration) { n.ahead.Add(int64(d)) }

// Account returns a new account with XLM, a USDC trustline and 100 USDC.
func (n *Net) Account(tb testing.TB) *keypair.Full {
	tb.Helper()
	key := n.AccountWithoutTrustline(tb)
	n.Trust(tb, key)
	n.Fund(tb, key.Address())
	return key
}

// AccountWithoutTrustline returns a new account with 10,000 XLM.
func (n *Net) AccountWithoutTrustline(tb testing.TB) *keypair.Full {
	tb.Helper()
	key := keypair.MustRandom()
	n.Fund(tb, key.Address())
	return key
}

// Fund calls the faucet, which must give.
func (n *Net) Fund(tb testing.TB, address string) {
	tb.Helper()
	request, err := http.NewRequestWithContext(tb.Context(), http.MethodGet, n.FriendbotURL+"?addr="+address, nil)
	if err != nil {
		tb.Fatal(err)
	}
	reply, err := n.http.Do(request)
	if err != nil {
		tb.Fatal(err)
	}
	defer func() { _ = reply.Body.Close() }()
	if body, err := io.ReadAll(reply.Body); err != nil || reply.StatusCode != http.StatusOK {
		tb.Fatalf("fund %s: %s: %s (%v)", address, reply.Status, body, err)
	}
}

// Trust gives an account an empty USDC trustline.
func (n *Net) Trust(tb testing.TB, key *keypair.Full) {
	tb.Helper()
	source, err := n.Client.LoadAccount(tb.Context(), key.Address())
	if err != nil {
		tb.Fatal(err)
	}
	usdc := txnbuild.CreditAsset{Code: "USDC", Issuer: settings.USDCIssuer}
	tx, err := txnbuild.NewTransaction(txnbuild.TransactionParams{
		SourceAccount:        source,
		IncrementSequenceNum: true,
		BaseFee:              txnbuild.MinBaseFee,
		Preconditions:        txnbuild.Preconditions{TimeBounds: txnbuild.NewInfiniteTimeout()},
		Operations:           []txnbuild.Operation{&txnbuild.ChangeTrust{Line: usdc.MustToChangeTrustAsset()}},
	})
	if err != nil {
		tb.Fatal(err)
	}
	if tx, err = tx.Sign(settings.Passphrase, key); err != nil {
		tb.Fatal(err)
	}
	encoded, err := tx.Base64()
	if err != nil {
		tb.Fatal(err)
	}
	sent, err := n.Client.SendTransaction(tb.Context(), protocol.SendTransactionRequest{Transaction: encoded})
	if err != nil || sent.Status != "PENDING" {
		tb.Fatalf("send a trustline: %+v (%v)", sent, err)
	}
	if applied := n.Await(tb, sent.Hash); applied.Status != protocol.TransactionStatusSuccess {
		tb.Fatalf("add a trustline: result %s", applied.ResultXDR)
	}
}

// Await returns a transaction once it has succeeded or failed.
func (n *Net) Await(tb testing.TB, hash string) protocol.GetTransactionResponse {
	tb.Helper()
	for deadline := time.Now().Add(maxWait); ; time.Sleep(pollInterval) {
		reply, err := n.Client.GetTransaction(tb.Context(), protocol.GetTransactionRequest{Hash: hash})
		if err != nil {
			tb.Fatal(err)
		}
		if reply.Status != protocol.TransactionStatusNotFound {
			return reply
		}
		if time.Now().After(deadline) {
			tb.Fatalf("transaction %s was not applied within %s", hash, maxWait)
		}
	}
}

// USDC returns an account's balance in units of 10⁻⁷ USDC; 0 if it has no trustline.
func (n *Net) USDC(tb testing.TB, address string) int64 {
	tb.Helper()
	if line := n.Entry(tb, ledger.TrustlineKey(accountID(tb, address), settings.USDC())).TrustLine; line != nil {
		return int64(line.Balance)
	}
	return 0
}

// XLM returns an account's balance in stroops; 0 if it does not exist.
func (n *Net) XLM(tb testing.TB, address string) int64 {
	tb.Helper()
	if account := n.Entry(tb, ledger.AccountKey(accountID(tb, address))).Account; account != nil {
		return int64(account.Balance)
	}
	return 0
}

// Entry reads a ledger entry, and returns the zero value if there is none.
func (n *Net) Entry(tb testing.TB, key ledger.Key) xdr.LedgerEntryData {
	tb.Helper()
	keys := []string{base64.StdEncoding.EncodeToString([]byte(key))}
	reply, err := n.Client.GetLedgerEntries(tb.Context(), protocol.GetLedgerEntriesRequest{Keys: keys})
	if err != nil {
		tb.Fatal(err)
	}
	var data xdr.LedgerEntryData
	for _, entry := range reply.Entries {
		if err := xdr.SafeUnmarshalBase64(entry.DataXDR, &data); err != nil {
			tb.Fatal(err)
		}
	}
	return data
}

func accountID(tb testing.TB, address string) xdr.AccountId {
	tb.Helper()
	id, err := xdr.AddressToAccountId(address)
	if err != nil {
		tb.Fatalf("%q is not an account's address: %v", address, err)
	}
	return id
}
