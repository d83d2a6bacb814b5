package core

import (
	"context"
	"net/http"
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hostfn"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/runtime/internal/bundle"
	"github.com/grotto-run/grotto/runtime/internal/fetchfn"
)

// guestFuncs returns the host functions that depend on who the guest is.
func guestFuncs() map[string]hostfn.Func {
	funcs := fetchfn.Funcs(guestFetch)
	funcs["log"] = guestLog
	funcs["env.get"] = guestEnv
	funcs["env.names"] = guestEnvNames
	funcs["plugin.list"] = guestPlugins
	funcs["plugin.call"] = guestCall
	funcs["stack.locate"] = guestStack
	funcs["function.call"] = guestFunction
	funcs["bytes.put"] = guestPutBytes
	funcs["bytes.take"] = guestTakeBytes
	funcs["storage.get"] = guestStorageGet
	funcs["storage.list"] = guestStorageList
	funcs["storage.write"] = guestStorageWrite
	return funcs
}

func invocationOf(call hostfn.Call) *invocation { return call.Owner().(*invocation) }

// running returns the invocation of a guest, and fails if its package is only loading.
func running(call hostfn.Call) (*invocation, error) {
	v := invocationOf(call)
	if v.plugin == nil {
		return nil, abi.Errorf(abi.CodePermissionDenied, "there is no network, and no other plugin or function to call, while a package loads").
			WithHint("move that work into the plugin's function")
	}
	return v, nil
}

func guestFetch(call hostfn.Call, req *http.Request, redirect string) (*http.Response, error) {
	v, err := running(call)
	if err != nil {
		return nil, err
	}
	return v.scope.Do(call.Context(), req, redirect)
}

// guestLog(level, text) writes to the console.
func guestLog(call hostfn.Call, args hostfn.Args) (any, error) {
	v := invocationOf(call)
	level, text := args.String(0), args.String(1)
	if err := v.scope.Log(text); err != nil {
		call.Stop(err)
		return nil, err
	}
	if !slices.Contains([]string{"debug", "warn", "error"}, level) {
		level = "info"
	}
	v.call.log(Message{Plugin: v.name, Level: level, Text: text})
	return nil, nil
}

// guestStack(frames) rewrites the frames of a stack to name the package's own files and lines.
func guestStack(call hostfn.Call, args hostfn.Args) (any, error) {
	return bundle.Trace(invocationOf(call).sourceMap(), args.String(0)), nil
}

// guestEnv(name) returns what the guest sees of a variable, or undefined.
func guestEnv(call hostfn.Call, args hostfn.Args) (any, error) {
	if value, isVisible := invocationOf(call).scope.Env(args.String(0)); isVisible {
		return value, nil
	}
	return nil, nil
}

// guestEnvNames() lists the variables that the guest sees.
func guestEnvNames(call hostfn.Call, _ hostfn.Args) (any, error) {
	return invocationOf(call).scope.EnvNames(), nil
}

// guestPlugins() lists the plugins that the guest can call.
func guestPlugins(call hostfn.Call, _ hostfn.Args) (any, error) {
	v, err := running(call)
	if err != nil {
		return nil, err
	}
	isUncallable := func(info abi.PluginInfo) bool { return kind.Of(info.Kind).IsForUserOnly }
	return slices.DeleteFunc(slices.Clone(v.plugins()), isUncallable), nil
}

// guestCall(kind, name, first, second) promises another plugin's text. Only a question may be second.
func guestCall(call hostfn.Call, args hostfn.Args) (any, error) {
	v, err := running(call)
	if err != nil {
		return nil, err
	}
	callee := abi.PluginInfo{Kind: abi.Kind(args.String(0)), Name: args.String(1)}
	spec := kind.Of(callee.Kind)
	arguments := []string{args.String(2)}
	if spec.Takes(kind.Question) {
		arguments = append(arguments, args.String(3))
	}
	in, fits := spec.Decode(arguments...)
	if !fits || spec.IsForUserOnly {
		return nil, hostfn.Throw("TypeError", "no plugin of that type can be called")
	}
	held := len(in.Query) + len(in.URL) + len(in.Content)
	if err := call.Hold(held); err != nil {
		return nil, err
	}
	return hostfn.Async(func(ctx context.Context) (any, error) {
		defer call.Release(held)
		out, err := v.callPlugin(ctx, callee, in)
		return out.Text, err
	}), nil
}
