package bundle

import (
	"errors"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/jsonfile"
	"github.com/grotto-run/grotto/internal/pack"
)

// extensions are tried in this order for a path that has none.
var extensions = []string{".js", ".json", ".mjs", ".cjs", ".ts", ".mts", ".cts"}

// errEmpty says that a module is replaced by an empty one.
var errEmpty = errors.New("empty module")

// A resolver finds modules among a package's files, as Node does.
type resolver struct {
	files pack.Files
	mu    sync.Mutex
	// manifests holds each folder's package.json, or nil.
	manifests map[string]*manifest
	imported  imports
}

type manifest struct {
	dir     string
	Name    any            `json:"name"`
	Type    any            `json:"type"`
	Main    any            `json:"main"`
	Module  any            `json:"module"`
	Browser any            `json:"browser"`
	Exports jsontext.Value `json:"exports"`
	Imports jsontext.Value `json:"imports"`
}

func newResolver(files pack.Files) *resolver {
	return &resolver{files: files, manifests: map[string]*manifest{}, imported: imports{}}
}

func (r *resolver) manifestIn(dir string) *manifest {
	found, ok := r.manifests[dir]
	if !ok {
		found = &manifest{dir: dir}
		if jsonfile.Lenient("", r.files[path.Join(dir, "package.json")], found) != nil {
			found = nil
		}
		r.manifests[dir] = found
	}
	return found
}

// scope returns the nearest package.json at or above dir.
func (r *resolver) scope(dir string) *manifest {
	for ; ; dir = path.Dir(dir) {
		if found := r.manifestIn(dir); found != nil {
			return found
		}
		if dir == "." {
			return &manifest{dir: dir}
		}
	}
}

var moduleSyntax = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^(import|export)[ {*]`) })

// isModule reports whether Node would take a .js file for an ES module.
func (r *resolver) isModule(file string) bool {
	if path.Ext(file) != ".js" {
		return false
	}
	if strings.Contains(file, "node_modules/") {
		return r.scope(path.Dir(file)).Type == "module"
	}
	return moduleSyntax().Match(r.files[file])
}

// resolve returns the file that a module in dir means by specifier.
func (r *resolver) resolve(dir, specifier string, required bool) (string, error) {
	var file string
	scope := r.scope(dir)
	first, _, _ := strings.Cut(specifier, "/")
	switch {
	case first == "." || first == "..":
		target := path.Join(dir, specifier)
		if target == ".." || strings.HasPrefix(target, "../") {
			return "", outside(specifier)
		}
		file = r.fileOrFolder(target)
	case first == "" || strings.ContainsAny(first, `:\`):
		return "", outside(specifier)
	case first[0] == '#':
		target := mapSubpath(scope.Imports, specifier, required)
		if target != "" && target[0] != '#' {
			return r.resolve(scope.dir, target, required)
		}
	default:
		var installed bool
		file, installed = r.dependency(dir, specifier, required)
		if !installed {
			if replacements, _ := scope.Browser.(map[string]any); replacements[specifier] == false {
				return "", errEmpty
			}
			return "", abi.Errorf(abi.CodeInvalidPlugin, "the dependency %q is not in the package", specifier).
				WithHint("vendor it: run npm install in the package's folder, and ship its node_modules with it")
		}
	}
	if file == "" {
		return "", abi.Errorf(abi.CodeInvalidPlugin, "cannot find the module %q", specifier)
	}
	return r.portable(file)
}

func outside(specifier string) error {
	return abi.Errorf(abi.CodeInvalidPlugin, "the import %q is outside the package", specifier).
		WithHint("copy that module into the package")
}

func (r *resolver) dependency(dir, specifier string, required bool) (file string, installed bool) {
	parts := strings.Split(specifier, "/")
	nameParts := 1
	if specifier[0] == '@' {
		nameParts = min(2, len(parts))
	}
	name := strings.Join(parts[:nameParts], "/")
	subpath := strings.Join(append([]string{"."}, parts[nameParts:]...), "/")
	exported := func(m *manifest) string {
		if target := mapSubpath(m.Exports, subpath, required); target != "" {
			return r.file(path.Join(m.dir, target))
		}
		return ""
	}
	if self := r.scope(dir); self.Name == name && self.Exports != nil {
		return exported(self), true
	}
	for ; ; dir = path.Dir(dir) {
		root := path.Join(dir, "node_modules", name)
		found := r.manifestIn(root)
		if found != nil && found.Exports != nil {
			return exported(found), true
		}
		file = r.fileOrFolder(path.Join(root, subpath))
		if file != "" || found != nil || dir == "." {
			return file, file != "" || found != nil
		}
	}
}

func (r *resolver) file(name string) string {
	candidates := []string{name}
	for _, extension := range extensions {
		candidates = append(candidates, name+extension)
	}
	// TypeScript imports a file by the name that it would have after a build.
	if stem, ok := strings.CutSuffix(name, "js"); ok {
		candidates = append(candidates, stem+"ts")
	}
	for _, candidate := range candidates {
		if _, ok := r.files[candidate]; ok {
			return candidate
		}
	}
	return ""
}

func (r *resolver) fileOrFolder(name string) string {
	candidates := []string{name}
	if found := r.manifestIn(name); found != nil {
		for _, field := range []any{found.Main, found.Module} {
			if main, ok := field.(string); ok {
				candidates = append(candidates, path.Join(name, main), path.Join(name, main, "index"))
			}
		}
	}
	for _, candidate := range append(candidates, path.Join(name, "index")) {
		if file := r.file(candidate); file != "" {
			return file
		}
	}
	return ""
}

// portable returns the file that the "browser" field puts in place of one that
// needs what a guest lacks. It keeps any other, since a browser's build may need a DOM.
func (r *resolver) portable(file string) (string, error) {
	scope := r.scope(path.Dir(file))
	replacements, _ := scope.Browser.(map[string]any)
	if main, ok := scope.Browser.(string); ok {
		replacements = map[string]any{".": main}
	}
	for from, to := range replacements {
		if r.fileOrFolder(path.Join(scope.dir, from)) != file || !needsSystem(r.files[file]) {
			continue
		}
		target, ok := to.(string)
		if !ok {
			return "", errEmpty
		}
		if replacement := r.file(path.Join(scope.dir, target)); replacement != "" {
			return replacement, nil
		}
	}
	return file, nil
}
