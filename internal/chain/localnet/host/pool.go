// Package host runs the Soroban host in wazero. The other side of each call is the crate in contracts/host, whose
// comments give the layout of requests and replies.
package host

import (
	"context"
	"errors"
	"fmt"

	"souk/internal/chain/localnet/ledger"
)

// maxKeptMemoryBytes is the size past which an instance is dropped after its call: WebAssembly memory never shrinks.
const maxKeptMemoryBytes = 24 << 20

var (
	// ErrRefused marks a request that the host could not make sense of, such as a value nested too deeply.
	ErrRefused = errors.New("request refused")
	errClosed  = errors.New("the Soroban host is closed")
)

// Pool runs a bounded number of calls at once, each on an instance of its own. Instances are made when first needed.
type Pool struct {
	module *Module
	idle   chan *instance // A nil element is a free slot whose instance has not been made yet.
	cache  *simulationCache
}

// NewPool returns a pool for up to size calls at once.
func (m *Module) NewPool(size int) *Pool {
	p := &Pool{cache: newSimulationCache(), module: m, idle: make(chan *instance, size)}
	for range size {
		p.idle <- nil
	}
	return p
}

// Close waits for running calls and frees the instances. Call it once.
func (p *Pool) Close() {
	for range cap(p.idle) {
		discard(context.Background(), <-p.idle)
	}
	close(p.idle)
}

// call waits for an instance until ctx ends. The call itself is bounded by the host's budget, not by ctx.
func (p *Pool) call(ctx context.Context, name string, request *writer, state ledger.Reader) (*reader, error) {
	var in *instance
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case next, open := <-p.idle:
		if !open {
			return nil, errClosed
		}
		in = next
	}
	defer func() { p.idle <- in }()

	if in == nil {
		var err error
		if in, err = p.module.instantiate(ctx); err != nil {
			return nil, fmt.Errorf("start the Soroban host: %w", err)
		}
	}
	reply, err := in.call(ctx, name, request.encoded, state)
	// A trap leaves the instance's memory in an unknown state.
	if trapped := err != nil && !errors.Is(err, ErrRefused); trapped || in.module.Memory().Size() > maxKeptMemoryBytes {
		discard(ctx, in)
		in = nil
	}
	if err != nil {
		return nil, fmt.Errorf("the Soroban host's %s: %w", name, err)
	}
	return reply, nil
}

func discard(ctx context.Context, in *instance) {
	if in != nil {
		_ = in.module.Close(ctx) // It holds only memory, so closing cannot fail.
	}
}
