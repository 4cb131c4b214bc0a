package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/localnet/settings"
)

// instance is one copy of the host with its own memory. It serves one call at a time.
type instance struct {
	module    api.Module
	functions map[string]api.Function // Each owns a call stack, which is worth keeping.
}

func (m *Module) instantiate(ctx context.Context) (*instance, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-m.ready:
	}
	if m.err != nil {
		return nil, m.err
	}
	module, err := m.runtime.InstantiateModule(ctx, m.compiled, wazero.NewModuleConfig().WithName(""))
	if err != nil {
		return nil, err
	}
	in := &instance{module: module, functions: map[string]api.Function{}}
	if _, err := in.call(ctx, "configure", nil, settings.Entries{}); err != nil {
		return nil, errors.Join(err, module.Close(ctx))
	}
	return in, nil
}

func (in *instance) function(name string) api.Function {
	if in.functions[name] == nil {
		in.functions[name] = in.module.ExportedFunction(name)
	}
	return in.functions[name]
}

// call passes a request to one of the shim's exports, which may read state, and returns the reply.
func (in *instance) call(ctx context.Context, name string, request []byte, state ledger.Reader) (*reader, error) {
	buffer, err := in.function("request_buffer").Call(ctx, uint64(len(request)))
	if err != nil {
		return nil, err
	}
	if !in.module.Memory().Write(api.DecodeU32(buffer[0]), request) {
		return nil, errOutOfBounds
	}
	place, err := in.function(name).Call(context.WithValue(ctx, lookupKey{}, &lookup{state: state}))
	if err != nil {
		return nil, err
	}
	encoded, ok := in.module.Memory().Read(api.DecodeU32(place[0]>>32), api.DecodeU32(place[0]))
	if !ok {
		return nil, errOutOfBounds
	}
	reply := &reader{rest: bytes.Clone(encoded)}
	if refusal := reply.bytes(); len(refusal) > 0 {
		return nil, fmt.Errorf("%w: %s", ErrRefused, refusal)
	}
	return reply, nil
}

var errOutOfBounds = errors.New("the host named an address outside its memory")

// lookup carries one call's state to the imports, and an entry from the first import to the second.
type lookup struct {
	state ledger.Reader
	found ledger.Entry
}

type lookupKey struct{}

// findEntry and readEntry fail by panicking, which wazero turns into the call's error.
func findEntry(ctx context.Context, module api.Module, stack []uint64) {
	l := ctx.Value(lookupKey{}).(*lookup)
	key, ok := module.Memory().Read(api.DecodeU32(stack[0]), api.DecodeU32(stack[1]))
	if !ok {
		panic(errOutOfBounds)
	}
	var err error
	if l.found, err = l.state.Entry(ledger.Key(key)); err != nil {
		panic(err)
	}
	stack[0] = uint64(len(l.found.XDR))
}

func readEntry(ctx context.Context, module api.Module, stack []uint64) {
	l := ctx.Value(lookupKey{}).(*lookup)
	if !module.Memory().Write(api.DecodeU32(stack[0]), l.found.XDR) {
		panic(errOutOfBounds)
	}
	stack[0] = api.EncodeU32(l.found.LiveUntil)
}
