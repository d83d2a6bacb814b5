package pdf

import (
	"math"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
)

const (
	// contextPages is how many pages are scanned on each side of those asked for, to know the running headers.
	contextPages = 3
	maxBookmarks = 100_000

	// These are values of FPDF_GetLastError.
	errorPassword = 4
	errorSecurity = 5
)

// A file is an open PDF.
type file struct {
	*library
	document uint64
	// form is PDFium's handle for the fields, or 0 if the file has none.
	form  uint64
	keys  map[string]uint64
	fonts map[string]*font
}

func read(lib *library, data []byte, ranges []pageRange) (Document, error) {
	f, err := open(lib, data)
	if err != nil {
		return Document{}, err
	}
	document := Document{Title: f.metadata("Title"), Author: f.metadata("Author")}
	outline := f.outline()
	pages, err := f.scanPages(ranges)
	if err != nil {
		return Document{}, err
	}
	bodySize := commonSize(pages)
	removeRunningLines(pages, bodySize)
	pages = slices.DeleteFunc(pages, func(p *page) bool { return !isNear(ranges, p.number, 0) })
	if !slices.ContainsFunc(pages, func(p *page) bool { return len(p.words) > 0 }) {
		return Document{}, noText(pages)
	}
	for _, p := range pages {
		p.blocks = blocksOf(p, outline[p.number])
	}
	markHeadingsBySize(pages, bodySize)

	isLong := f.integer("FPDF_GetPageCount", f.document) > 1
	document.Markdown, err = write(pages, isLong)
	document.Warnings = warnings(pages)
	if document.Title == "" && pages[0].number == 1 {
		document.Title = firstHeading(pages[0])
	}
	return document, err
}

func open(lib *library, data []byte) (*file, error) {
	f := &file{library: lib, fonts: map[string]*font{}, keys: map[string]uint64{}}
	f.document = f.handle("FPDF_LoadMemDocument", f.place(data), uint64(len(data)), 0)
	if f.document == 0 {
		if cause := f.integer("FPDF_GetLastError"); cause == errorPassword || cause == errorSecurity {
			return nil, abi.Errorf(abi.CodeInvalidInput, "the PDF is encrypted").
				WithHint("save a copy that needs no password, for example with qpdf --decrypt")
		}
		return nil, damaged()
	}
	if f.integer("FPDF_GetFormType", f.document) != 0 {
		// This is an FPDF_FORMFILLINFO of version 1, with no callbacks.
		info := make([]byte, 512)
		info[0] = 1
		f.form = f.handle("FPDFDOC_InitFormFillEnvironment", f.document, f.place(info))
	}
	return f, nil
}

func damaged() error {
	return abi.Errorf(abi.CodeInvalidInput, "the PDF is damaged").WithHint("check that it is whole")
}

// key returns the address of a dictionary's key, as a C string.
func (f *file) key(name string) uint64 {
	if f.keys[name] == 0 {
		f.keys[name] = f.place([]byte(name))
	}
	return f.keys[name]
}

func (f *file) metadata(name string) string {
	return strings.Join(strings.Fields(f.text("FPDF_GetMetaText", f.document, f.key(name))), " ")
}

// scanPages returns the pages in the ranges, and those near them.
func (f *file) scanPages(ranges []pageRange) ([]*page, error) {
	count := f.integer("FPDF_GetPageCount", f.document)
	if count < 1 {
		return nil, damaged()
	}
	for _, r := range ranges {
		if r.First > count {
			return nil, abi.Errorf(abi.CodeInvalidInput, "the PDF has no page %d: its last is %d", r.First, count)
		}
	}
	var pages []*page
	textBytes := 0
	for number := 1; number <= count; number++ {
		if !isNear(ranges, number, contextPages) {
			continue
		}
		p := f.scan(number)
		if f.err != nil {
			// PDFium traps when it cannot allocate.
			return nil, abi.Errorf(abi.CodeLimitExceeded,
				"page %d of the PDF is damaged, or unpacks to more than the limit of %d MiB",
				number, maxMemoryBytes>>20).
				WithHint("read the pages before it")
		}
		for _, w := range p.words {
			textBytes += len(w.text) + 1
		}
		if textBytes > maxTextBytes {
			return nil, abi.Errorf(abi.CodeLimitExceeded, "the PDF's text passes the limit of %d MiB on page %d",
				maxTextBytes>>20, number).WithHint(fewerPagesHint)
		}
		pages = append(pages, p)
	}
	return pages, nil
}

// A bookmark is an entry of the outline.
type bookmark struct {
	title string
	level int
	// y is where on its page it leads, or minus infinity if it does not say.
	y float64
}

// outline returns the bookmarks by the number of their page.
func (f *file) outline() map[int][]bookmark {
	byPage := map[int][]bookmark{}
	seen := map[uint64]bool{} // A damaged outline can be a cycle.
	var walk func(parent uint64, level int)
	walk = func(parent uint64, level int) {
		entry := f.handle("FPDFBookmark_GetFirstChild", f.document, parent)
		for entry != 0 && !seen[entry] && len(seen) < maxBookmarks {
			seen[entry] = true
			if target := f.handle("FPDFBookmark_GetDest", f.document, entry); target != 0 {
				mark := bookmark{title: f.text("FPDFBookmark_GetTitle", entry), level: min(level, 6), y: math.Inf(-1)}
				// The results are three booleans and three floats, each for x, y and zoom.
				s := f.scratch
				hasPlace := f.integer("FPDFDest_GetLocationInPage", target, s, s+4, s+8, s+12, s+16, s+20) != 0
				if hasY := f.float(1) != 0; hasPlace && hasY {
					mark.y = -f.float(4)
				}
				number := f.integer("FPDFDest_GetDestPageIndex", f.document, target) + 1
				byPage[number] = append(byPage[number], mark)
			}
			walk(entry, level+1)
			entry = f.handle("FPDFBookmark_GetNextSibling", f.document, entry)
		}
	}
	walk(0, 1)
	return byPage
}

func noText(pages []*page) error {
	if slices.ContainsFunc(pages, func(p *page) bool { return p.isDamaged }) {
		return damaged()
	}
	numbers := numbersOf(pages, func(*page) bool { return true })
	return abi.Errorf(abi.CodeInvalidInput, "the PDF has no text on %s", namePages(numbers)).
		WithHint("it may be a scan: run it through OCR first")
}

func warnings(pages []*page) (list []string) {
	warn := func(before, after string, applies func(*page) bool) {
		if numbers := numbersOf(pages, applies); len(numbers) > 0 {
			list = append(list, before+namePages(numbers)+after)
		}
	}
	warn("the PDF is damaged, and nothing was read from ", "", func(p *page) bool { return p.isDamaged })
	warn("the PDF has pictures but no text on ", ": a scan needs OCR",
		func(p *page) bool { return p.hasImage && len(p.words) == 0 })
	warn("the PDF's fonts do not say which characters many of their shapes are, on ", ": OCR may read them",
		func(p *page) bool { return p.unknownChars > max(20, len(p.words)) })
	return list
}

func numbersOf(pages []*page, applies func(*page) bool) (numbers []int) {
	for _, p := range pages {
		if applies(p) {
			numbers = append(numbers, p.number)
		}
	}
	return numbers
}
