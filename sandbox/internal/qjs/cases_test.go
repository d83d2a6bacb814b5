package qjs

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/grotto-run/grotto/internal/testenv"
)

// generators names the scripts in testdata that make cases from seeds, and how many cases of each a test runs.
// GROTTO_TEST_CASES multiplies those counts.
var generators = []struct {
	name  string
	count int
}{
	{"patterns", 600}, {"programs", 200}, {"strings", 400}, {"collections", 300},
	{"json", 400}, {"numbers", 1000}, {"dates", 1000},
}

// Compiling takes seconds, so the tests share each engine, and keep its code between runs.
var (
	patchedEngine   = sync.OnceValues(func() (*Engine, error) { return compileVariant(variant{}) })
	unpatchedEngine = sync.OnceValues(func() (*Engine, error) { return compileVariant(variant{unpatched: true}) })
)

func compileVariant(wanted variant) (*Engine, error) {
	module, err := rewrite(wanted)
	if err != nil {
		return nil, err
	}
	return compile(module.Encode(), filepath.Join(testenv.CacheDir(), "variants"))
}

// A guest evaluates scripts in an engine that has no globals of ours.
type guest struct {
	clockHost
	instance *Instance
	result   string
}

func (g *guest) Answer(args []any) (any, error) {
	g.result, _ = args[0].(string)
	return nil, nil
}

func newGuest(t testing.TB, engine func() (*Engine, error)) *guest {
	const kernel = `(answer) => (source) => {
		try { answer(String((0, eval)(source))) } catch (error) { answer("uncaught " + error) }
	}`
	compiled, err := engine()
	testenv.OK(t, err)
	g := new(guest)
	g.instance, err = compiled.Boot(g, "kernel.js", kernel)
	testenv.OK(t, err)
	t.Cleanup(g.instance.Close)
	return g
}

// evaluate returns the value of a script, as a string.
func (g *guest) evaluate(t testing.TB, source string) string {
	t.Helper()
	testenv.OK(t, g.instance.Enter(source))
	return g.result
}

// casesScript returns a script whose value has a line for each of some seeds.
func casesScript(t testing.TB, generator, peer string, first, count int) string {
	shared, err := os.ReadFile(filepath.Join("testdata", "cases.js"))
	testenv.OK(t, err)
	own, err := os.ReadFile(filepath.Join("testdata", generator+".js"))
	testenv.OK(t, err)
	return fmt.Sprintf("%s{%s}\ndescribeCases(%d, %d, %q)", shared, own, first, count, peer)
}

func scaled(count int) int {
	factor, _ := strconv.Atoi(os.Getenv("GROTTO_TEST_CASES"))
	return count * max(factor, 1)
}

// compareCases reports the first few cases in which we differ from a peer.
func compareCases(t testing.TB, ours, theirs string, count int) {
	t.Helper()
	got, want := strings.Split(ours, "\n"), strings.Split(strings.TrimSuffix(theirs, "\n"), "\n")
	if len(got) != count || len(want) != count || strings.HasPrefix(ours, "uncaught") {
		t.Fatalf("the generator failed:\nours   %.300s\ntheirs %.300s", ours, theirs)
	}
	differences := 0
	for i := range got {
		if got[i] == want[i] {
			continue
		}
		differences++
		if differences > 8 {
			continue
		}
		same := 0
		for same < min(len(got[i]), len(want[i])) && got[i][same] == want[i][same] {
			same++
		}
		from := max(same-40, 0)
		t.Errorf("seed %.900s\nours   ...%.120s\ntheirs ...%.120s", got[i][:same], got[i][from:], want[i][from:])
	}
	if differences > 0 {
		t.Errorf("%d of %d cases differ", differences, count)
	}
}

func TestSameAsNode(t *testing.T) {
	node := testenv.Program(t, "node")
	for _, generator := range generators {
		t.Run(generator.name, func(t *testing.T) {
			count := scaled(generator.count)
			script := casesScript(t, generator.name, "node", 0, count)
			command := exec.Command(node, "--print", `(0, eval)(fs.readFileSync(0, "utf8"))`)
			command.Stdin, command.Stderr, command.Env = strings.NewReader(script), os.Stderr, []string{"TZ=UTC"}
			want, err := command.Output()
			testenv.OK(t, err)
			compareCases(t, newGuest(t, patchedEngine).evaluate(t, script), string(want), count)
		})
	}
}

func compareWithOriginal(t *testing.T, generator string, first, count int) {
	script := casesScript(t, generator, "original", first, count)
	want := newGuest(t, unpatchedEngine).evaluate(t, script)
	compareCases(t, newGuest(t, patchedEngine).evaluate(t, script), want, count)
}

func TestSameAsOriginal(t *testing.T) {
	for _, generator := range generators {
		t.Run(generator.name, func(t *testing.T) { compareWithOriginal(t, generator.name, 1<<24, scaled(generator.count)/2) })
	}
}

// FuzzPatch compares the patched engine with the original, from any seed.
func FuzzPatch(f *testing.F) {
	f.Add(uint8(0), int32(1))
	f.Fuzz(func(t *testing.T, generator uint8, seed int32) {
		compareWithOriginal(t, generators[int(generator)%len(generators)].name, int(seed), 50)
	})
}

// TestPatchLeaksNothing runs the same cases over and over. A reference that is never released would add up.
func TestPatchLeaksNothing(t *testing.T) {
	for _, generator := range generators {
		t.Run(generator.name, func(t *testing.T) {
			g, count := newGuest(t, patchedEngine), scaled(generator.count)/4
			g.evaluate(t, casesScript(t, generator.name, "node", 0, count))
			allocated := func() int {
				g.evaluate(t, fmt.Sprintf(`describeCases(0, %d, "node"); gc()`, count))
				return int(g.instance.word(g.instance.layout.Runtime + runtimeMallocSize))
			}
			// A block that lasts can be a little larger than the one that it replaces.
			const allowedBytes = 128
			before := allocated()
			if grown := allocated() - before; grown > allowedBytes {
				t.Errorf("%d cases left %d more bytes allocated", count, grown)
			}
		})
	}
}
