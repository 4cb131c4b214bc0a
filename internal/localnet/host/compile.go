package host

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"souk/contracts"
)

const (
	// maxMemoryPages is 256 MiB: several times what the host's own budget lets a contract use.
	maxMemoryPages = 4096
	// maxCompileWorkers bounds the first start's memory, which grows with each worker.
	maxCompileWorkers = 8
)

// Module is the host, compiled to machine code.
type Module struct {
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
}

// Compiling takes seconds and the result never changes, so a process does it once and keeps it.
var process struct {
	sync.Mutex
	module *Module
}

// Compile returns the compiled host. The first call in a process compiles it, or loads it from cacheDir if that is
// not empty. A cache that cannot be used costs time and a warning, not an error.
func Compile(ctx context.Context, cacheDir string, log *slog.Logger) (*Module, error) {
	process.Lock()
	defer process.Unlock()
	if process.module != nil {
		return process.module, nil
	}
	wasm, err := contracts.HostWasm()
	if err != nil {
		return nil, err
	}
	module, err := compile(ctx, wasm, cacheDir)
	if err != nil && cacheDir != "" && ctx.Err() == nil {
		log.Warn("cannot use the Soroban host's cache; deleting the folder is safe", "folder", cacheDir, "error", err)
		module, err = compile(ctx, wasm, "")
	}
	if err != nil {
		return nil, fmt.Errorf("compile the Soroban host: %w", err)
	}
	process.module = module
	return module, nil
}

func compile(ctx context.Context, wasm []byte, cacheDir string) (*Module, error) {
	config := wazero.NewRuntimeConfig().WithMemoryLimitPages(maxMemoryPages).WithDebugInfoEnabled(false)
	if cacheDir != "" {
		cache, err := wazero.NewCompilationCacheWithDir(cacheDir)
		if err != nil {
			return nil, err
		}
		config = config.WithCompilationCache(cache)
	}
	ctx = experimental.WithCompilationWorkers(ctx, min(runtime.GOMAXPROCS(0), maxCompileWorkers))
	module := &Module{runtime: wazero.NewRuntimeWithConfig(ctx, config)}
	var err error
	if module.compiled, err = module.runtime.CompileModule(ctx, wasm); err == nil {
		err = module.provideImports(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, module.runtime.Close(ctx))
	}
	return module, nil
}

// provideImports answers the shim's own imports. The rest are JavaScript bindings that the host's dependencies
// bring along and never call.
func (m *Module) provideImports(ctx context.Context) error {
	own := map[string]api.GoModuleFunc{"find_entry": findEntry, "read_entry": readEntry}
	builders := map[string]wazero.HostModuleBuilder{}
	for _, imported := range m.compiled.ImportedFunctions() {
		from, name, _ := imported.Import()
		if builders[from] == nil {
			builders[from] = m.runtime.NewHostModuleBuilder(from)
		}
		function := own[name]
		if function == nil {
			function = func(context.Context, api.Module, []uint64) { panic("unexpected call of " + name) }
		}
		builders[from].NewFunctionBuilder().
			WithGoModuleFunction(function, imported.ParamTypes(), imported.ResultTypes()).
			Export(name)
	}
	for _, builder := range builders {
		if _, err := builder.Instantiate(ctx); err != nil {
			return err
		}
	}
	return nil
}
