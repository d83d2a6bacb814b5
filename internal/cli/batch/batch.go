// Package batch reads the documents that a command is given, and works on many at once.
package batch

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/content/page"
	"github.com/grotto-run/grotto/internal/job"
)

// maxLineBytes leaves room for JSON's escapes in a document of the largest size.
const maxLineBytes = 2 * dom.MaxBytes

// An Item is one document, not yet read.
type Item struct {
	// Name is its file, and its line if it has one.
	Name string
	// Read returns an input that has the document, and its URL if it has one.
	Read func() (job.ParseInput, error)
}

func open(name string, stdin io.Reader) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(stdin), nil
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return nil, abi.Errorf(abi.CodeInvalidInput, "%s is a folder", name).
			WithHint("name the files in it, as in %s", filepath.Join(name, "*.html"))
	}
	file, err := os.Open(name)
	if err != nil && strings.Contains(name, "://") {
		return nil, abi.Errorf(abi.CodeInvalidInput, "%s is a URL, not a file", name).WithHint("use grotto fetch")
	} else if errors.Is(err, os.ErrNotExist) {
		return nil, abi.Errorf(abi.CodeNotFound, "there is no file %s", name)
	} else if err != nil {
		return nil, abi.Errorf(abi.CodeInvalidInput, "%w", err)
	}
	return file, nil
}

// ReadFile reads a document from a file, or for "-" from stdin.
func ReadFile(name string, stdin io.Reader) (job.Document, error) {
	file, err := open(name, stdin)
	if err != nil {
		return job.Document{}, err
	}
	defer file.Close()
	data, err := page.ReadAll(file)
	return job.Document{Data: data, MediaType: mediaTypeOf(name)}, err
}

// mediaTypeOf returns what a file's name says that it is. Its bytes may still overrule that.
func mediaTypeOf(name string) string {
	switch strings.ToLower(filepath.Ext(strings.TrimSuffix(name, ".gz"))) {
	case ".txt", ".md", ".markdown", ".json", ".csv":
		return "text/plain"
	case "":
		return ""
	}
	// Whatever is not named as something else is taken for HTML, which may be a fragment.
	return "text/html"
}

// File returns the item for a file.
func File(name string, stdin io.Reader) Item {
	return Item{name, func() (job.ParseInput, error) {
		document, err := ReadFile(name, stdin)
		return job.ParseInput{Document: document}, err
	}}
}

// Files returns an item for each file.
func Files(names []string, stdin io.Reader) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for _, name := range names {
			if !yield(File(name, stdin)) {
				return
			}
		}
	}
}

func failed(name string, err error) Item {
	return Item{name, func() (job.ParseInput, error) { return job.ParseInput{}, err }}
}

// Lines returns an item for each line of {"url", "html"} in the files.
func Lines(names []string, stdin io.Reader) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for _, name := range names {
			file, err := open(name, stdin)
			if err != nil && yield(failed(name, err)) {
				continue
			} else if err != nil {
				return
			}
			more := linesOf(name, file, yield)
			file.Close()
			if !more {
				return
			}
		}
	}
}

func linesOf(name string, file io.Reader, yield func(Item) bool) bool {
	reader := bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), 256<<10)
	for number := 1; ; number++ {
		var line []byte
		err := bufio.ErrBufferFull
		for errors.Is(err, bufio.ErrBufferFull) {
			var part []byte
			part, err = reader.ReadSlice('\n')
			if len(line) <= maxLineBytes {
				line = append(line, part...)
			}
		}
		place := fmt.Sprintf("%s:%d", name, number)
		if err != nil && !errors.Is(err, io.EOF) {
			return yield(failed(place, err))
		}
		item := Item{place, func() (job.ParseInput, error) { return decodeLine(line) }}
		if len(bytes.TrimSpace(line)) > 0 && !yield(item) {
			return false
		}
		if err != nil {
			return true
		}
	}
}

func decodeLine(line []byte) (job.ParseInput, error) {
	if len(line) > maxLineBytes {
		return job.ParseInput{}, dom.TooLarge()
	}
	var fields struct {
		URL  string  `json:"url"`
		HTML *string `json:"html"`
	}
	if err := json.Unmarshal(line, &fields, jsontext.AllowInvalidUTF8(true)); err != nil || fields.HTML == nil {
		return job.ParseInput{}, abi.Errorf(abi.CodeInvalidInput,
			`the line is not a JSON object with an "html" string`).
			WithHint(`each line is {"url": "…", "html": "…"}`)
	}
	// An empty page is one with no text, and not a line with no page.
	return job.ParseInput{HTML: cmp.Or(*fields.HTML, " "), URL: fields.URL}, nil
}

// Map works on items on all cores, and yields the results in the items' order.
func Map[I, T any](items iter.Seq[I], work func(I) T) iter.Seq[T] {
	return func(yield func(T) bool) {
		results, stop := make(chan chan T, 2*runtime.GOMAXPROCS(0)), make(chan struct{})
		defer close(stop)
		go func() {
			defer close(results)
			for item := range items {
				result := make(chan T, 1)
				select {
				case results <- result:
					go func() { result <- work(item) }()
				case <-stop:
					return
				}
			}
		}()
		for result := range results {
			if !yield(<-result) {
				return
			}
		}
	}
}
