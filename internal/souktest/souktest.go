// Package souktest runs souk as its users do: as processes of its own, offline, on a data folder of the test's.
//
// The test binary stands in for the souk binary, so a package that uses this one needs:
//
//	func TestMain(m *testing.M) { souktest.Main(m) }
package souktest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"souk/internal/cli"
	"souk/internal/expect"
)

const (
	asSouk = "RUN_AS_SOUK"
	// patience is far beyond what anything takes. It only turns a hang into a failure that says where.
	patience = 3 * time.Minute
)

// Main runs the tests, or souk itself in a process that this package started.
func Main(m *testing.M) {
	if os.Getenv(asSouk) != "" {
		os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

// WithCity is the variable that turns the city on, as it is for users. Tests that have no use for it start faster without.
const WithCity = "SOUK_CITY=true"

// User has a data folder, and an environment free of souk's own variables.
type User struct {
	tb  testing.TB
	Dir string
	// Env holds further variables, as NAME=value.
	Env []string
}

// New makes a user whose data folder is empty.
func New(tb testing.TB, env ...string) *User {
	tb.Helper()
	return &User{tb: tb, Dir: tb.TempDir(), Env: env}
}

// Clone gives another user a copy of the data folder, on which no node may be running.
func (u *User) Clone(tb testing.TB) *User {
	tb.Helper()
	clone := New(tb, u.Env...)
	expect.NoError(tb, os.CopyFS(clone.Dir, os.DirFS(u.Dir)))
	for _, key := range expect.Must(filepath.Glob(filepath.Join(clone.Dir, "keys", "*"))) {
		expect.NoError(tb, os.Chmod(key, 0o600))
	}
	return clone
}

// Sources is the variable that points the workers at stand-ins, such as those of package sourcestest.
func Sources(sources map[string]string) string {
	var pairs []string
	for name, addresses := range sources {
		for address := range strings.FieldsSeq(addresses) {
			pairs = append(pairs, name+"="+address)
		}
	}
	return "SOUK_SOURCE=" + strings.Join(pairs, ",")
}

// Command prepares a run of souk.
func (u *User) Command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		u.tb.Fatal(err)
	}
	cmd := exec.Command(self, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "SOUK_") || strings.HasPrefix(variable, "LLM_") || strings.HasPrefix(variable, "CONTRACT_ID=")
	})
	cmd.Env = slices.Concat(cmd.Env, []string{asSouk + "=1", "SOUK_OFFLINE=1", "SOUK_CITY=false", "SOUK_DATA=" + u.Dir}, u.Env)
	return cmd
}

// Result is how a command ended.
type Result struct {
	Status         int
	Stdout, Stderr string
}

// Process is a command that is running. It is killed when the test ends.
type Process struct {
	tb             testing.TB
	cmd            *exec.Cmd
	stdout, stderr output
	ended          chan struct{}
	waitErr        error
}

// Start starts a command.
func (u *User) Start(args ...string) *Process {
	u.tb.Helper()
	return u.StartWithInput(nil, args...)
}

// StartWithInput starts a command that reads from stdin.
func (u *User) StartWithInput(stdin io.Reader, args ...string) *Process {
	u.tb.Helper()
	p := &Process{tb: u.tb, cmd: u.Command(args...), ended: make(chan struct{})}
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = stdin, &p.stdout, &p.stderr
	if err := p.cmd.Start(); err != nil {
		u.tb.Fatal(err)
	}
	go func() {
		p.waitErr = p.cmd.Wait()
		close(p.ended)
	}()
	u.tb.Cleanup(func() {
		p.Kill()
		if strings.Contains(p.stderr.String(), "WARNING: DATA RACE") {
			u.tb.Errorf("souk %s:\n%s", args[0], p.stderr.String())
		}
	})
	return p
}

// Run runs a command to its end.
func (u *User) Run(args ...string) Result {
	u.tb.Helper()
	return u.Start(args...).Wait()
}

// Must runs a command that has to succeed, and gives its standard output.
func (u *User) Must(args ...string) string {
	u.tb.Helper()
	result := u.Run(args...)
	if result.Status != 0 {
		u.tb.Fatalf("souk %s: exit status %d\n%s%s", strings.Join(args, " "), result.Status, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// JSON runs a command that has to succeed with --json, and decodes what it prints.
func JSON[T any](u *User, args ...string) T {
	u.tb.Helper()
	return Decode[T](u.tb, u.Must(append(args, "--json")...))
}

// Decode reads exactly one JSON value.
func Decode[T any](tb testing.TB, text string) T {
	tb.Helper()
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		tb.Fatalf("%v in:\n%.2000s", err, text)
	}
	return value
}

// Wait waits for the process to end.
func (p *Process) Wait() Result {
	p.tb.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.tb.Fatalf("souk %v did not end:\n%s", p.cmd.Args[1:], p.stderr.String())
	}
	if _, exited := errors.AsType[*exec.ExitError](p.waitErr); p.waitErr != nil && !exited {
		p.tb.Fatal(p.waitErr)
	}
	return Result{Status: p.cmd.ProcessState.ExitCode(), Stdout: p.stdout.String(), Stderr: p.stderr.String()}
}

// Interrupt is Ctrl-C.
func (p *Process) Interrupt() {
	p.tb.Helper()
	p.Signal(os.Interrupt)
}

// Signal sends a signal.
func (p *Process) Signal(signal os.Signal) {
	p.tb.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.tb.Fatal(err)
	}
}

// Kill is kill -9.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.ended
}

// Output is all that the process has printed so far, on both streams.
func (p *Process) Output() string {
	return p.stdout.String() + p.stderr.String()
}

// Await waits until the process has printed some text.
func (p *Process) Await(text string) {
	p.tb.Helper()
	p.awaitOutput(text, func() bool { return strings.Contains(p.Output(), text) })
}

func (p *Process) awaitOutput(what string, printed func() bool) {
	p.tb.Helper()
	Eventually(p.tb, "souk prints "+what, func() bool {
		select {
		case <-p.ended:
			if !printed() {
				p.tb.Fatalf("souk %v ended without printing %s:\n%s", p.cmd.Args[1:], what, p.Output())
			}
		default:
		}
		return printed()
	})
}

// Eventually waits for something that happens by itself.
func Eventually(tb testing.TB, what string, happened func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("waited in vain until %s", what)
		}
	}
}

// output can be read while a process writes to it.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
