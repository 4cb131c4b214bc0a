package souktest

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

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

// Wait waits for the process to end.
func (p *Process) Wait() Result {
	p.tb.Helper()
	select {
	case <-p.ended:
	case <-time.After(longestWait):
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
