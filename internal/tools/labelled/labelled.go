// Package labelled reads the public sets of pages with their right text.
package labelled

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/internal/testenv"
)

// The sets, by their files.
const (
	WCXB = "pages/wcxb-dev.jsonl.xz"
	News = "pages/news.jsonl.xz"
)

// A Page is a line of a set.
type Page struct {
	Set                       string `json:"-"`
	ID, URL, Type, HTML, Text string
}

// Read returns the pages of some sets. It needs the xz program.
func Read(sets ...string) (pages []Page, err error) {
	for _, set := range sets {
		path := filepath.Join(testenv.DataDir(), set)
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("%w: set GROTTO_TEST_DATA to the folder of the public test sets", err)
		}
		xz := exec.Command("xz", "-dc", path)
		lines, err := xz.StdoutPipe()
		if err == nil {
			err = xz.Start()
		}
		decoder := jsontext.NewDecoder(lines, jsontext.AllowInvalidUTF8(true))
		for err == nil && decoder.PeekKind() != 0 {
			page := Page{Set: set}
			err = json.UnmarshalDecode(decoder, &page, json.MatchCaseInsensitiveNames(true))
			pages = append(pages, page)
		}
		if err == nil {
			err = xz.Wait()
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", path, err)
		}
	}
	return pages, nil
}

// CPU returns the time that this process has spent computing, on all cores.
func CPU() time.Duration {
	runtime.GC() // The figures are brought up to date by a collection.
	samples := []metrics.Sample{{Name: "/cpu/classes/total:cpu-seconds"}, {Name: "/cpu/classes/idle:cpu-seconds"}}
	metrics.Read(samples)
	return time.Duration((samples[0].Value.Float64() - samples[1].Value.Float64()) * float64(time.Second))
}
