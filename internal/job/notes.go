package job

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/content/page"
	"github.com/grotto-run/grotto/internal/content/view"
)

// notesOn returns what a reader should know of the part of a page that it is given, and how to get the rest.
// address is the URL that it asked for.
func notesOn(whole *abi.Page, part view.View, wanted Reading, address string, reader advice.Reader) (notes []string) {
	isNarrowed := wanted.Section != "" && !part.Missed && wanted.Find == ""
	if leftOut := whole.LeftOut; leftOut.Chars > 0 && wanted.Offset == 0 && !isNarrowed {
		notes = append(notes, fmt.Sprintf(
			"%d%% of the page's text (%d characters) is left out, as not its main content: get it all with %s",
			leftOut.Percent, leftOut.Chars, reader.Option("whole", true)))
	}
	if (wanted.Whole || wanted.Selector != "") && whole.Extractor != page.Builtin {
		notes = append(notes, "the plugin chose the page's content itself, so all that it gave is shown")
	}
	if part.Rivals > 0 && wanted.Offset == 0 {
		notes = append(notes, fmt.Sprintf("other sections match as well (%d): get the next with %s",
			part.Rivals, reader.Option("section_index", wanted.SectionIndex+1)))
	}
	fragment := cmp.Or(fragmentOf(address), fragmentOf(whole.URL))
	if part.NextOffset > 0 && wanted.Section == "" && fragment != "" && wanted.Format != abi.FormatHTML &&
		view.HasAnchor(whole.Markdown, whole.Anchors, fragment) {
		notes = append(notes, "the URL names a part of the page: get it with "+reader.Option("section", "#"+fragment))
	}
	return notes
}

// fragmentOf returns the id that a URL names, without any text that it asks a browser to highlight.
func fragmentOf(address string) string {
	_, fragment, _ := strings.Cut(address, "#")
	fragment, _, _ = strings.Cut(fragment, ":~:")
	return fragment
}
