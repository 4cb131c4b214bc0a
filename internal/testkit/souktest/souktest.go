// Package souktest runs souk as its users do: as processes of its own, offline, on a data folder of the test's.
//
// The test binary stands in for the souk binary, so a package that uses this one needs:
//
//	func TestMain(m *testing.M) { souktest.Main(m) }
package souktest

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"souk/internal/cli"
)

const (
	asSouk = "RUN_AS_SOUK"
	// longestWait is far beyond what anything takes. It only turns a hang into a failure that says where.
	longestWait = 3 * time.Minute
)

// Main runs the tests, or souk itself in a process that this package started.
func Main(m *testing.M) {
	if os.Getenv(asSouk) != "" {
		os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	status := m.Run()
	_ = os.RemoveAll(template.dir) // It is in the system's temporary folder, or was never made.
	os.Exit(status)
}

// Build compiles the real binary and gives its path, for benchmarks of its start and its memory.
func Build(tb testing.TB) string {
	tb.Helper()
	binary := filepath.Join(tb.TempDir(), "souk")
	if output, err := exec.Command("go", "build", "-o", binary, "souk").CombinedOutput(); err != nil {
		tb.Fatalf("%v\n%s", err, output)
	}
	return binary
}

// WithCity is the variable that turns the city on, as it is for users. Tests that have no use for it start faster without.
const WithCity = "SOUK_CITY=true"

// User has a data folder, and an environment free of souk's own variables.
type User struct {
	tb  testing.TB
	Dir string
	// Env holds further variables, as NAME=value.
	Env []string
	// Binary, if set, is run in place of this build.
	Binary string
}

// New makes a user whose data folder is empty.
func New(tb testing.TB, env ...string) *User {
	tb.Helper()
	return &User{tb: tb, Dir: tb.TempDir(), Env: env}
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
	cmd := exec.Command(cmp.Or(u.Binary, self), args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "SOUK_") || strings.HasPrefix(variable, "LLM_") || strings.HasPrefix(variable, "CONTRACT_ID=")
	})
	cmd.Env = slices.Concat(cmd.Env, []string{asSouk + "=1", "SOUK_OFFLINE=1", "SOUK_CITY=false", "SOUK_DATA=" + u.Dir}, u.Env)
	return cmd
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

// Eventually waits for something that happens by itself. It looks ever less often, since looking takes the processor
// from what is awaited.
func Eventually(tb testing.TB, what string, happened func() bool) {
	tb.Helper()
	for began := time.Now(); !happened(); {
		waited := time.Since(began)
		if waited > longestWait {
			tb.Fatalf("waited in vain until %s", what)
		}
		time.Sleep(min(max(waited/8, 10*time.Millisecond), 100*time.Millisecond))
	}
}
