package office

import (
	"archive/zip"
	"bytes"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/content/tree"
	"github.com/grotto-run/grotto/internal/meter"
)

const (
	// maxUnpackedBytes bounds the parts that are read, together. Pictures are never read.
	maxUnpackedBytes = 256 << 20
	// Text packs to a tenth or a fiftieth. What unpacks past smallBytes at more than maxRatio is a zip bomb.
	smallBytes = 8 << 20
	maxRatio   = 200

	// entryBytes and nodeBytes are what a zip's entry, and an element or attribute of a tree, cost beside their text.
	entryBytes = 400
	nodeBytes  = 128
	// chargeStep is how much memory is used between two calls of the meter.
	chargeStep = 64 << 10
)

// An archive is a file being read. Its methods do nothing once one has failed, so a reader checks err only at its end.
type archive struct {
	// parts are keyed in lower case, since their names are not sensitive to it.
	parts     map[string]*zip.File
	fileBytes uint64
	unpacked  uint64

	payer meter.Meter
	pacer dom.Pacer
	// used is the memory in use, and held is what the payer has been charged.
	used, held int
	steps      int

	warnings []string
	err      error
}

func openArchive(file []byte, payer meter.Meter) (*archive, error) {
	a := &archive{parts: map[string]*zip.File{}, fileBytes: uint64(len(file)), payer: payer}
	a.pacer = dom.NewPacer(payer.Check)
	a.hold(entryBytes * bytes.Count(file, []byte("PK\x01\x02")))
	if a.err != nil {
		return nil, a.err
	}
	reader, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if reader == nil {
		return nil, damaged("its zip archive", err)
	}
	for _, part := range reader.File {
		a.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	return a, nil
}

func damaged(what string, cause error) error {
	return abi.Errorf(abi.CodeInvalidInput, "the file is damaged: %.100s cannot be read: %.200v", what, cause).
		WithHint("check that it is whole")
}

func (a *archive) fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

func (a *archive) warn(message string) {
	if !slices.Contains(a.warnings, message) {
		a.warnings = append(a.warnings, message)
	}
}

// hold charges memory, or with a negative size frees it for other use. It also checks the time.
func (a *archive) hold(size int) {
	a.used += size
	if a.used > a.held && a.err == nil {
		more := a.used - a.held + chargeStep
		a.held += more
		a.fail(a.payer.Hold(more))
	}
	a.steps++
	if a.steps%64 == 0 && a.err == nil {
		a.fail(a.pacer.Check())
	}
}

// add is [tree.Add], charged.
func (a *archive) add(parent *html.Node, tag string, attributes ...string) *html.Node {
	a.hold(nodeBytes * (1 + len(attributes)/2))
	return tree.Add(parent, tag, attributes...)
}

// addText is [tree.AddText], charged.
func (a *archive) addText(parent *html.Node, text string) {
	a.hold(nodeBytes + len(text))
	if a.err == nil {
		tree.AddText(parent, text)
	}
}

// addList is [tree.AddList], charged.
func (a *archive) addList(parent *html.Node, number int) *html.Node {
	a.hold(2 * nodeBytes)
	return tree.AddList(parent, number)
}

func (a *archive) has(name string) bool { return a.parts[strings.ToLower(name)] != nil }

// open returns a part's content, or nil after a failure. Package zip stops a part at the size that it declares.
func (a *archive) open(name string) io.ReadCloser {
	part := a.parts[strings.ToLower(name)]
	if part == nil {
		a.fail(damaged(name, errMissing))
	}
	if a.err != nil {
		return nil
	}
	a.unpacked += min(part.UncompressedSize64, maxUnpackedBytes+1)
	const encryptedFlag = 1
	switch {
	case part.Flags&encryptedFlag != 0:
		a.fail(encrypted())
	case a.unpacked > smallBytes && a.unpacked/maxRatio > a.fileBytes,
		part.UncompressedSize64 > smallBytes && part.UncompressedSize64/maxRatio > part.CompressedSize64:
		a.fail(abi.Errorf(abi.CodeLimitExceeded,
			"the file is a zip bomb: it unpacks to more than %d times its size", maxRatio))
	case a.unpacked > maxUnpackedBytes:
		a.fail(abi.Errorf(abi.CodeLimitExceeded,
			"the file unpacks to more than the limit of %d MiB", maxUnpackedBytes>>20).
			WithHint("it may be a zip bomb; if not, split it"))
	}
	if a.err != nil {
		return nil
	}
	content, err := part.Open()
	if err != nil {
		a.fail(damaged(name, err))
		return nil
	}
	return content
}

// A relationship leads from one part to another, or to a URL.
type relationship struct {
	// kind is the last segment of its type, which the strict and the transitional standards share.
	kind, target string
	isExternal   bool
}

// relationships are those of one part, by their ids.
type relationships map[string]relationship

// relationshipsOf returns those of a part, or for "" those of the whole file.
func (a *archive) relationshipsOf(part string) relationships {
	folder, name := path.Split(part)
	all := relationships{}
	for e := range a.optional(folder + "_rels/" + name + ".rels").named("Relationship") {
		r := relationship{path.Base(e.attr("Type")), e.attr("Target"), e.attr("TargetMode") == "External"}
		if !r.isExternal {
			r.target = a.resolve(part, r.target)
		}
		all[e.attr("Id")] = r
	}
	return all
}

// ofType returns the part of a kind, or "". Of several it is the first by name.
func (all relationships) ofType(kind string) (part string) {
	for _, r := range all {
		if r.kind == kind && !r.isExternal && (part == "" || r.target < part) {
			part = r.target
		}
	}
	return part
}

// url returns the address that an element's relationship leads to, or "" if that is within the file.
func (all relationships) url(e *element) string {
	if r := all[e.attr("r:id")]; r.isExternal {
		return r.target
	}
	return ""
}

// resolve returns the name of the part that a reference in another leads to.
func (a *archive) resolve(from, reference string) string {
	if !strings.HasPrefix(reference, "/") {
		reference = path.Join(path.Dir(from), reference)
	}
	name := strings.TrimPrefix(path.Clean(reference), "/")
	if unescaped, err := url.PathUnescape(name); err == nil && !a.has(name) {
		return unescaped
	}
	return name
}
