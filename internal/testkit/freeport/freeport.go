// Package freeport finds a loopback port for a test's server that starts later, or starts again.
package freeport

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
)

// Address picks a port below those that the system hands out, so that no connection takes it while its server is down.
func Address() (string, error) {
	for range 100 {
		address := fmt.Sprintf("127.0.0.1:%d", 10_000+rand.N(22_000))
		if listener, err := net.Listen("tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", errors.New("no port is free")
}
