package bundle

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
)

// The namespaces of modules. None is [spaceDisk], which esbuild would read for itself.
const (
	spacePackage = "package"
	spaceBuiltin = "grotto"
	spaceMissing = "missing"
)

const (
	// moduleSuffix tells esbuild that a .js file imports CommonJS by Node's rules.
	moduleSuffix = "?.mjs"
	// maxScriptBytes bounds what the child hands back. A script can be far larger than its package.
	maxScriptBytes = 128 << 20
	// maxSourceMapBytes bounds what is kept with a snapshot. A script with more has no places in its stacks.
	maxSourceMapBytes = 16 << 20
)

// imports holds the files of a package that import each of Node's modules.
type imports map[string][]string

// A compilation is the outcome of esbuild's run over a package.
type compilation struct {
	script    string
	sourceMap []byte
	// directive is "use strict", or "".
	directive string
	imported  imports
}

// build runs in the child.
func build(work request) response {
	compiled, failure := compile(work)
	if failure != nil {
		return *failure
	}
	built, err := compiled.finish()
	if err != nil {
		return response{Problem: err.Error()}
	}
	return response{Bundle: built}
}

// finish adds what the script needs and a guest does not already have.
func (c compilation) finish() (Bundle, error) {
	origins, err := readSourceMap(c.sourceMap)
	if err != nil {
		return Bundle{}, err
	}
	used := readUsage(c.script, origins, wordsOfInterest())
	if c.imported["async_hooks"] != nil && used[asyncContext] != nil {
		c.script, origins, err = c.withoutAwait()
		if err != nil {
			return Bundle{}, err
		}
	}
	before, err := preamble(used, c.imported)
	// Each entry is imported lazily, so nothing at the top level awaits or exports.
	built := Bundle{
		Script:   "(function () {" + c.directive + before + c.script + "\n})()",
		Warnings: warnings(used, c.imported),
	}
	if len(origins) <= maxSourceMapBytes {
		built.SourceMap = origins.shifted(strings.Count(before, "\n"))
	}
	return built, err
}

// withoutAwait rewrites the script's async functions as generators that call then. It is
// a second pass because esbuild refuses to do it for a module that awaits at its top level.
func (c compilation) withoutAwait() (string, positions, error) {
	inlineMap := "\n//# sourceMappingURL=data:application/json;base64," + base64.StdEncoding.EncodeToString(c.sourceMap)
	result := api.Transform(c.script+inlineMap, api.TransformOptions{
		Supported:      map[string]bool{"async-await": false, "async-generator": false},
		Sourcemap:      api.SourceMapExternal,
		SourcesContent: api.SourcesContentExclude,
	})
	if len(result.Errors) > 0 {
		return "", nil, fmt.Errorf("it cannot be rewritten for AsyncLocalStorage: %.200s", result.Errors[0].Text)
	}
	origins, err := readSourceMap(result.Map)
	return string(result.Code), origins, err
}

func compile(work request) (compilation, *response) {
	var entries []string
	for _, entry := range work.Entries {
		entries = append(entries, "() => import("+quote("./"+entry)+")")
	}
	r := newResolver(work.Files)
	result := api.Build(api.BuildOptions{
		Stdin:          &api.StdinOptions{Contents: "globalThis.__entries = [" + strings.Join(entries, ", ") + "];"},
		Bundle:         true,
		Outfile:        "bundle.js",
		Format:         api.FormatESModule,
		Platform:       api.PlatformNeutral,
		Target:         api.ES2023,
		KeepNames:      true,
		Metafile:       true,
		TsconfigRaw:    "{}",
		LogLevel:       api.LogLevelSilent,
		LogOverride:    map[string]api.LogLevel{emptySearch: api.LogLevelError},
		LegalComments:  api.LegalCommentsNone,
		Sourcemap:      api.SourceMapExternal,
		SourcesContent: api.SourcesContentExclude,
		Define: map[string]string{
			"import.meta": `{"url": "file:///main.js", "dirname": "/", "filename": "/main.js"}`,
			"__dirname":   `"/"`,
			"__filename":  `"/main.js"`,
		},
		Plugins: []api.Plugin{{Name: "grotto", Setup: func(build api.PluginBuild) {
			build.OnResolve(api.OnResolveOptions{Filter: ".*"}, r.onResolve)
			build.OnLoad(api.OnLoadOptions{Filter: ".*"}, r.onLoad)
		}}},
	})
	if slices.ContainsFunc(result.Errors, isFromDiskSearch) {
		return compilation{}, new(unexpandedImport())
	}
	if len(result.Errors) > 0 {
		return compilation{}, new(describeFailure(result.Errors[0]))
	}
	compiled := compilation{directive: r.directive(result.Metafile), imported: r.imported}
	for _, file := range result.OutputFiles {
		if path.Ext(file.Path) == ".js" {
			compiled.script = string(file.Contents)
		} else {
			compiled.sourceMap = file.Contents
		}
	}
	if len(compiled.script) > maxScriptBytes {
		problem := fmt.Sprintf("it bundles to more than %d MiB", maxScriptBytes>>20)
		return compiled, &response{Problem: problem, Hint: "import less, and name imports by literal paths"}
	}
	return compiled, nil
}

// directive makes the script strict, unless it holds a CommonJS file that is not:
// strict code nearly always runs unchanged in sloppy mode, but not the reverse.
func (r *resolver) directive(metafile string) string {
	var meta struct {
		Inputs map[string]struct {
			Format string `json:"format"`
		} `json:"inputs"`
	}
	_ = json.Unmarshal([]byte(metafile), &meta) // It is esbuild's own.
	for name, input := range meta.Inputs {
		name, ok := strings.CutPrefix(name, spacePackage+":")
		if ok && input.Format == "cjs" && !strings.Contains(string(r.files[name]), "use strict") {
			return ""
		}
	}
	return `"use strict";`
}

func describeFailure(message api.Message) response {
	failure := response{Problem: "syntax error: " + message.Text}
	if cause, ok := message.Detail.(error); ok {
		failure.Problem, failure.Hint = message.Text, abi.AsError(cause).Hint
	} else if strings.HasPrefix(message.Text, "No matching export") {
		failure.Problem = strings.NewReplacer(spacePackage+":", "", moduleSuffix, "").Replace(message.Text)
	}
	if at := message.Location; at != nil {
		if file, ok := ownFile(at.File); ok {
			failure.Problem = fmt.Sprintf("%s:%d:%d: %s", file, at.Line, at.Column+1, failure.Problem)
		}
	}
	failure.Problem = fmt.Sprintf("%.1000s", failure.Problem)
	return failure
}

// ownFile returns the path in the package of a module that esbuild names.
func ownFile(module string) (string, bool) {
	return strings.CutPrefix(strings.TrimSuffix(module, moduleSuffix), spacePackage+":")
}

func (r *resolver) onResolve(args api.OnResolveArgs) (api.OnResolveResult, error) {
	if args.Namespace == spaceBuiltin {
		return resolveOwn(args)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	importer := cmp.Or(strings.TrimSuffix(args.Importer, moduleSuffix), sibylEntry)
	if name, ok := builtinName(args.Path); ok {
		r.imported[name] = append(r.imported[name], importer)
		if name == "module" {
			r.noteRequirable()
		}
		return api.OnResolveResult{Namespace: spaceBuiltin, Path: name}, nil
	}
	file, err := r.resolve(path.Dir(importer), args.Path, args.Kind == api.ResolveJSRequireCall)
	switch {
	case errors.Is(err, errEmpty):
		return api.OnResolveResult{Namespace: spaceBuiltin, Path: emptyModule}, nil
	case err != nil && args.Kind != api.ResolveJSImportStatement:
		// As in Node, it fails only if it is reached: the dependency may be optional.
		message := strings.TrimSuffix(err.Error()+": "+abi.AsError(err).Hint, ": ") + "."
		return api.OnResolveResult{Namespace: spaceMissing, Path: message}, nil
	case err != nil:
		return api.OnResolveResult{}, err
	case r.isModule(file):
		file += moduleSuffix
	}
	return api.OnResolveResult{Namespace: spacePackage, Path: file}, nil
}

// noteRequirable records the modules that createRequire can load, as imported by no file in particular.
func (r *resolver) noteRequirable() {
	for _, name := range []string{"assert", "buffer", "crypto", "events", "os", "stream", "url", "util"} {
		if r.imported[name] == nil {
			r.imported[name] = []string{}
		}
	}
}

func (r *resolver) onLoad(args api.OnLoadArgs) (api.OnLoadResult, error) {
	switch args.Namespace {
	case spaceDisk:
		return api.OnLoadResult{}, errOnDisk
	case spaceBuiltin:
		return loadOwn(args)
	case spaceMissing:
		return api.OnLoadResult{Contents: new("module.exports = {}; " + throwNotFound(quote(args.Path)))}, nil
	}
	file := strings.TrimSuffix(args.Path, moduleSuffix)
	source, loader := string(r.files[file]), api.LoaderJS
	switch path.Ext(file) {
	case ".json":
		return api.OnLoadResult{Contents: &source, Loader: api.LoaderJSON}, nil
	case ".ts", ".mts", ".cts":
		loader = api.LoaderTS
	case ".node", ".wasm":
		source = "throw new Error(" + quote(file+" cannot be loaded: a plugin has no native code or WebAssembly") + ")"
	}
	source = r.expandComputedImports(file, supplyNodeVersion(source))
	// In a string the escape spells the same letter. In a comment it names no map for esbuild to read.
	source = strings.ReplaceAll(source, " sourceMappingURL=", ` sourceMappingUR\u004c=`)
	return api.OnLoadResult{Contents: &source, Loader: loader}, nil
}

func throwNotFound(message string) string {
	return "throw Object.assign(new Error(" + message + `), {code: "MODULE_NOT_FOUND"});`
}

func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // It fails only for bytes that are no UTF-8, which it replaces.
	return string(quoted)
}
