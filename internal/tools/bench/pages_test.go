//go:build linux

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/internal/tools/labelled"
	"github.com/grotto-run/grotto/runtime"
)

// news writes the news pages to news.jsonl, and returns them.
func (b *bench) news() []labelled.Page {
	testenv.Data(b, labelled.News)
	pages, err := labelled.Read(labelled.News)
	testenv.OK(b, err)
	var lines strings.Builder
	for _, page := range pages {
		testenv.OK(b, json.NewEncoder(&lines).Encode(map[string]string{"url": page.URL, "html": page.HTML}))
	}
	b.write("news.jsonl", lines.String())
	return pages
}

// cost returns the CPU time of a command in milliseconds, and its peak memory in MiB.
func (b *bench) cost(program string, args ...string) (cpu, memory float64) {
	b.Helper()
	// Our own child would report this process's peak, if that were higher.
	command := b.command("time", append([]string{"--format", "peak %M", program}, args...)...)
	var report strings.Builder
	command.Stderr = &report
	testenv.OK(b, command.Run())
	state := command.ProcessState
	return (state.UserTime() + state.SystemTime()).Seconds() * 1000, b.numberIn(report.String(), `peak (\d+)\n$`) / 1024
}

func BenchmarkExtract(tb *testing.B) {
	b := newBench(tb)
	count := float64(len(b.news()))
	var ours, theirs []float64
	for range 3 {
		cpu, _ := b.cost(grotto, "parse", "--jsonl", "news.jsonl")
		peer, _ := b.cost("node", "defuddle.mjs", "news.jsonl")
		ours, theirs = append(ours, cpu/count), append(theirs, peer/count)
	}
	compare("CPU time to extract a news page", median(ours), median(theirs), "ms", "cheerio+Defuddle+Turndown", "<= 0.05")
}

func BenchmarkExtractor(tb *testing.B) {
	b := newBench(tb)
	pages := b.news()
	b.install("p", `import { parseHTML } from "grotto:html";
	export const extractor = { name: "p", canHandle: () => true, extract(html) {
		const page = parseHTML(html);
		for (const node of page.querySelectorAll("script, style, nav, footer")) node.remove();
		const blocks = page.querySelectorAll("h1, h2, p").map((node) => node.textContent.trim());
		return { title: page.querySelector("title")?.textContent, markdown: blocks.join("\n\n") };
	} };`)
	engine := b.engine()
	var ours, theirs []float64
	for range 5 {
		began := time.Now()
		for _, page := range pages {
			_, err := engine.Call(b.Context(), runtime.Request{Plugin: "p", Input: abi.Input{URL: page.URL, Content: page.HTML}})
			testenv.OK(b, err)
		}
		ours = append(ours, time.Since(began).Seconds()*1000/float64(len(pages)))
		theirs = append(theirs, b.numberIn(b.run("node", "cheerio.mjs", "news.jsonl"), `([\d.]+) ms`))
	}
	compare("an extractor on grotto:html, a page", median(ours), median(theirs), "ms", "cheerio under Node", "<= 0.333")
}

// scales compares a command's cost at a size with its cost at ten times that.
func (b *bench) scales(what string, size int, prepare func(size int) (args []string)) {
	var cpu, memory [2][]float64
	for i, size := range []int{size, 10 * size} {
		args := prepare(size)
		for range 5 {
			spent, peak := b.cost(grotto, args...)
			cpu[i], memory[i] = append(cpu[i], spent), append(memory[i], peak)
		}
	}
	compare("ten times the "+what+": CPU", median(cpu[1]), median(cpu[0]), "ms", fmt.Sprint("at ", size), "<= 12")
	compare("ten times the "+what+": memory", median(memory[1]), median(memory[0]), "MiB", fmt.Sprint("at ", size), "<= 12")
}

func BenchmarkScale(tb *testing.B) {
	b := newBench(tb)
	for _, shape := range []struct{ name, before, unit string }{
		{"paragraphs", "", `<div class="c%d"><p>Some words, with <a href="/a">a link</a> in them, that read as a sentence.</p></div>`},
		{"table's width", "<table><tr><th>a<tr>", "<td>%d"},
		{"list's length", "<ol>", "<li>item %d"},
		{"cells with huge spans", "<table>", `<tr><td colspan="1000" rowspan="65534">%d<td>b`},
		{"spans in a line", "<p>", "<span><b>%d</b> _</span>"},
	} {
		b.scales(shape.name, 10_000, func(size int) []string {
			page := []byte("<!doctype html>" + shape.before)
			for i := range size {
				page = fmt.Appendf(page, shape.unit, i%100)
			}
			b.write("page.html", string(page))
			return []string{"parse", "page.html"}
		})
	}
	b.scales("packages", 100, func(size int) []string {
		for i := range size {
			b.install(fmt.Sprint("p", i), oneLine(fmt.Sprint("p", i)))
		}
		return []string{"plugin", "list"}
	})
	b = newBench(tb)
	b.scales("results", 1000, func(size int) []string {
		b.install("e", fmt.Sprintf(`export const searchEngine = { name: "e", search: (q) =>
			Array.from({ length: %d }, (_, i) => ({ url: "https://example.com/" + i, title: q + " result " + i, snippet: "Some words about it." })) }`, size))
		return []string{"search", "q", "--engines", "e", "--limit", "100"}
	})
}
