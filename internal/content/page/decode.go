package page

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"io"
	"mime"
	"strings"
	"sync"

	"github.com/gabriel-vasile/mimetype"
	"golang.org/x/net/html/charset"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/content/pdf"
	"github.com/grotto-run/grotto/internal/meter"
)

// A Document is the text of a response or a file.
type Document struct {
	Text   string
	IsHTML bool
	// Title and Author are set for a PDF that gives them.
	Title, Author string
}

// A charset may be betrayed only by the last byte.
var detectWhole = sync.OnceFunc(func() { mimetype.SetLimit(0) })

// ReadAll reads a document's bytes, and refuses more than the limit.
func ReadAll(source io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(source, dom.MaxBytes+1))
	if len(data) > dom.MaxBytes {
		return nil, dom.TooLarge()
	}
	return data, err
}

// Decode turns bytes into text. contentType is what a header or a file's name says, if anything.
func Decode(ctx context.Context, data []byte, contentType string) (Document, error) {
	detectWhole()
	detected := mimetype.Detect(data)
	if detected.Is("application/gzip") {
		unzipped, err := gzip.NewReader(bytes.NewReader(data))
		if err == nil {
			data, err = ReadAll(&meter.ChargedReader{Source: unzipped, Meter: meter.Of(ctx), Copies: textCopies})
		}
		if err != nil && abi.AsError(err).Code == abi.CodeInternal {
			return Document{}, abi.Errorf(abi.CodeInvalidInput, "its gzip data is damaged: %w", err)
		} else if err != nil {
			return Document{}, err
		}
		if detected = mimetype.Detect(data); strings.Contains(contentType, "gzip") {
			contentType = ""
		}
	}
	if detected.Is("application/pdf") {
		read, err := pdf.Read(ctx, data)
		return Document{Text: read.Text, Title: read.Title, Author: read.Author}, err
	}

	mediaType, declared, _ := mime.ParseMediaType(contentType)
	detectedType, found, _ := mime.ParseMediaType(detected.String())
	// The bytes overrule a label that is missing, or that calls a known binary format text.
	if mediaType == "" || mediaType == "application/octet-stream" || isText(detected) != isTextType(mediaType) && detected.Parent() != nil && !strings.HasPrefix(mediaType, "image/") {
		mediaType = detectedType
	}
	if !isTextType(mediaType) && (!isText(detected) || strings.HasPrefix(mediaType, "image/")) {
		return Document{}, abi.Errorf(abi.CodeInvalidInput, "it is %.80s, which is not a page", mediaType).
			WithHint("grotto reads HTML, text, Markdown, JSON and PDF; download other files with a tool such as curl")
	}
	if len(data) == 0 {
		return Document{}, nil
	}
	decoder, err := charset.NewReader(bytes.NewReader(data), "text/html; charset="+cmp.Or(declared["charset"], found["charset"]))
	if err != nil {
		return Document{}, err
	}
	text, err := io.ReadAll(decoder)
	return Document{Text: strings.TrimPrefix(string(text), "\ufeff"), IsHTML: strings.Contains(mediaType, "html")}, err
}

func isText(detected *mimetype.MIME) bool {
	for ; detected != nil; detected = detected.Parent() {
		if detected.Is("text/plain") {
			return true
		}
	}
	return false
}

func isTextType(mediaType string) bool {
	return strings.HasPrefix(mediaType, "text/") || strings.HasPrefix(mediaType, "application/") &&
		(strings.HasSuffix(mediaType, "json") || strings.HasSuffix(mediaType, "xml") || strings.HasSuffix(mediaType, "javascript"))
}
