package leak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime"
	"github.com/grotto-run/grotto/runtime/core"
)

var pool = sync.OnceValue(func() *runtime.Pool {
	return runtime.NewPool(runtime.PoolOptions{PagesInMemoryMiB: 64, CacheDir: testenv.CacheDir()})
})

// variableNames are the variables that a package may be granted.
var variableNames = []string{"REGION", "TOKEN"}

// valueOf returns a variable's value, which is its mark.
func valueOf(variable string) string {
	return "zq" + strings.ToLower(strings.ReplaceAll(variable, "_", ""))
}

// A world is one user, with a network.
type world struct {
	*testing.T
	random  *rand.Rand
	network *network
	options runtime.Options
	engine  *runtime.Engine
	// kinds holds the kind of each package's plugin, which has the package's name.
	kinds []abi.Kind
	// agreed holds each line of consent that the user has been asked about, for each package.
	agreed [][]advice.Line
	// policyHosts says what the policy allows, in the test's own terms. It is nil if there is no policy.
	policyHosts func(hostname string) bool
	// history says how the world came to be as it is.
	history []string
	// consentWhenKept holds, for each mark that has been stored, the consent of the packages that were running then.
	consentWhenKept map[string]consent
	// laterArrivals counts the arrivals of such marks in later calls.
	laterArrivals int
}

func newWorld(t *testing.T, seed int) *world {
	w := &world{T: t, random: rand.New(rand.NewPCG(uint64(seed), 0)), network: newNetwork(t)}
	w.consentWhenKept = map[string]consent{}
	variables := []abi.Variable{
		{Name: "CLIENT", Value: "client"},
		{Name: keyVariable, Value: valueOf(keyVariable)},
		{Name: "EXA_BASE_URL", Value: "https://" + exaHost},
		{Name: "EXA_API_KEY", Value: valueOf("EXA_API_KEY")},
		{Name: "SIBYL_CRAWL4AI_URL", Value: "http://" + crawlHost},
		{Name: headerVariable, Value: valueOf(headerVariable)},
		{Name: "SIBYL_SEARXNG_URL", Value: "http://" + searxHost},
	}
	for _, name := range variableNames {
		variables = append(variables, abi.Variable{Name: name, Value: valueOf(name)})
	}
	w.options = runtime.Options{
		Pool:    pool(),
		Render:  true,
		Resolve: w.network.resolve,
		Dial:    w.network.Dial,
		Config: abi.Config{
			CAFile:    w.network.CAFile,
			Variables: variables,
			Headers:   map[string]map[string]string{headerHost: {"X-Token": "${" + headerVariable + "}"}},
			Engines:   []string{"searxng"},
			Plugins:   map[abi.Kind]string{},
		},
	}
	if w.chance(0.2) {
		w.options.Config.Proxy = "http://" + proxyHost
		w.note("the proxy is used")
	}
	w.options.Funcs = w.funcs()
	var err error
	w.engine, err = core.NewWithKit(w.options, kitWithScripts())
	testenv.OK(t, err)
	t.Cleanup(func() { w.engine.Close() })
	for _, change := range firstChanges {
		change(w)
	}
	return w
}

func pick[T any](w *world, choices []T) T { return choices[w.random.IntN(len(choices))] }

func (w *world) chance(probability float64) bool { return w.random.Float64() < probability }

// note adds to the history. Values that are not strings are written as JSON.
func (w *world) note(parts ...any) {
	for i, part := range parts {
		if _, isText := part.(string); !isText {
			encoded, _ := json.Marshal(part, json.Deterministic(true))
			parts[i] = string(encoded)
		}
	}
	w.history = append(w.history, strings.TrimSpace(fmt.Sprintln(parts...)))
}

func (w *world) stopIfFailed() {
	if w.Failed() {
		w.Fatalf("that came after:\n%s", strings.Join(w.history, "\n"))
	}
}

// update has the engine follow a change of the options.
func (w *world) update() {
	options := w.options
	options.Packages = slices.Clone(options.Packages)
	testenv.OK(w, w.engine.Update(options))
}

func (w *world) plugins() []abi.PluginInfo {
	plugins, err := w.engine.Plugins(w.Context())
	testenv.OK(w, err)
	return plugins
}

// exports holds the code that declares a plugin of each kind that is not a SilbylPlugin.
var exports = map[abi.Kind]string{
	abi.KindEngine: `export const searchEngine = { name, async search(query) {
		const snippet = await probe(query);
		const urls = snippet.match(/http:[^)]+/g) ?? ["http://news.example.com/"];
		return urls.map((url) => ({ title: "A result", url, snippet }));
	} };`,
	abi.KindExtractor: `export const extractor = { name, canHandle: () => true, async extract(html) {
		const markdown = await probe(html);
		return markdown.startsWith("[") ? { markdown } : null;
	} };`,
}

const sibylExport = `export const SilbylPlugin = { name, type, fn: (...all) => probe(all.slice(0, -1).join(" "), all.at(-1)) };`

func routeNames(t testing.TB) (names []string) {
	paths, err := filepath.Glob("testdata/routes/*.js")
	testenv.OK(t, err)
	for _, path := range paths {
		if name := strings.TrimSuffix(filepath.Base(path), ".js"); name != "none" {
			names = append(names, name)
		}
	}
	return names
}

// newPackage returns a package of one plugin that runs the probe.
func newPackage(t testing.TB, index int, of abi.Kind) runtime.Package {
	name := fmt.Sprint("p", index)
	files := pack.Files{}
	copyFile := func(path string) {
		data, err := os.ReadFile(filepath.Join("testdata", path))
		testenv.OK(t, err)
		files[path] = data
	}
	copyFile("probe.js")
	table := "export const routes = {};\n"
	for _, route := range append(routeNames(t), "none") {
		copyFile("routes/" + route + ".js")
		table += fmt.Sprintf("import %[1]s from './routes/%[1]s.js'; routes.%[1]s = %[1]s;\n", route)
	}
	files["routes.js"] = []byte(table)

	self, err := json.Marshal([]any{name, of, index, probedHosts, variableNames})
	testenv.OK(t, err)
	files["self.js"] = fmt.Appendf(nil, "export const [name, type, index, hosts, variables] = %s;", self)
	export, isOwn := exports[of]
	if !isOwn {
		export = sibylExport
	}
	files["main.js"] = []byte("import { name, type } from './self.js'; import { probe } from './probe.js';\n" + export)

	open := func(context.Context) (map[string][]byte, error) { return files, nil }
	return runtime.Package{Name: name, Hash: pack.Hash(files), Open: open}
}
