//go:build !unix

package pgserver

import (
	"errors"
	"syscall"
)

func ownerOf(string) (*syscall.SysProcAttr, error) {
	return nil, errors.New("a PostgreSQL server is started only on Unix")
}
