// Package office reads the formats that are zip archives of XML as Markdown: docx, xlsx, pptx and epub.
// It runs in the calling process, and charges all its time and memory to the call's meter.
package office

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"golang.org/x/net/html"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/content/markdown"
	"github.com/grotto-run/grotto/internal/meter"
)

// A Document is what a file says.
type Document struct {
	Title, Author, Markdown string
	// Warnings tell of what the Markdown does not show.
	Warnings []string
}

// ErrOtherFormat is the error for a file that is none of this package's formats.
var ErrOtherFormat = errors.New("it is not a docx, xlsx, pptx or epub file")

const (
	zipSignature = "PK\x03\x04"
	// compoundSignature starts the older Office formats, and any newer file that has a password.
	compoundSignature = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
)

// Read returns a file as Markdown. It knows the format by the bytes alone.
func Read(ctx context.Context, file []byte) (Document, error) {
	if bytes.HasPrefix(file, []byte(compoundSignature)) {
		return Document{}, refuseCompound(file)
	}
	if !bytes.HasPrefix(file, []byte(zipSignature)) {
		return Document{}, ErrOtherFormat
	}
	return meter.Compute(ctx, func(payer meter.Meter) (Document, error) {
		a, err := openArchive(file, payer)
		if err != nil {
			return Document{}, err
		}
		document := a.read()
		if a.err != nil {
			return Document{}, a.err
		}
		document.Warnings = a.warnings
		return document, nil
	})
}

func refuseCompound(file []byte) error {
	hasStream := func(name string) bool {
		return bytes.Contains(file, []byte(strings.Join(strings.Split(name, ""), "\x00")))
	}
	switch {
	case hasStream("EncryptedPackage"):
		return encrypted()
	case hasStream("WordDocument"), hasStream("Workbook"), hasStream("PowerPoint Document"):
		return abi.Errorf(abi.CodeInvalidInput, "it is in the Office format of before 2007 (doc, xls or ppt)").
			WithHint("save it as docx, xlsx or pptx")
	}
	return ErrOtherFormat
}

func encrypted() error {
	return abi.Errorf(abi.CodeInvalidInput, "the file is encrypted").WithHint("save a copy that needs no password")
}

func (a *archive) read() (document Document) {
	if a.has(epubContainer) {
		return a.readBook()
	}
	top := a.relationshipsOf("")
	main := top.ofType("officeDocument")
	// The main part may have any name, but its root element tells the format.
	switch root := a.rootName(main); root {
	case "document":
		document.Markdown = a.readText(main)
	case "workbook":
		document.Markdown = a.readWorkbook(main)
	case "presentation":
		document.Markdown = a.readSlides(main)
	default:
		a.fail(ErrOtherFormat)
	}
	properties := a.optional(top.ofType("core-properties"))
	document.Title = dom.OneLine(properties.child("title").allText())
	document.Author = dom.OneLine(properties.child("creator").allText())
	return document
}

// markdownOf writes a tree, and leaves the result charged.
func (a *archive) markdownOf(root *html.Node) string {
	if a.err != nil {
		return ""
	}
	text, err := markdown.FromHTML(root, nil, a.payer)
	a.fail(err)
	a.hold(len(text))
	return text
}

// write adds to a document's Markdown, within the limit on its size.
func (a *archive) write(out *strings.Builder, text string) {
	if out.Len()+len(text) > markdown.MaxBytes {
		a.fail(abi.Errorf(abi.CodeLimitExceeded,
			"its Markdown is larger than the limit of %d MiB", markdown.MaxBytes>>20).
			WithHint("split the file"))
	}
	// A builder grows by copying.
	a.hold(2 * len(text))
	if a.err == nil {
		out.WriteString(text)
	}
}

// writeBlock is write for text that needs a blank line before it.
func (a *archive) writeBlock(out *strings.Builder, text string) {
	if text != "" && out.Len() > 0 {
		a.write(out, "\n\n")
	}
	a.write(out, text)
}
