//go:build !linux

package faults

import "syscall"

func dieWithTheTest() *syscall.SysProcAttr {
	return nil
}
