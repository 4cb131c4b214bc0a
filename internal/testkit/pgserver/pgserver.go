// Package pgserver runs the installed PostgreSQL on loopback, for tests and benchmarks.
package pgserver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"souk/internal/testkit/freeport"
)

// Password is that of every Server's user. Tests look for it in what souk prints.
const Password = "never-to-be-printed"

// ErrNotInstalled is New's error on a machine without PostgreSQL.
var ErrNotInstalled = errors.New("install PostgreSQL, and put initdb on PATH")

// Server has a folder of its own until it is removed.
type Server struct {
	// URL names its first database.
	URL string

	programs, dir, port string
	settings            []string
	owner               *syscall.SysProcAttr
	cmd                 *exec.Cmd
}

// New makes a server that is not yet started. Each setting is NAME=VALUE.
func New(settings ...string) (_ *Server, err error) {
	s := &Server{settings: settings}
	if s.programs, err = findPrograms(); err != nil {
		return nil, err
	}
	address, err := freeport.Address()
	if err != nil {
		return nil, err
	}
	_, s.port, _ = net.SplitHostPort(address) // It has a port.
	s.URL = fmt.Sprintf("postgres://souk:%s@127.0.0.1:%s/postgres?sslmode=disable", Password, s.port)
	if s.dir, err = os.MkdirTemp("", "souk-postgres-"); err != nil {
		return nil, err
	}
	if s.owner, err = ownerOf(s.dir); err != nil {
		return nil, errors.Join(err, s.Remove())
	}
	initdb := s.command("initdb", "--username=souk", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
	if output, err := initdb.CombinedOutput(); err != nil {
		return nil, errors.Join(fmt.Errorf("initdb: %w\n%s", err, output), s.Remove())
	}
	return s, nil
}

func findPrograms() (string, error) {
	if path, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(path), nil
	}
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(debian) == 0 {
		return "", ErrNotInstalled
	}
	return filepath.Dir(debian[len(debian)-1]), nil
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.programs, program), append(args, "-D", filepath.Join(s.dir, "data"))...)
	cmd.Dir, cmd.SysProcAttr = s.dir, s.owner
	return cmd
}

// Start returns once the server takes connections.
func (s *Server) Start(ctx context.Context) error {
	args := []string{"-h", "127.0.0.1", "-p", s.port, "-k", ""}
	for _, setting := range s.settings {
		args = append(args, "-c", setting)
	}
	s.cmd = s.command("postgres", args...)
	if err := s.cmd.Start(); err != nil {
		return err
	}
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		connection, err := pgx.Connect(ctx, s.URL)
		if err == nil {
			return connection.Close(ctx)
		}
		if time.Now().After(deadline) || ctx.Err() != nil {
			return fmt.Errorf("PostgreSQL did not start: %w", err)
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

// Remove stops the server and deletes its data.
func (s *Server) Remove() error {
	s.Crash()
	return os.RemoveAll(s.dir)
}
