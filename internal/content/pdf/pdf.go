// Package pdf reads the text of a PDF with PDFium, compiled to WebAssembly. It
// runs in a child process, with no files and with limits on time and memory.
package pdf

import (
	"context"
	"io"
	"os"
	"strings"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/child"
	"github.com/grotto-run/grotto/internal/base/userfile"
)

const (
	maxMemoryPages = 256 << 20 / (64 << 10)
	maxTextBytes   = 16 << 20
	maxTime        = 60 * time.Second
)

// A Document is what a PDF says.
type Document struct{ Title, Author, Text string }

type request struct {
	File     []byte
	CacheDir string
}

type response struct {
	Document
	Problem string
}

var job child.Job[request, response]

func init() { job = child.Define("pdf", serve) }

// Settings are how a program has PDFs read.
type Settings struct {
	// CacheDir keeps PDFium compiled, which saves seconds each time.
	CacheDir string
	// Spend, if set, is told of the CPU time that a PDF took.
	Spend func(time.Duration) error
}

type settingsKey struct{}

// With returns a context under which [Read] uses the settings.
func With(ctx context.Context, settings Settings) context.Context {
	return context.WithValue(ctx, settingsKey{}, settings)
}

// Read returns the text of a PDF, with a blank line between its pages.
func Read(ctx context.Context, file []byte) (Document, error) {
	settings, _ := ctx.Value(settingsKey{}).(Settings)
	late := abi.Errorf(abi.CodeTimeout, "reading the PDF took more than %v", maxTime)
	reply, cpu, err := job.Run(ctx, request{file, userfile.Cache(settings.CacheDir, "pdfium")}, maxTime, late)
	if err == nil && settings.Spend != nil {
		err = settings.Spend(cpu)
	}
	switch {
	case err != nil && abi.AsError(err).Code != abi.CodeInternal:
		return Document{}, err
	case err != nil:
		return Document{}, abi.Errorf(abi.CodeInvalidInput, "the PDF cannot be read: %w", err)
	case reply.Problem != "":
		return Document{}, abi.Errorf(abi.CodeInvalidInput, "the PDF cannot be read: %.200s", reply.Problem).WithHint("check that it is whole, and needs no password")
	case strings.TrimSpace(reply.Text) == "":
		return Document{}, abi.Errorf(abi.CodeInvalidInput, "the PDF has no text").WithHint("it may be a scan: run it through OCR first")
	}
	return reply.Document, nil
}

// serve runs in the child, whose exit frees everything.
func serve(work request) response {
	instance, err := start(work.CacheDir)
	if err != nil && work.CacheDir != "" {
		// The cache is damaged or cannot be written.
		os.RemoveAll(work.CacheDir)
		instance, err = start("")
	}
	var document Document
	if err == nil {
		document, err = read(instance, work.File)
	}
	if err != nil {
		problem, _, _ := strings.Cut(err.Error(), "\n")
		return response{Problem: problem}
	}
	return response{Document: document}
}

func start(cacheDir string) (pdfium.Pdfium, error) {
	config := wazero.NewRuntimeConfig().WithMemoryLimitPages(maxMemoryPages).WithDebugInfoEnabled(false).
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling)
	if cacheDir != "" {
		cache, err := wazero.NewCompilationCacheWithDir(cacheDir)
		if err != nil {
			return nil, err
		}
		config = config.WithCompilationCache(cache)
	}
	pool, err := webassembly.Init(webassembly.Config{
		Context: experimental.WithCompilationWorkers(context.Background(), 2), MaxIdle: 1, MaxTotal: 1,
		FSConfig:      wazero.NewFSConfig(), // Left nil, it would mount the whole disk.
		RuntimeConfig: config, Stdout: io.Discard, Stderr: io.Discard,
	})
	if err != nil {
		return nil, err
	}
	return pool.GetInstance(maxTime)
}

func read(instance pdfium.Pdfium, file []byte) (document Document, err error) {
	opened, err := instance.OpenDocument(&requests.OpenDocument{File: &file})
	if err != nil {
		return document, err
	}
	for tag, field := range map[string]*string{"Title": &document.Title, "Author": &document.Author} {
		if meta, err := instance.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: opened.Document, Tag: tag}); err == nil {
			*field = meta.Value
		}
	}
	pages, err := instance.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return document, err
	}
	// PDFium marks a hyphen at the end of a line with U+0002 or U+FFFE.
	tidy := strings.NewReplacer("\r\n", "\n", "\x02", "", "\ufffe", "")
	var text strings.Builder
	for index := range pages.PageCount {
		page, err := instance.GetPageText(&requests.GetPageText{Page: requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: index}}})
		if err != nil {
			return document, err
		}
		if text.WriteString(tidy.Replace(page.Text) + "\n\n"); text.Len() > maxTextBytes {
			return document, abi.Errorf(abi.CodeLimitExceeded, "its text is longer than the limit of %d MiB", maxTextBytes>>20)
		}
	}
	document.Text = strings.TrimSpace(text.String())
	return document, nil
}
