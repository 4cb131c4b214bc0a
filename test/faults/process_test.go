package faults

import (
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"souk/internal/testkit/expect"
	"souk/internal/testkit/freeport"
)

const moduleRoot = "../.."

func buildSouk(t *testing.T) string {
	if *binaryFlag != "" {
		return *binaryFlag
	}
	// go test keeps a result until a file that the test itself has seen changes, so look at all the sources.
	expect.NoError(t, filepath.WalkDir(moduleRoot, func(_ string, entry fs.DirEntry, _ error) error {
		if entry != nil && slices.Contains([]string{".git", "node_modules", "target"}, entry.Name()) && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	}))
	binary := filepath.Join(t.TempDir(), "souk.exe")
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-buildvcs=false", "-o", binary, moduleRoot)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build souk: %v\n%s", err, output)
	}
	return binary
}

// process is one souk server that can be killed and started again, on the same port and folder.
type process struct {
	t            *testing.T
	name, binary string
	address, dir string
	args, env    []string
	// healthPath answers once the process serves.
	healthPath string

	current atomic.Pointer[life]
	kills   atomic.Int64
}

// life is one run of a process.
type life struct {
	cmd    *exec.Cmd
	killed atomic.Bool
	ended  chan struct{}
}

func newProcess(t *testing.T, binary, name, healthPath string) *process {
	p := &process{t: t, name: name, binary: binary, healthPath: healthPath, address: expect.Must(freeport.Address()), dir: t.TempDir()}
	t.Cleanup(func() {
		if p.kill(); t.Failed() {
			log, _ := os.ReadFile(p.logPath())
			t.Logf("the end of the %s's log:\n%s", name, log[max(0, len(log)-2000):])
		}
	})
	return p
}

func (p *process) url() string     { return "http://" + p.address }
func (p *process) dataDir() string { return filepath.Join(p.dir, "data") }
func (p *process) logPath() string { return filepath.Join(p.dir, "log") }

func (p *process) start() {
	log, err := os.OpenFile(p.logPath(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	expect.NoError(p.t, err)
	defer log.Close()
	cmd := exec.Command(p.binary, slices.Concat(p.args, []string{"--listen", p.address, "--data", p.dataDir()})...)
	// The user's own settings and keys must not reach it.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "SOUK_") || strings.HasPrefix(variable, "LLM_") || strings.HasPrefix(variable, "CONTRACT_ID=")
	})
	cmd.Env = slices.Concat(cmd.Env, p.env, []string{"SOUK_OFFLINE=1"})
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, dieWithTheTest()
	expect.NoError(p.t, cmd.Start())
	run := &life{cmd: cmd, ended: make(chan struct{})}
	p.current.Store(run)
	go func() {
		defer close(run.ended)
		if err := cmd.Wait(); !run.killed.Load() {
			p.t.Errorf("the %s ended by itself: %v", p.name, err)
		}
	}()
}

// kill sends SIGKILL, and returns once the process is gone.
func (p *process) kill() {
	if run := p.current.Load(); run != nil {
		p.end(run)
	}
}

// stop is a kill that is no fault, and does not count as one.
func (p *process) stop() {
	defer p.kills.Store(p.kills.Load())
	p.kill()
}

func (p *process) end(run *life) {
	if !run.killed.Swap(true) && run.cmd.Process.Kill() == nil {
		p.kills.Add(1)
	}
	<-run.ended
}

func (p *process) awaitHealth() {
	client := http.Client{Timeout: stallLimit, Transport: &http.Transport{DisableKeepAlives: true}}
	await(p.t, "the "+p.name+" to serve", func() bool {
		response, err := client.Get(p.url() + p.healthPath)
		if err != nil {
			return false
		}
		defer response.Body.Close()
		return response.StatusCode < http.StatusInternalServerError
	})
}

// await ends the test if the condition is not met in time, or if anything else has failed meanwhile.
func await(t *testing.T, what string, met func() bool) {
	t.Helper()
	for deadline := time.Now().Add(stallLimit); !met(); time.Sleep(10 * time.Millisecond) {
		if t.Failed() || time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
