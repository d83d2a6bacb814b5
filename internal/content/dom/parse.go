// Package dom parses HTML within bounds, and has the small helpers that work on the tree.
package dom

import (
	"cmp"
	"io"
	"strings"
	"time"

	"golang.org/x/net/html"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/meter"
)

// MaxBytes bounds a document.
const MaxBytes = 32 << 20

const (
	// nodeBytes and attributeBytes are what each costs in a tree, beside its text.
	nodeBytes      = 112
	attributeBytes = 48
	// maxSwellingBytes is how much more a tree may weigh than the heaviest that its tags account for.
	maxSwellingBytes = 64 << 20
	// firstWeighing is later than most documents take to parse.
	firstWeighing = 8 * time.Millisecond
)

// TooLarge returns the error for a document of more than [MaxBytes].
func TooLarge() *abi.Error {
	return abi.Errorf(abi.CodeLimitExceeded, "the input is larger than the limit of %d MiB", MaxBytes>>20).
		WithHint("split it, or cut what you do not need")
}

// Parse parses a document, and leaves the payer holding the memory of its tree.
func Parse(source string, payer meter.Meter) (*html.Node, error) {
	if len(source) > MaxBytes {
		return nil, TooLarge()
	}
	// An ordinary document has a text for each tag, and no attribute is shorter than two bytes.
	nodes := 2 * nodeBytes * strings.Count(source, "<")
	w := &watcher{
		rest:     source,
		step:     max(4, min(MaxBytes/(len(source)+1), 1024)),
		payer:    payer,
		held:     nodes,
		maxBytes: nodes + attributeBytes*len(source)/2 + maxSwellingBytes,
		due:      time.Now().Add(firstWeighing),
	}
	if err := payer.Hold(len(source) + nodes); err != nil {
		return nil, err
	}
	w.pacer = NewPacer(w.check)
	root, err := html.ParseWithOptions(w, w.parser.attach())
	if err == nil {
		w.parser.restoreAttributes()
		err = w.weigh(0)
	} else if strings.Contains(err.Error(), "open stack") {
		return nil, abi.Errorf(abi.CodeLimitExceeded, "the HTML is nested deeper than the limit of 512 levels").
			WithHint("look for tags that are never closed")
	}
	return root, err
}

// A watcher feeds the parser in small steps, since it can be stopped only by its
// input. The parser copies each unclosed tag such as <b> into every later
// paragraph, so a few bytes can cost as much as all before them.
type watcher struct {
	rest  string
	step  int
	pacer Pacer
	payer meter.Meter

	parser         parserState
	held, maxBytes int
	// due is when the tree is next weighed.
	due time.Time
}

func (w *watcher) Read(buffer []byte) (int, error) {
	if w.rest == "" {
		return 0, io.EOF
	}
	if err := cmp.Or(w.pacer.Check(), w.parser.keepListsShort()); err != nil {
		return 0, err
	}
	// The text up to the next tag makes no more nodes than its first byte does.
	next := w.rest[:min(len(w.rest), len(buffer))]
	if toTag := strings.IndexByte(next[min(w.step, len(next)):], '<'); toTag >= 0 {
		next = next[:w.step+toTag]
	}
	size := copy(buffer, next)
	w.rest = w.rest[size:]
	return size, nil
}

func (w *watcher) check() error {
	err := w.payer.Check()
	if err == nil && time.Now().After(w.due) {
		err = w.weigh(w.held)
		// The parser builds about a byte a nanosecond at best, so the tree can only double meanwhile.
		w.due = time.Now().Add(time.Duration(w.held))
	}
	return err
}

// weigh makes the payer hold what the tree takes beside its text, but no less than least.
func (w *watcher) weigh(least int) error {
	// The copies of a tag share the text of its attributes. That takes no memory, but each copy is read.
	bytes, shared := 0, 0
	for n := range w.parser.root.Descendants() {
		bytes += nodeBytes + attributeBytes*len(n.Attr)
		for i := range n.Attr {
			shared += len(n.Attr[i].Val)
		}
	}
	more := max(bytes, least) - w.held
	w.held += more
	if more < 0 {
		w.payer.Release(-more)
	} else if err := w.payer.Hold(more); err != nil {
		return err
	}
	if bytes+shared > w.maxBytes {
		return abi.Errorf(abi.CodeLimitExceeded, "the HTML swells past the limit of %d MiB as it is parsed",
			w.maxBytes>>20).
			WithHint("look for formatting tags, such as <b> or <font>, that are never closed")
	}
	return nil
}

// A Pacer makes a costly check at most once a millisecond.
type Pacer struct {
	check func() error
	last  time.Time
}

// NewPacer returns a pacer for check.
func NewPacer(check func() error) Pacer { return Pacer{check, time.Now()} }

// Check makes the check if it is due.
func (p *Pacer) Check() error {
	if time.Since(p.last) < time.Millisecond {
		return nil
	}
	err := p.check()
	p.last = time.Now()
	return err
}
