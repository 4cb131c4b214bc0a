package host

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"souk/contracts"
)

const (
	// maxMemoryPages is 256 MiB: several times what the host's own budget lets a contract use.
	maxMemoryPages = 4096
	// maxCompileWorkers bounds the first start's peak: each worker keeps the scratch memory of its largest function.
	maxCompileWorkers = 2
	// compileGCPercent makes the garbage collector run sooner while compiling, which also lowers that peak.
	compileGCPercent = 10
)

// Module is the host, compiled to machine code or on its way there.
type Module struct {
	ready chan struct{} // Closed once the other fields are set.

	runtime  wazero.Runtime
	compiled wazero.CompiledModule
	err      error
}

// Compiling takes seconds and the result never changes, so a process does it once and keeps it.
var (
	loadOnce sync.Once
	shared   = &Module{ready: make(chan struct{})}
)

// Load returns the host at once; calls wait until it is ready. The first Load in a process starts to compile it, or to
// read it from cacheDir if that is not empty. A cache that cannot be used costs time and a warning, not an error.
func Load(cacheDir string, log *slog.Logger) *Module {
	loadOnce.Do(func() {
		go func() {
			defer close(shared.ready)
			shared.err = shared.load(context.Background(), cacheDir, log)
		}()
	})
	return shared
}

func (m *Module) load(ctx context.Context, cacheDir string, log *slog.Logger) error {
	wasm, err := contracts.HostWasm()
	if err != nil {
		return err
	}
	// Compiling is the peak of the whole process's memory, and the runtime would be slow to give it back.
	defer func() { go debug.FreeOSMemory() }()
	defer debug.SetGCPercent(debug.SetGCPercent(compileGCPercent))

	err = m.compile(ctx, wasm, cacheDir)
	if err != nil && cacheDir != "" {
		log.Warn("cannot use the Soroban host's cache; deleting the folder is safe", "folder", cacheDir, "error", err)
		err = m.compile(ctx, wasm, "")
	}
	return err
}

func (m *Module) compile(ctx context.Context, wasm []byte, cacheDir string) error {
	config := wazero.NewRuntimeConfig().WithMemoryLimitPages(maxMemoryPages).WithDebugInfoEnabled(false)
	if cacheDir != "" {
		cache, err := wazero.NewCompilationCacheWithDir(cacheDir)
		if err != nil {
			return err
		}
		config = config.WithCompilationCache(cache)
	}
	ctx = experimental.WithCompilationWorkers(ctx, min(runtime.GOMAXPROCS(0), maxCompileWorkers))
	m.runtime = wazero.NewRuntimeWithConfig(ctx, config)
	var err error
	if m.compiled, err = m.runtime.CompileModule(ctx, wasm); err != nil {
		return errors.Join(err, m.runtime.Close(ctx))
	}
	return m.provideImports(ctx)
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
