//go:build linux

package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/internal/tools/labelled"
)

// BenchmarkCrawl reads the library reference of Python's manual from loopback, and parses the same files.
func BenchmarkCrawl(tb *testing.B) {
	b := newBench(tb)
	dir, err := labelled.Manual{Package: "python3.11-doc"}.Dir()
	testenv.OK(b, err)
	root := filepath.Join(dir, "usr", "share", "doc", "python3.11", "html")
	files, err := filepath.Glob(filepath.Join(root, "library", "*.html"))
	testenv.OK(b, err)
	server := httptest.NewServer(http.FileServer(http.Dir(root)))
	defer server.Close()
	crawl := []string{"crawl", server.URL + "/library/", "--max-pages", "1000", "--json"}

	read := strings.Count(b.run(grotto, crawl...), `"depth":`)
	compare("pages that a crawl reads", float64(read), float64(len(files)), "", "files", ">= 1")
	var ours, theirs []float64
	for range 3 {
		crawling, _ := b.cost(grotto, crawl...)
		parsing, _ := b.cost(grotto, append([]string{"parse", "--json"}, files...)...)
		ours, theirs = append(ours, crawling), append(theirs, parsing)
	}
	compare("CPU time of the crawl", median(ours), median(theirs), "ms", "parse of its files", "<= 1.5")
}

// BenchmarkCrawlMemory reads more and more pages of one size, so that only their count differs.
func BenchmarkCrawlMemory(tb *testing.B) {
	b := newBench(tb)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<!doctype html><a href="%sa">On</a> <a href="%[1]sb">Or</a>%s`,
			r.URL.Path, strings.Repeat("<p>"+strings.Repeat("These are the words of "+r.URL.Path+". ", 20), 50))
	}))
	defer server.Close()
	peak := func(pages string) float64 {
		_, memory := b.cost(grotto, "crawl", server.URL, "--max-pages", pages, "--max-depth", "20", "--json")
		return memory
	}
	compare("peak memory of a crawl of 2,000 pages", peak("2000"), peak("200"), "MiB", "of 200", "<= 1.25")
}
