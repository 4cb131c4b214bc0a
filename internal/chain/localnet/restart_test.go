package localnet_test

import (
	"bufio"
	"context"
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"
	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet"
	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/localnet/settings"
)

const childPathVariable = "LOCALNET_TEST_CHILD_PATH"

// TestMain also serves as the process that TestKillLosesNothing kills.
func TestMain(m *testing.M) {
	path := os.Getenv(childPathVariable)
	if path == "" {
		os.Exit(m.Run())
	}
	n := must(localnet.Open(context.Background(), localnet.Config{Path: path, CacheDir: localnettest.CacheDir()}))
	fmt.Println(httptest.NewServer(localnettest.Routes(n)).URL)
	_, _ = io.Copy(io.Discard, os.Stdin) // It ends with its parent.
}

func spawn(t *testing.T, path string) (wallet, func()) {
	child := exec.Command(must(os.Executable()))
	child.Env, child.Stderr = append(os.Environ(), childPathVariable+"="+path), os.Stderr
	must(child.StdinPipe())
	output := must(child.StdoutPipe())
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	kill := func() { _ = child.Process.Kill() }
	t.Cleanup(func() { kill(); _ = child.Wait() })
	url := strings.TrimSpace(must(bufio.NewReader(output).ReadString('\n')))
	return wallet{localnettest.Dial(t, url), t}, func() { kill(); _ = child.Wait() }
}

func TestKillLosesNothing(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "a folder?#%", "chain.db")
	w, kill := spawn(t, path)
	a, b := w.Account(t), w.Account(t)

	// The process dies in the middle of a stream of payments.
	tx := w.prepare(w.build(a, transfer(a, b, 1)))
	firstNumber := tx.SeqNum
	acknowledged := make(chan string)
	go func(w wallet) {
		defer close(acknowledged)
		for ; ; tx.SeqNum++ {
			sent, err := w.Client.SendTransaction(t.Context(), protocol.SendTransactionRequest{Transaction: encode(sign(tx, a))})
			if err != nil || sent.Status != "PENDING" {
				return
			}
			acknowledged <- sent.Hash
		}
	}(w)
	var hashes []string
	for hash := range acknowledged {
		if hashes = append(hashes, hash); len(hashes) == 30 {
			kill()
		}
	}

	w, _ = spawn(t, path)
	for _, hash := range hashes {
		equal(t, "an acknowledged payment", w.find(hash).Status, "SUCCESS")
	}
	applied := int64(w.build(a).SeqNum - firstNumber)
	if unanswered := applied - int64(len(hashes)); len(hashes) < 30 || unanswered < 0 || unanswered > 1 {
		t.Errorf("%d payments were applied and %d acknowledged", applied, len(hashes))
	}
	equal(t, "the payer's USDC", w.USDC(t, a.Address()), 100*unit-applied)
	equal(t, "the payee's USDC", w.USDC(t, b.Address()), 100*unit+applied)
	equal(t, "events, with two gifts", int64(len(w.events(protocol.GetEventsRequest{StartLedger: 1, Filters: byContract(usdcContract)}).Events)), 2+applied)
	w.run(w.Account(t), pay(b, settings.USDC(), 1))
}

func TestLedgersPassWhileClosed(t *testing.T) {
	t.Parallel()
	now := time.Unix(1_800_000_000, 0)
	cfg := localnet.Config{Path: filepath.Join(t.TempDir(), "chain.db"), CacheDir: localnettest.CacheDir(), Now: func() time.Time { return now }}
	for _, c := range []struct {
		pause, pace time.Duration
		want        string
	}{
		{0, 0, `"sequence":1,"closeTime":"1800000000"`},
		{52 * time.Second, 0, `"sequence":11,"closeTime":"1800000050"`},
		{48 * time.Second, 200 * time.Millisecond, `"sequence":21,"closeTime":"1800000100"`},
		{-time.Hour, 0, `"sequence":21,"closeTime":"1800000100"`},
	} {
		now, cfg.LedgerClose = now.Add(c.pause), c.pace
		n := must(localnet.Open(t.Context(), cfg))
		contains(t, "the latest ledger", serve(n.RPC(), http.MethodPost, "/", request("getLatestLedger", "null")).Body.String(), c.want)
		for range 2 {
			equal(t, "closing", n.Close(), nil)
		}
		params := fmt.Sprintf(`{"transaction":%q}`, encode(sign(xdr.Transaction{SourceAccount: xdr.MustMuxedAddress(nobody)})))
		contains(t, "once closed", serve(n.RPC(), http.MethodPost, "/", request("sendTransaction", params)).Body.String(), "has stopped")
		equal(t, "the faucet once closed", serve(n.Friendbot(), http.MethodGet, "/?addr="+keypair.MustRandom().Address(), "").Code, http.StatusServiceUnavailable)
	}
}

func TestOpenRefuses(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	config := func(name string) localnet.Config {
		return localnet.Config{Path: filepath.Join(dir, name), CacheDir: localnettest.CacheDir()}
	}
	execute := func(name, statement string) {
		db := must(sql.Open("sqlite", filepath.Join(dir, name)))
		must(db.Exec(statement))
		equal(t, "closing", db.Close(), nil)
	}
	running := must(localnet.Open(t.Context(), config("running")))
	defer running.Close()
	equal(t, "closing", must(localnet.Open(t.Context(), config("newer"))).Close(), nil)
	execute("newer", "PRAGMA user_version = 2")
	execute("other", "CREATE TABLE orders (id)")
	equal(t, "writing", os.WriteFile(filepath.Join(dir, "text"), []byte(strings.Repeat("no database ", 20)), 0o600), nil)

	for why, cfg := range map[string]localnet.Config{
		"another local network is using it":         config("running"),
		"format 2, and this souk reads only format": config("newer"),
		"some other database":                       config("other"),
		"not a database":                            config("text"),
		"needs the path":                            {},
		"from 10ms to 1m0s, not -1s":                {Path: config("new").Path, LedgerClose: -time.Second},
	} {
		_, err := localnet.Open(t.Context(), cfg)
		contains(t, "the error", fmt.Sprint(err), why)
	}
	if runtime.GOOS != "windows" {
		equal(t, "the file's mode", must(os.Stat(config("running").Path)).Mode().Perm(), 0o600)
	}
}
