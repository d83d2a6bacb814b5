package qjs

import (
	"context"
	"crypto/sha256"
	"fmt"
	goruntime "runtime"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// An Engine is the binary, compiled. It is safe for concurrent use.
type Engine struct {
	runtime  wazero.Runtime
	cache    wazero.CompilationCache
	compiled wazero.CompiledModule
}

// NewEngine loads the compiled binary from cacheDir, or else calls compiling,
// compiles it and stores it there. With no cacheDir it always compiles.
func NewEngine(cacheDir string, compiling func()) (*Engine, error) {
	if cacheDir != "" {
		if engine, err := loadCached(cacheDir); err == nil {
			return engine, nil
		}
	}
	compiling()
	module, err := rewrite(variant{})
	if err != nil {
		return nil, err
	}
	binary := module.Encode()
	if sum := fmt.Sprintf("%x", sha256.Sum256(binary)); sum != Build {
		return nil, fmt.Errorf("the JavaScript engine is build %s, not the one that grotto knows", sum)
	}
	if cacheDir != "" {
		if engine, err := compileAndCache(cacheDir, binary, outline(*module)); err == nil {
			return engine, nil
		}
	}
	return compile(binary, "")
}

// compile compiles a binary, through wazero's own cache if dir is not empty.
func compile(binary []byte, dir string) (_ *Engine, err error) {
	ctx := experimental.WithCompilationWorkers(context.Background(), goruntime.GOMAXPROCS(0))
	engine := new(Engine)
	config := wazero.NewRuntimeConfig().WithDebugInfoEnabled(false)
	if dir != "" {
		if engine.cache, err = wazero.NewCompilationCacheWithDir(dir); err != nil {
			return nil, err
		}
		config = config.WithCompilationCache(engine.cache)
	}
	engine.runtime = wazero.NewRuntimeWithConfig(ctx, config)
	i32, i64 := api.ValueTypeI32, api.ValueTypeI64
	_, err = engine.runtime.NewHostModuleBuilder("env").NewFunctionBuilder().
		WithGoFunction(api.GoFunc(answerGuest), []api.ValueType{i32, i64, i32, i32}, []api.ValueType{i64}).
		Export("jsFunctionProxy").Instantiate(ctx)
	if err == nil {
		engine.compiled, err = engine.runtime.CompileModule(ctx, binary)
	}
	if err != nil {
		engine.Close()
		return nil, err
	}
	return engine, nil
}

// Close frees the compiled code, once no instance is running.
func (e *Engine) Close() {
	e.runtime.Close(context.Background())
	if e.cache != nil {
		e.cache.Close(context.Background())
	}
}
