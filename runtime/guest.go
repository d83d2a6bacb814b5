package runtime

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/page"
	"github.com/grotto-run/grotto/internal/content/results"
	"github.com/grotto-run/grotto/internal/hostfn"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime/internal/fetchfn"
	"github.com/grotto-run/grotto/sandbox"
)

// runGuest calls a package's plugin, and checks what it returns.
func (f *frame) runGuest(ctx context.Context, p *plugin, snapshot *sandbox.Snapshot, in abi.Input) (out abi.Output, err error) {
	first, second := in.Query, ""
	switch p.Kind {
	case abi.KindFetch:
		first = in.URL
	case abi.KindParse, abi.KindExtractor:
		first, second = in.Content, in.URL
	case abi.KindAsk:
		if first, second = in.Content, in.Query; p.takesURL() {
			first = cmp.Or(in.URL, in.Content)
		}
	case abi.KindEngine:
		second = f.engineOptions(ctx, in.Search)
	}
	text, err := snapshot.Call(ctx, sandbox.Run{Budget: f.budget, Owner: f}, string(p.Kind), first, second)
	if err == nil && len(text) > maxResultBytes {
		return out, resultTooLarge(len(text))
	}
	if err == nil && p.Kind != abi.KindEngine && p.Kind != abi.KindExtractor {
		return abi.Output{Text: text}, nil
	}
	thrown := err
	return f.work(ctx, func(ctx context.Context) (out abi.Output, err error) {
		switch {
		case thrown != nil:
			described, sourceMap := readNote(snapshot)
			f.scope.NoteRead(described.Read...)
			return out, locate(thrown, sourceMap)
		case p.Kind == abi.KindEngine:
			kept, dropped, err := results.Decode([]byte(text))
			if dropped > 0 {
				f.warn(fmt.Sprintf("%s: dropped %d of its results, for want of an http or https URL", f.name, dropped))
			}
			return abi.Output{Search: &abi.SearchReport{Results: kept}}, err
		case text != "null":
			if out.Page, err = page.FromExtractor(ctx, []byte(text), in.Content, in.URL); err == nil {
				out.Page.Extractor, out.Text = p.Name, out.Page.Markdown
			}
		}
		return out, err
	})
}

func (f *frame) engineOptions(ctx context.Context, options abi.SearchOptions) string {
	deadline, _ := ctx.Deadline()
	options.TimeoutMs = cmp.Or(options.TimeoutMs, int(time.Until(deadline).Milliseconds()))
	options.MaxResults = results.Limit(options, f.setup.guard.Variable)
	text, _ := json.Marshal(options) // It holds only strings and numbers.
	return string(text)
}

// finishSearch enforces a search's options on an engine's results, and prints them.
func (f *frame) finishSearch(p *plugin, in abi.Input, out *abi.Output) error {
	filter, err := results.NewFilter(in.Search, time.Now())
	if err != nil {
		return err
	}
	variable := f.setup.guard.Variable
	kept := filter.Apply(results.Clean(out.Search.Results), results.Limit(in.Search, variable))
	out.Text, out.Search = results.Text(in.Query, kept, results.ShowsDescriptions(variable)), results.Report(in.Query, p.Name, kept)
	return nil
}

// guestFuncs returns the host functions that depend on who the guest is.
func guestFuncs() map[string]hostfn.Func {
	funcs := fetchfn.Funcs(func(call hostfn.Call, req *http.Request, redirect string) (*http.Response, error) {
		f := call.Owner().(*frame)
		if f.loading {
			return nil, errLoading()
		}
		return f.scope.Do(call.Context(), req, redirect)
	})
	for name, method := range map[string]func(*frame, hostfn.Call, hostfn.Args) (any, error){
		"log": (*frame).guestLog, "env.get": (*frame).guestEnv, "env.names": (*frame).guestEnvNames,
		"plugin.list": (*frame).guestPlugins, "plugin.call": (*frame).guestCall,
	} {
		funcs[name] = func(call hostfn.Call, args hostfn.Args) (any, error) {
			return method(call.Owner().(*frame), call, args)
		}
	}
	return funcs
}

func errLoading() error {
	return abi.Errorf(abi.CodePermissionDenied, "there is no network, and no other plugin, while a package loads").WithHint("move that work into the plugin's function")
}

// guestLog(level, text) writes to the console.
func (f *frame) guestLog(call hostfn.Call, args hostfn.Args) (any, error) {
	level, text := args.String(0), args.String(1)
	if err := f.scope.Log(text); err != nil {
		call.Stop(err)
		return nil, err
	}
	if !slices.Contains([]string{"debug", "warn", "error"}, level) {
		level = "info"
	}
	f.log(Message{Plugin: f.name, Level: level, Text: text})
	return nil, nil
}

func (f *frame) guestEnv(_ hostfn.Call, args hostfn.Args) (any, error) {
	if value, ok := f.scope.Env(args.String(0)); ok {
		return value, nil
	}
	return nil, nil
}

func (f *frame) guestEnvNames(hostfn.Call, hostfn.Args) (any, error) { return f.scope.EnvNames(), nil }

func (f *frame) guestPlugins(hostfn.Call, hostfn.Args) (any, error) {
	if f.loading {
		return nil, errLoading()
	}
	return slices.DeleteFunc(slices.Clone(f.Plugins()), func(info abi.PluginInfo) bool { return info.Kind == abi.KindExtractor }), nil
}

// guestCall(kind, name, first, second) promises another plugin's text.
func (f *frame) guestCall(call hostfn.Call, args hostfn.Args) (any, error) {
	if f.loading {
		return nil, errLoading()
	}
	callee, first, second := abi.PluginInfo{Kind: abi.Kind(args.String(0)), Name: args.String(1)}, args.String(2), args.String(3)
	var in abi.Input
	switch callee.Kind {
	case abi.KindSearch, abi.KindEngine:
		in.Query = first
	case abi.KindFetch:
		in.URL = first
	case abi.KindParse:
		in.Content = first
	case abi.KindAsk:
		// The two forms of ask look alike to the caller, so the text says which it is.
		if in.Query, in.Content = second, first; policy.IsURL(first) {
			in.URL, in.Content = first, ""
		}
	default:
		return nil, hostfn.Throw("TypeError", "no plugin of that type can be called")
	}
	held := len(first) + len(second)
	if err := call.Hold(held); err != nil {
		return nil, err
	}
	return hostfn.Async(func(ctx context.Context) (any, error) {
		defer call.Release(held)
		out, err := f.callPlugin(ctx, callee, in)
		return out.Text, err
	}), nil
}
