package page

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/view"
	"github.com/grotto-run/grotto/internal/meter"
	"github.com/grotto-run/grotto/internal/testenv"
)

// samples returns each page of testdata/pages, with its right Markdown.
func samples(t testing.TB) map[string][2]string {
	paths, _ := filepath.Glob("../../../testdata/pages/*.txtar")
	all := map[string][2]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		testenv.OK(t, err)
		files := txtar.Parse(data).Files
		all[filepath.Base(path)] = [2]string{string(files[0].Data), strings.TrimSpace(string(files[1].Data))}
	}
	testenv.Equal(t, len(all) > 0, true)
	return all
}

func TestPages(t *testing.T) {
	for name, sample := range samples(t) {
		t.Run(name, func(t *testing.T) {
			read, err := FromHTML(meter.Unlimited(t.Context()), sample[0], "https://example.com/a/b")
			testenv.OK(t, err)
			testenv.Equal(t, read.Markdown, sample[1])
		})
	}
}

func TestNoPartOfAPageSwells(t *testing.T) {
	long := strings.Repeat("a,", 100_000)
	read, err := FromHTML(meter.Unlimited(t.Context()), `<title>`+long+`</title><meta name="keywords" content="`+long+`"><p>text`, "")
	testenv.OK(t, err)
	testenv.Equal(t, utf8.RuneCountInString(read.Title), maxFactRunes+1)
	testenv.Equal(t, len(read.Metadata.Keywords), 100)

	links := strings.Repeat("[a](b)", 10_000)
	read, err = FromExtractor(meter.Unlimited(t.Context()), []byte(`{"markdown": "`+links+`", "metadata": {"author": "`+long+`"}}`), "", "https://example.com/"+long[:2000]+"/")
	testenv.OK(t, err)
	testenv.Equal(t, utf8.RuneCountInString(read.Metadata.Author), maxFactRunes+1)
	testenv.Equal(t, strings.Count(read.Markdown, "[a]("), 10_000)
	testenv.Equal(t, len(read.Markdown) < 2<<20, true)
}

// FuzzPage checks that any page can be read in parts, which together lose nothing.
func FuzzPage(f *testing.F) {
	for _, sample := range samples(f) {
		f.Add(sample[0], uint8(40))
	}
	f.Fuzz(func(t *testing.T, source string, size uint8) {
		read, err := FromHTML(meter.Unlimited(t.Context()), source, "https://example.com/")
		if err != nil {
			testenv.Equal(t, abi.AsError(err).Code != abi.CodeInternal, true)
			return
		}
		for _, format := range []abi.Format{abi.FormatMarkdown, abi.FormatText} {
			whole, _ := view.Of(read.Markdown, view.Options{Format: format})
			var joined string
			for options := (view.Options{Format: format, MaxChars: int(size) + 1}); ; {
				part, err := view.Of(read.Markdown, options)
				testenv.OK(t, err)
				testenv.Equal(t, utf8.RuneCountInString(part.Text) <= options.MaxChars, true)
				if joined, options.Offset = joined+part.Text, part.NextOffset; part.NextOffset == 0 {
					break
				}
			}
			testenv.Equal(t, strings.Join(strings.Fields(joined), ""), strings.Join(strings.Fields(whole.Text), ""))
		}
	})
}
