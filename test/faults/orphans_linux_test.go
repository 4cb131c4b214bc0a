package faults

import "syscall"

// dieWithTheTest covers a test that is killed, or times out, before its clean-up.
func dieWithTheTest() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
