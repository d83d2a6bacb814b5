package bundle

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/evanw/esbuild/pkg/api"
)

// modules holds grotto's own modules, and those of Node's that a guest has. Only
// those that a package imports become part of it.
//
//go:embed modules
var modules embed.FS

// revision is raised when the same files would bundle differently.
const revision = "4"

// Version changes whenever a package might bundle differently.
var Version = sync.OnceValue(func() string {
	hash := sha256.New()
	// Reading embedded files cannot fail.
	_ = fs.WalkDir(modules, "modules", func(name string, _ fs.DirEntry, _ error) error {
		source, _ := modules.ReadFile(name)
		hash.Write(source)
		return nil
	})
	return fmt.Sprintf("%s.%.8x", revision, hash.Sum(nil))
})

// grottoModules are imported as "grotto:NAME", and are in modules/NAME.js.
var grottoModules = []string{"host", "html", "storage"}

// provided are the modules of Node's that have a file in modules/, and the packages that would need sockets.
var provided = []string{
	"assert", "async_hooks", "buffer", "console", "crypto", "diagnostics_channel", "events", "fs", "http", "module",
	"net", "node-fetch", "os", "path", "querystring", "stream", "stream/consumers", "stream/web", "string_decoder",
	"timers", "timers/promises", "tls", "undici", "url", "util", "v8", "zlib",
}

// aliasOf returns the exports of a module that needs no file of its own, or "".
func aliasOf(name string) string {
	return map[string]string{
		"assert/strict":   `require("node:assert").strict`,
		"https":           `require("./http-client.js").client("https:")`,
		"path/posix":      `require("node:path")`,
		"perf_hooks":      "{ performance }",
		"process":         "process",
		"stream/promises": `require("node:stream").promises`,
		"tty":             "{ isatty: () => false }",
		"util/types":      `require("./types.js")`,
	}[name]
}

// emptyModule stands for one that a "browser" field leaves out.
const emptyModule = "empty"

const notProvided = "grotto does not provide it"

// whyWithheld returns the reason that a guest lacks all or nearly all of a module of Node's, or "".
func whyWithheld(name string) string {
	switch name {
	case "fs", "fs/promises":
		return "a plugin has no files"
	case "http2", "net", "tls", "dgram", "dns", "dns/promises":
		return "a plugin has no sockets: use fetch"
	case "child_process", "cluster", "worker_threads":
		return "a plugin cannot start processes or threads"
	case "constants", "domain", "inspector", "path/win32", "readline", "readline/promises", "repl", "v8", "vm", "wasi":
		return notProvided
	}
	return ""
}

// builtinName returns the name of the module, if specifier means one of ours or Node's.
// The name of a module that has no source starts with "node:".
func builtinName(specifier string) (string, bool) {
	if name, ok := strings.CutPrefix(specifier, "grotto:"); ok {
		return name, slices.Contains(grottoModules, name)
	}
	name, prefixed := strings.CutPrefix(specifier, "node:")
	if aliasOf(name) != "" || slices.Contains(provided, name) {
		return name, true
	}
	return "node:" + name, prefixed || whyWithheld(name) != ""
}

// resolveOwn resolves what one of our modules imports.
func resolveOwn(args api.OnResolveArgs) (api.OnResolveResult, error) {
	name, isBuiltin := builtinName(args.Path)
	if !isBuiltin {
		name = path.Join(path.Dir(fileOf(args.Importer)), strings.TrimSuffix(args.Path, ".js"))
	}
	return api.OnResolveResult{Namespace: spaceBuiltin, Path: name}, nil
}

// fileOf returns the name in modules/ of a module. Node's "timers/promises" is "timers-promises" there.
func fileOf(name string) string {
	if _, isPublic := builtinName(name); isPublic {
		return strings.ReplaceAll(name, "/", "-")
	}
	return name
}

func loadOwn(args api.OnLoadArgs) (api.OnLoadResult, error) {
	return api.OnLoadResult{Contents: new(builtinSource(args.Path))}, nil
}

func builtinSource(name string) string {
	if name == emptyModule {
		return "module.exports = {}"
	}
	if bare, ok := strings.CutPrefix(name, "node:"); ok {
		reason := whyWithheld(bare)
		if reason == "" {
			reason = notProvided
		}
		return fmt.Sprintf(`module.exports = require("./withheld.js")(%s, %s)`, quote(name), quote(reason))
	}
	source := "module.exports = " + aliasOf(name)
	if file, err := modules.ReadFile(path.Join("modules", fileOf(name)+".js")); err == nil {
		source = string(file)
	}
	if _, isPublic := builtinName(name); isPublic {
		source += fmt.Sprintf("\nObject.assign(module.exports, __extras.members[%q]);", "node:"+name)
	}
	return source
}

var importedName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:require\(|from) ?["'](?:node:)?([a-z_/2]+)["']`)
})

// needsSystem reports whether a source imports a module that a guest lacks, or has only a part of.
func needsSystem(source []byte) bool {
	partial := []string{"async_hooks", "diagnostics_channel", "http", "https", "stream/consumers", "zlib"}
	return slices.ContainsFunc(importedName().FindAllSubmatch(source, -1), func(match [][]byte) bool {
		return whyWithheld(string(match[1])) != "" || slices.Contains(partial, string(match[1]))
	})
}

var assumesNode = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`process\.versions\.node(\.split|\.match|\.replace|\}|;?\r?\n)`)
})

// supplyNodeVersion gives a version of Node to a file that takes one for granted. A guest has no
// process.versions.node, so that the files which test for it take their portable path.
func supplyNodeVersion(source string) string {
	if !strings.Contains(source, "process.versions.node") {
		return source
	}
	for _, test := range []string{"typeof process", "!process.versions", "process.versions &&", "&& process.versions"} {
		if strings.Contains(source, test) {
			return source
		}
	}
	return assumesNode().ReplaceAllString(source, "process.version.slice(1)$1")
}
