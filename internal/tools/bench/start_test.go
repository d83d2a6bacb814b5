//go:build linux

package bench

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/grotto-run/grotto/internal/testenv"
)

func (b *bench) finds(program string, args ...string) func() {
	return func() { testenv.Equal(b, b.run(program, args...), "found q") }
}

func BenchmarkStart(tb *testing.B) {
	b, crowded, large := newBench(tb), newBench(tb), newBench(tb)
	small, big := b.install("p0", oneLine("p0"))+"/main.js", large.install("large", largePlugin)+"/main.js"
	for i := range 200 {
		crowded.install(fmt.Sprint("p", i), oneLine(fmt.Sprint("p", i)))
	}
	search := []string{"search", "q", "--plugin", "p0"}
	ms := inTurn(41,
		b.finds(grotto, search...), b.finds("node", "call.mjs", small), b.finds(native("@deno/*/deno"), "run", "--allow-read", "call.mjs", small),
		crowded.finds(grotto, search...), large.finds(grotto, "search", "q", "--plugin", "large"), large.finds("node", "call.mjs", big),
		func() {
			testenv.Holds(b, b.run(grotto, "parse", filepath.Join(testenv.Root(), "examples", "page.html")), "# Flatbread")
		})
	first := inTurn(5, func() {
		fresh := &bench{tb, b.dir, append(b.env, "GROTTO_CACHE_DIR="+b.TempDir()+"/cache")}
		fresh.finds(grotto, search...)()
	})
	compare("a process, through a one-line plugin", ms[0], ms[1], "ms", "Node", "<= 0.35")
	compare("the same", ms[0], ms[2], "ms", "Deno", "<= 1")
	compare("the same, with 200 packages", ms[3], ms[0], "ms", "with one", "<= 1.3")
	compare("the same, through 1.5 MB of npm code", ms[4], ms[5], "ms", "Node", "<= 0.4")
	compare("parse of a small page", ms[6], ms[1], "ms", "Node's one-line plugin", "<= 0.2")
	compare("the very first run", first[0], ms[1], "ms", "Node's one-line plugin", "<= 25")
}
