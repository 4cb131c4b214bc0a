package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/funding"
	"souk/internal/chain/stellarrpc"
	"souk/internal/cli/client"
	"souk/internal/platform/safehttp"
)

// stopWait is how long a process has to end after Ctrl-C, before it is killed.
const stopWait = time.Minute

// rig holds one part's folder and processes.
type rig struct {
	souk, dir string
	quick     bool
	closers   []func()
}

func newRig(souk string, quick bool) (*rig, error) {
	dir, err := os.MkdirTemp("", "souk-bench-")
	return &rig{souk: souk, dir: dir, quick: quick}, err
}

func (r *rig) onClose(closer func()) {
	r.closers = append(r.closers, closer)
}

func (r *rig) close() {
	for _, closer := range slices.Backward(r.closers) {
		closer()
	}
	_ = os.RemoveAll(r.dir) // It is in the system's temporary folder.
}

// rounds is how many rounds count, after one for warming up.
func (r *rig) rounds(full int) int {
	if r.quick {
		return max(full/5, 1)
	}
	return full
}

// process is a program that takes and gives lines of JSON.
type process struct {
	pid    int
	input  io.Writer
	output *bufio.Reader
	stop   func()
}

// start runs a program with none of the caller's settings.
func (r *rig) start(ctx context.Context, env []string, program string, args ...string) (*process, error) {
	ctx, interrupt := context.WithCancel(ctx)
	r.onClose(interrupt)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}, env...)
	cmd.Stderr, cmd.WaitDelay = os.Stderr, stopWait
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{pid: cmd.Process.Pid, input: input, output: bufio.NewReader(output)}
	p.stop = sync.OnceFunc(func() {
		interrupt()
		_ = cmd.Wait() // It reports the interruption.
	})
	r.onClose(p.stop)
	return p, nil
}

func (p *process) ask(request, reply any) error {
	if err := json.NewEncoder(p.input).Encode(request); err != nil {
		return err
	}
	return json.NewDecoder(p.output).Decode(reply)
}

// cpuTime is how long a process has run on any core. It is 0 on a system with no /proc.
func cpuTime(pid int) time.Duration {
	const userField, systemField, tick = 13, 14, 10 * time.Millisecond
	return time.Duration(procField(pid, "stat", userField)+procField(pid, "stat", systemField)) * tick
}

// residentMB is the memory that a process holds. It is 0 on a system with no /proc.
func residentMB(pid int) float64 {
	return float64(procField(pid, "statm", 1)*os.Getpagesize()) / 1e6
}

func procField(pid int, file string, index int) (value int) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	if fields := strings.Fields(string(text)); index < len(fields) {
		value, _ = strconv.Atoi(fields[index])
	}
	return value
}

// server is a souk command that listens.
type server struct {
	*process
	URL, TLSURL, Certificate, ContractID string

	dir   string
	api   *client.Client
	chain *stellarrpc.Client
}

// listen starts a server on the named data folder.
func (r *rig) listen(ctx context.Context, folder, command string, flags ...string) (*server, error) {
	s := &server{dir: filepath.Join(r.dir, folder)}
	args := append([]string{command, "--offline", "--json", "--listen", "127.0.0.1:0", "--data", s.dir}, flags...)
	var err error
	if s.process, err = r.start(ctx, []string{"SOUK_LOG_LEVEL=warn"}, r.souk, args...); err != nil {
		return nil, err
	}
	if err := json.NewDecoder(s.output).Decode(s); err != nil {
		return nil, fmt.Errorf("souk %s did not start: %w", command, err)
	}
	s.api = &client.Client{URL: s.URL, HTTP: loopback}
	s.chain = stellarrpc.NewClient(stellarrpc.Config{URL: s.URL + "/rpc", Network: stellarrpc.Testnet, HTTP: loopback})
	return s, nil
}

// serve starts a node with the twelve built-in workers. The city and trials are off, since they buy and list by themselves.
func (r *rig) serve(ctx context.Context, folder string, flags ...string) (*server, error) {
	return r.listen(ctx, folder, "serve", append(flags, "--city=false", "--trials=false", "--rate-limit", "100000")...)
}

// serveAtPace sets a node up with no waiting, since that takes a ledger for each worker, and starts it again at a pace.
func (r *rig) serveAtPace(ctx context.Context, pace time.Duration, flags ...string) (*server, error) {
	node, err := r.serve(ctx, "node", flags...)
	if err != nil {
		return nil, err
	}
	return r.restart(ctx, node, append(flags, "--ledger-close", pace.String())...)
}

// restart keeps the node's port, so that its workers need not be listed again.
func (r *rig) restart(ctx context.Context, node *server, flags ...string) (*server, error) {
	node.stop()
	return r.serve(ctx, filepath.Base(node.dir), append(flags, "--listen", strings.TrimPrefix(node.URL, "http://"))...)
}

var loopback *http.Client = safehttp.Trusted(true)

func (s *server) funder() funding.Funder {
	return funding.Funder{Chain: s.chain, HTTP: loopback, FaucetURL: s.URL + "/friendbot"}
}

// newAccount opens an account with XLM and USDC on the server's network.
func (s *server) newAccount(ctx context.Context) (*keypair.Full, error) {
	key := keypair.MustRandom()
	if _, err := s.funder().OpenForUSDC(ctx, key, 0); err != nil {
		return nil, err
	}
	_, err := s.funder().GiveUSDC(ctx, key.Address(), 0)
	return key, err
}
