package page

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"mime"
	"strings"
	"sync"

	"github.com/gabriel-vasile/mimetype"
	"golang.org/x/net/html/charset"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/content/office"
	"github.com/grotto-run/grotto/internal/content/pdf"
	"github.com/grotto-run/grotto/internal/meter"
)

// A Document is the text of a response or a file.
type Document struct {
	Text   string
	IsHTML bool
	// IsMarkdown is set if Text was made from a PDF, an Office file or a book.
	IsMarkdown bool
	// Title and Author are set for a file that gives them.
	Title, Author string
	// Warnings tell of what could not be read, and are for the user.
	Warnings []string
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
// pages chooses some of a PDF, and is empty for all.
func Decode(ctx context.Context, data []byte, contentType, pages string) (Document, error) {
	detectWhole()
	detected := mimetype.Detect(data)
	if detected.Is("application/gzip") {
		var err error
		data, err = gunzip(ctx, data)
		if err != nil {
			return Document{}, err
		}
		detected = mimetype.Detect(data)
		if strings.Contains(contentType, "gzip") {
			contentType = ""
		}
	}
	if detected.Is("application/pdf") {
		read, err := pdf.Read(ctx, data, pages)
		return converted(office.Document(read)), err
	}
	read, err := office.Read(ctx, data)
	document := converted(read)
	if errors.Is(err, office.ErrOtherFormat) {
		document, err = decodeText(data, contentType, detected)
	}
	if pages != "" {
		document.Warnings = append(document.Warnings, "only a PDF has pages to choose from, so all of this was read")
	}
	return document, err
}

func converted(read office.Document) Document {
	return Document{
		Text:       read.Markdown,
		IsMarkdown: true,
		Title:      read.Title,
		Author:     read.Author,
		Warnings:   read.Warnings,
	}
}

func gunzip(ctx context.Context, data []byte) ([]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = ReadAll(&meter.ChargedReader{Source: unzipped, Meter: meter.Of(ctx), Copies: textCopies})
	}
	if err != nil && abi.AsError(err).Code == abi.CodeInternal {
		return nil, abi.Errorf(abi.CodeInvalidInput, "its gzip data is damaged: %w", err)
	}
	return data, err
}

// DecodeText is [Decode] for bytes that are of use only if they are text.
func DecodeText(data []byte, contentType string) (Document, error) {
	detectWhole()
	return decodeText(data, contentType, mimetype.Detect(data))
}

func decodeText(data []byte, contentType string, detected *mimetype.MIME) (Document, error) {
	mediaType, declared, _ := mime.ParseMediaType(contentType)
	detectedType, found, _ := mime.ParseMediaType(detected.String())
	// The bytes overrule a label that is missing, or that is wrong about whether a known format is text.
	isUnlabelled := mediaType == "" || mediaType == "application/octet-stream"
	isMislabelled := isText(detected) != isTextType(mediaType) && detected.Parent() != nil
	if isUnlabelled || isMislabelled && !strings.HasPrefix(mediaType, "image/") {
		mediaType = detectedType
	}
	if !isTextType(mediaType) && (!isText(detected) || strings.HasPrefix(mediaType, "image/")) {
		return Document{}, abi.Errorf(abi.CodeInvalidInput, "it is %.80s, which is not a page", mediaType).
			WithHint("grotto reads HTML, text, Markdown, JSON, PDF, docx, xlsx, pptx and epub; " +
				"download other files with a tool such as curl")
	}
	if len(data) == 0 {
		return Document{}, nil
	}
	label := cmp.Or(declared["charset"], found["charset"])
	decoder, err := charset.NewReader(bytes.NewReader(data), "text/html; charset="+label)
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
	subtype, isApplication := strings.CutPrefix(mediaType, "application/")
	if !isApplication {
		return strings.HasPrefix(mediaType, "text/")
	}
	return strings.HasSuffix(subtype, "json") || strings.HasSuffix(subtype, "xml") ||
		strings.HasSuffix(subtype, "javascript")
}
