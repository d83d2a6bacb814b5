package view

import (
	"fmt"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

const (
	splitLines = "- **`str.splitlines()`**\n\n  Cuts at line breaks."
	split      = "- **`str.split(sep=None)`**\n\n  Cuts at sep.\n\n  ```\n  # no heading\n  ```"
	force      = "- **-f**\n  **--[no-]force**\n\n  Overwrites."
	file       = "- **-F**\n\n  Names a file."
	tableHead  = "| Lock | Fee |\n| --- | --- |\n"
	fees       = "## 2.1 Fees\n\n" + tableHead + "| Mill | 12 |\n| Quarry | a \\| b |"
	notes      = "## Notes\n\n1. First.\n\n   More of the first.\n2. Second.\n3. Third weir."
	manual     = "# Manual\n\n## Fees to come\n\nNone.\n\n## Terms\n\n" +
		splitLines + "\n\n" + split + "\n\n" + force + "\n\n" + file + "\n\n" + fees + "\n\n" + notes
)

func TestSection(t *testing.T) {
	anchors := []abi.Anchor{{ID: "opt-f", Start: strings.Index(manual, force)}}
	for section, want := range map[string]string{
		"str.split":   split,
		"str.split()": split,
		"splitlines":  splitLines,
		"--force":     force,
		"--no-force":  force,
		"-f":          force,
		"-F":          file,
		"fees":        fees,
		"## 2.1 Fees": fees,
		"#opt-f":      force,
		"#notes":      notes,
	} {
		t.Run(section, func(t *testing.T) {
			part, err := Of(manual, Options{Section: section, Anchors: anchors})
			testenv.OK(t, err)
			testenv.Equal(t, part.Text, want)
		})
	}
	part, err := Of(manual, Options{Section: "no heading"})
	testenv.OK(t, err)
	testenv.Equal(t, part.Missed, true)
}

func TestFind(t *testing.T) {
	for text, want := range map[string]string{
		"MILL":       "# Manual\n\n## 2.1 Fees\n\n" + tableHead + "| Mill | 12 |",
		"line  brea": "# Manual\n\n## Terms\n\n" + splitLines,
		"weir":       "# Manual\n\n## Notes\n\n3. Third weir.",
		"absent":     "",
	} {
		part, err := Of(manual, Options{Find: text})
		testenv.OK(t, err)
		testenv.Equal(t, part.Text, want)
	}
}

func TestTablesAreWholeJSONWhenCut(t *testing.T) {
	const opening = `[{"heading": "2.1 Fees", "headers": ["Lock", "Fee"], "rows": [` + "\n  "
	first, err := Of(manual, Options{Format: "tables", MaxChars: 100})
	testenv.OK(t, err)
	testenv.Equal(t, first.Text, opening+`{"Lock": "Mill", "Fee": "12"}`+"\n]}]")
	rest, err := Of(manual, Options{Format: "tables", Offset: first.NextOffset})
	testenv.OK(t, err)
	testenv.Equal(t, rest.Text, opening+`{"Lock": "Quarry", "Fee": "a | b"}`+"\n]}]")
}

func TestOutlineIsNearTheReader(t *testing.T) {
	var document strings.Builder
	for i := range 300 {
		fmt.Fprintf(&document, "## Lock %d\n\nText.\n\n", i)
	}
	offset := strings.Index(document.String(), "## Lock 150\n")
	part, err := Of(document.String(), Options{Offset: offset, MaxChars: 20})
	testenv.OK(t, err)
	testenv.Holds(t, strings.Join(part.Headings, "\n"), "Lock 140", "Lock 160")
	testenv.Equal(t, part.Before > 0 && part.After > 0, true)
	testenv.Equal(t, part.Before+len(part.Headings)+part.After, 300)
}
