package dom

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

// A busyPayer allocates at each check, as other goroutines of a server would.
type busyPayer struct {
	held    int
	garbage []byte
}

func (p *busyPayer) Check() error         { p.garbage = make([]byte, 1<<20); return nil }
func (p *busyPayer) Hold(bytes int) error { p.held += bytes; return nil }
func (p *busyPayer) Release(bytes int)    { p.held -= bytes }

func TestOnlyTheTreeIsCharged(t *testing.T) {
	source, payer := strings.Repeat("<p a b>text", 50_000), new(busyPayer)
	_, err := Parse(source, payer)
	testenv.OK(t, err)
	testenv.Equal(t, payer.held, len(source)+3*nodeBytes+50_000*(2*nodeBytes+2*attributeBytes))
}

func TestRepeatedBodyTagsAddTheirAttributes(t *testing.T) {
	var source strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&source, "<body a%d=%d a0=later>", i, i)
	}
	root, err := Parse(source.String(), new(busyPayer))
	testenv.OK(t, err)
	body := First(root, atom.Body)
	testenv.Equal(t, len(body.Attr), 50_000)
	testenv.Equal(t, Attr(body, "a0")+" "+Attr(body, "a49999"), "0 49999")
}

func TestSwellingIsStoppedEarly(t *testing.T) {
	source, payer := "<p>", new(busyPayer)
	for i := range 100 {
		source += fmt.Sprintf("<b id=%d>", i)
	}
	// The whole tree would take 1.6 GB.
	_, err := Parse(source+strings.Repeat("<p>x", 100_000), payer)
	testenv.Fails(t, err, abi.CodeLimitExceeded, "swells", "never closed")
	testenv.Equal(t, payer.held < 800<<20, true)
}
