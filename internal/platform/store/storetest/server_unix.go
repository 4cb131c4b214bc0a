//go:build unix

package storetest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"souk/internal/testkit/expect"
)

// Password is that of every Server's user. Tests look for it in what souk prints.
const Password = "never-to-be-printed"

// Server is a PostgreSQL server of the test's own, on loopback.
type Server struct {
	// URL names its one database.
	URL string

	tb                  testing.TB
	programs, dir, port string
	// owner is set for root, whom PostgreSQL refuses.
	owner *syscall.Credential
	cmd   *exec.Cmd
}

// StartServer runs the installed PostgreSQL until the test ends, or skips the test.
func StartServer(tb testing.TB) *Server {
	tb.Helper()
	s := &Server{tb: tb, programs: findPrograms(tb), port: freePort(tb)}
	s.URL = fmt.Sprintf("postgres://souk:%s@127.0.0.1:%s/postgres?sslmode=disable", Password, s.port)
	var err error
	s.dir, err = os.MkdirTemp("", "souk-postgres-") //nolint:usetesting // Another user cannot enter the test's own folder.
	s.must(err)
	tb.Cleanup(func() {
		s.Crash()
		s.must(os.RemoveAll(s.dir))
	})
	if os.Getuid() == 0 {
		s.disown()
	}
	initdb := s.command("initdb", "--username=souk", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
	if output, err := initdb.CombinedOutput(); err != nil {
		tb.Fatalf("initdb: %v\n%s", err, output)
	}
	s.Start()
	return s
}

func findPrograms(tb testing.TB) string {
	tb.Helper()
	if path, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(path)
	}
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(debian) == 0 {
		expect.Missing(tb, "postgres", "install PostgreSQL, and put initdb on PATH")
	}
	return filepath.Dir(debian[len(debian)-1])
}

// freePort picks one below those that the system hands out, so that none takes it while the server is down.
func freePort(tb testing.TB) string {
	tb.Helper()
	for range 100 {
		port := strconv.Itoa(10_000 + rand.N(10_000))
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil && listener.Close() == nil {
			return port
		}
	}
	tb.Fatal("no port is free")
	return ""
}

func (s *Server) disown() {
	nobody, err := user.Lookup("nobody")
	s.must(err)
	uid, err := strconv.Atoi(nobody.Uid)
	s.must(err)
	gid, err := strconv.Atoi(nobody.Gid)
	s.must(err)
	s.must(os.Chown(s.dir, uid, gid))
	s.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.programs, program), append(args, "-D", filepath.Join(s.dir, "data"))...)
	cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: s.owner}
	return cmd
}

// Start returns once the server takes connections. With fsync off it survives its own crash, though not the machine's.
func (s *Server) Start() {
	s.tb.Helper()
	s.cmd = s.command("postgres", "-h", "127.0.0.1", "-p", s.port, "-k", "", "-c", "fsync=off", "-c", "shared_buffers=16MB")
	s.must(s.cmd.Start())
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		connection, err := pgx.Connect(s.tb.Context(), s.URL)
		if err == nil {
			s.must(connection.Close(s.tb.Context()))
			return
		}
		if time.Now().After(deadline) {
			s.tb.Fatalf("PostgreSQL did not start: %v", err)
		}
	}
}

// Crash stops the server with no checkpoint, so that the next Start has to recover from its log.
func (s *Server) Crash() {
	if s.cmd != nil && s.cmd.Process != nil {
		_ = s.cmd.Process.Signal(syscall.SIGQUIT) // It may have ended already.
		_ = s.cmd.Wait()
		s.cmd = nil
	}
}

// NewSchema gives the URL of an empty schema.
func (s *Server) NewSchema(tb testing.TB) string {
	tb.Helper()
	return newSchema(tb, s.URL)
}

func (s *Server) must(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatal(err)
	}
}
