// Package pdf reads a PDF as Markdown.
//
// PDFium, compiled to WebAssembly, says where each character and ruled line is. It runs in a child process, with no
// files and with limits on time and memory. The rest of the package finds the structure, in this order:
//
//   - scan.go joins a page's characters into words;
//   - running.go removes the headers and footers that pages share;
//   - grid.go takes out the tables that are ruled;
//   - columns.go puts what is left in reading order, as regions of lines;
//   - headings.go, table.go and blocks.go find the headings, other tables, code, lists and paragraphs;
//   - write.go makes HTML of those, for package markdown to write.
package pdf

import (
	"context"
	_ "embed"
	"errors"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/child"
	"github.com/grotto-run/grotto/internal/base/userfile"
	"github.com/grotto-run/grotto/internal/meter"
)

const (
	maxMemoryBytes = 256 << 20
	maxTextBytes   = 16 << 20
	maxTime        = 60 * time.Second

	fewerPagesHint = "read fewer pages at a time"
)

// A Document is what a PDF says.
type Document struct {
	Title, Author, Markdown string
	// Warnings tell of pages that could not be read.
	Warnings []string
}

type request struct {
	File     []byte
	Pages    []pageRange
	CacheDir string
}

type response struct {
	Document
	// Code is empty unless the reading failed.
	Code          abi.Code
	Message, Hint string
}

var job child.Job[request, response]

func init() { job = child.Define("pdf", serve) }

// Settings are how a program has PDFs read.
type Settings struct {
	// CacheDir keeps PDFium compiled, which saves seconds each time.
	CacheDir string
	// Budget, if set, pays for the reader's CPU time. The reader is stopped when that is spent.
	Budget meter.CPUBudget
}

type settingsKey struct{}

// With returns a context under which [Read] uses the settings.
func With(ctx context.Context, settings Settings) context.Context {
	return context.WithValue(ctx, settingsKey{}, settings)
}

// Read returns a PDF as Markdown. pages chooses some of it, as in "3-7" or "1,4-", and is empty for all.
func Read(ctx context.Context, file []byte, pages string) (Document, error) {
	ranges, err := parsePages(pages)
	if err != nil {
		return Document{}, err
	}
	settings, _ := ctx.Value(settingsKey{}).(Settings)
	work := request{File: file, Pages: ranges, CacheDir: userfile.Cache(settings.CacheDir, "pdfium")}
	late := abi.Errorf(abi.CodeTimeout, "reading the PDF took more than %v", maxTime).WithHint(fewerPagesHint)
	if settings.Budget != nil {
		if left, isLimited := settings.Budget.Left(); isLimited {
			ctx = child.WithCPULimit(ctx, left, abi.Errorf(abi.CodeCPULimit, "reading the PDF took too much CPU time"))
		}
	}
	reply, cpu, err := job.Run(ctx, work, maxTime, late)
	if settings.Budget != nil {
		// A reading that fails is charged too.
		if spent := settings.Budget.Spend(cpu); spent != nil && ctx.Err() == nil {
			remedy := abi.Remedy{Kind: abi.RemedyText, Names: []string{fewerPagesHint}}
			return Document{}, abi.AsError(spent).WithRemedies(remedy)
		}
	}
	switch {
	case errors.Is(err, child.ErrMemory):
		return Document{}, abi.Errorf(abi.CodeLimitExceeded, "the PDF cannot be read: %w", err).WithHint(fewerPagesHint)
	case errors.Is(err, child.ErrCrashed):
		return Document{}, abi.Errorf(abi.CodeInternal, "the PDF reader failed: %w", err)
	case err != nil:
		return Document{}, err
	case reply.Code != "":
		return Document{}, &abi.Error{Code: reply.Code, Message: reply.Message, Hint: reply.Hint}
	}
	return reply.Document, nil
}

//go:embed trial.pdf
var trialFile string

// Try reads a small PDF, to show that the reader works. That also fills or mends its cache.
func Try(ctx context.Context) error {
	document, err := Read(ctx, []byte(trialFile), "")
	if err == nil && document.Markdown != "It works" {
		return abi.Errorf(abi.CodeInternal, "a trial PDF was read as %.80q", document.Markdown)
	}
	return err
}

// serve runs in the child, whose exit frees everything.
func serve(work request) (reply response) {
	var lib *library
	var err error
	// Compiling PDFium is no cost of the file.
	child.Exempt(func() { lib, _, err = start(work.CacheDir) })
	if err != nil {
		err = abi.Errorf(abi.CodeInternal, "the PDF reader cannot start: %s", firstLine(err))
	} else {
		reply.Document, err = read(lib, work.File, work.Pages)
	}
	if err != nil {
		failure := abi.AsError(err)
		reply = response{Code: failure.Code, Message: failure.Message, Hint: failure.Hint}
	}
	return reply
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line[:min(len(line), 200)]
}
