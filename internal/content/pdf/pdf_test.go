package pdf

import (
	"bytes"
	"compress/zlib"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

func cached(t *testing.T) context.Context {
	return With(t.Context(), Settings{CacheDir: testenv.CacheDir()})
}

// Each PDF in testdata has its whole output beside it.
func TestFiles(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.pdf")
	testenv.Equal(t, len(paths) > 0, true)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			file, err := os.ReadFile(path)
			testenv.OK(t, err)
			document, err := Read(cached(t), file, "")
			testenv.OK(t, err)
			testenv.Golden(t, strings.TrimSuffix(path, ".pdf")+".md", document.Markdown)
		})
	}
}

// A sample is a PDF to be built. Its fonts are R, B and M: roman, bold and monospaced.
type sample struct {
	// pages holds each page's content. Page n is object 100+n.
	pages []string
	// catalog and page are more entries for those dictionaries, and objects are more objects.
	catalog, page, objects string
}

func (s sample) bytes() []byte {
	var kids, pages strings.Builder
	for i, content := range s.pages {
		var packed bytes.Buffer
		packer := zlib.NewWriter(&packed)
		_, _ = packer.Write([]byte(content))
		packer.Close()
		fmt.Fprintf(&kids, "%d 0 R ", 101+i)
		fmt.Fprintf(&pages, "%d 0 obj <</Type/Page/Parent 2 0 R/Contents %d 0 R %s>> endobj\n", 101+i, 501+i, s.page)
		fmt.Fprintf(&pages, "%d 0 obj <</Filter/FlateDecode/Length %d>> stream\n%s\nendstream endobj\n",
			501+i, packed.Len(), packed.Bytes())
	}
	font := func(name string) string { return "<</Type/Font/Subtype/Type1/BaseFont/" + name + ">>" }
	return fmt.Appendf(nil, `%%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R %s>> endobj
2 0 obj <</Type/Pages/Kids[%s]/Count %d/MediaBox[0 0 612 792]/Resources<</Font<</R%s/B%s/M%s>>>>>> endobj
%s%s
trailer <</Root 1 0 R>>
%%%%EOF`, s.catalog, &kids, len(s.pages), font("Helvetica"), font("Helvetica-Bold"), font("Courier"), &pages, s.objects)
}

// at sets lines one under another, from x and y. font is a name and a size, such as "R 10".
func at(font string, x, y int, lines ...string) string {
	return fmt.Sprintf("BT /%s Tf 12 TL %d %d Td (%s) Tj ET\n", font, x, y, strings.Join(lines, ") Tj T* ("))
}

func onePage(parts ...string) sample { return sample{pages: []string{strings.Join(parts, "")}} }

// book has four pages, each with a header and a numbered footer.
func book() (s sample) {
	for i, name := range []string{"Mill", "Quarry", "Weir", "Basin"} {
		s.pages = append(s.pages, at("R 9", 72, 750, "Locks of the north")+
			at("R 10", 72, 700, "This page is about "+name+" Lock.")+
			at("R 9", 72, 40, fmt.Sprintf("Page %d of 4", i+1)))
	}
	return s
}

const prose = "The lower gates were lifted in March and carried by road to the workshop."

func TestLayout(t *testing.T) {
	widget := func(y int, entries string) string {
		return fmt.Sprintf("<</Type/Annot/Subtype/Widget/Rect[150 %d 300 %d]%s>>", y-4, y+12, entries)
	}
	for name, c := range map[string]struct {
		sample
		pages, want string
	}{
		"a comment in code is no heading": {
			sample: onePage(at("R 10", 72, 700, prose), at("M 10", 90, 680, "# lift", "if open:", "    close\\(\\)")),
			want:   prose + "\n\n```\n# lift\nif open:\n    close()\n```",
		},
		"a comment in prose type is no heading": {
			sample: onePage(at("R 10", 72, 700, "# lift the gates")),
			want:   `\# lift the gates`,
		},
		"headings by size": {
			sample: onePage(at("R 20", 72, 700, "Locks"), at("R 14", 72, 670, "Gates"), at("R 10", 72, 650, prose),
				at("B 10", 72, 620, "Oak"), at("R 10", 72, 600, prose)),
			want: "# Locks\n\n## Gates\n\n" + prose + "\n\n### Oak\n\n" + prose,
		},
		"headings from an outline that is a cycle": {
			sample: sample{
				pages:   []string{at("R 10", 72, 700, "1 Locks", "1.1 Gates", prose)},
				catalog: "/Outlines 3 0 R",
				objects: `3 0 obj <</First 4 0 R>> endobj
					4 0 obj <</Title(Locks)/Dest[101 0 R/Fit]/First 5 0 R>> endobj
					5 0 obj <</Title(Gates)/Dest[101 0 R/Fit]/Next 4 0 R>> endobj`,
			},
			want: "# 1 Locks\n\n## 1.1 Gates\n\n" + prose,
		},
		"a hyphen stays only in a compound": {
			sample: onePage(at("R 10", 72, 700, "The well-known gates went to the work-",
				"shop, which is by now a very well-",
				"known place in the north of the county.")),
			want: "The well-known gates went to the workshop, " +
				"which is by now a very well-known place in the north of the county.",
		},
		"a cell that wraps": {
			sample: onePage(at("R 10", 72, 700, "Lock"), at("R 10", 200, 700, "Remarks"),
				at("R 10", 72, 688, "Mill"), at("R 10", 200, 688, "Shut whenever the river", "is in flood"),
				at("R 10", 72, 664, "Weir"), at("R 10", 200, 664, "Free")),
			want: "| Lock | Remarks |\n| --- | --- |\n| Mill | Shut whenever the river is in flood |\n| Weir | Free |",
		},
		"a page on its side": {
			sample: onePage("0 1 -1 0 612 0 cm ",
				at("R 10", 72, 500, "Lock", "Mill"), at("R 10", 200, 500, "Rise", "12")),
			want: "| Lock | Rise |\n| --- | --- |\n| Mill | 12 |",
		},
		"a stamp in the margin comes last": {
			sample: onePage("q 0 1 -1 0 40 0 cm ", at("R 10", 680, 0, "Draft copy"), "Q ", at("R 10", 72, 700, prose)),
			want:   prose + "\n\nDraft copy",
		},
		"a form": {
			sample: sample{
				pages: []string{at("R 10", 72, 700, "Insured:") + at("R 10", 72, 600, "Berth:") +
					at("R 10", 72, 500, "Code:")},
				page: "/Annots[3 0 R 4 0 R 5 0 R]", catalog: "/AcroForm<</Fields[3 0 R 4 0 R 5 0 R]>>",
				objects: "3 0 obj " + widget(700, "/FT/Btn/T(a)/V/Yes/AS/Yes/AP<</N<</Yes 501 0 R>>>>") + " endobj\n" +
					"4 0 obj " + widget(600, "/FT/Ch/Ff 131072/T(b)/Opt[[(n)(North)][(s)(South)]]/V(s)") + " endobj\n" +
					"5 0 obj " + widget(500, "/FT/Tx/Ff 8192/T(c)/V(password)") + " endobj",
			},
			want: "Insured: ☒\n\nBerth: South\n\nCode:",
		},
		"a link": {
			sample: sample{
				pages: []string{at("R 10", 72, 700, "Timetable")},
				page:  "/Annots[<</Subtype/Link/Rect[70 695 130 712]/A<</S/URI/URI(https://example.com/t)>>>>]",
			},
			want: "[Timetable](https://example.com/t)",
		},
		"one page loses its running lines too": {
			sample: book(), pages: "2",
			want: "<!-- page 2 -->\n\nThis page is about Quarry Lock.",
		},
		"a list of pages": {
			sample: book(), pages: "4-9, 1",
			want: "<!-- page 1 -->\n\nThis page is about Mill Lock.\n\n" +
				"<!-- page 4 -->\n\nThis page is about Basin Lock.",
		},
		"a total in the margin is no footer": {
			sample: sample{pages: []string{
				at("R 10", 72, 500, "Mill") + at("R 10", 72, 40, "Total due: 52"),
				at("R 10", 72, 500, "Weir") + at("R 10", 72, 40, "Total due: 17"),
			}},
			want: "<!-- page 1 -->\n\nMill\n\nTotal due: 52\n\n<!-- page 2 -->\n\nWeir\n\nTotal due: 17",
		},
	} {
		t.Run(name, func(t *testing.T) {
			document, err := Read(cached(t), c.bytes(), c.pages)
			testenv.OK(t, err)
			testenv.Equal(t, document.Markdown, c.want)
		})
	}
}

const picture = "BI /W 1 /H 1 /BPC 8 /CS /G ID a EI"

func TestScannedPagesAreNamed(t *testing.T) {
	document, err := Read(cached(t), sample{pages: []string{at("R 10", 72, 700, prose), picture, picture}}.bytes(), "")
	testenv.OK(t, err)
	testenv.Equal(t, strings.Join(document.Warnings, "\n"),
		"the PDF has pictures but no text on pages 2-3: a scan needs OCR")
}

func TestBadInput(t *testing.T) {
	locked, err := os.ReadFile("testdata/password.pdf.bin")
	testenv.OK(t, err)
	for _, c := range []struct {
		file        []byte
		pages, want string
	}{
		{file: locked, want: "the PDF is encrypted"},
		{file: []byte("%PDF-1.4\nnothing"), want: "the PDF is damaged"},
		{file: onePage(picture).bytes(), want: "OCR"},
		{file: book().bytes(), pages: "5-", want: "no page 5: its last is 4"},
		{file: book().bytes(), pages: "3-2", want: "not a list of pages"},
		{file: book().bytes(), pages: "0", want: "not a list of pages"},
		{file: book().bytes(), pages: "1,,2", want: "not a list of pages"},
		{file: book().bytes(), pages: "ii", want: "not a list of pages"},
	} {
		_, err := Read(cached(t), c.file, c.pages)
		testenv.Fails(t, err, abi.CodeInvalidInput, c.want)
	}
}

func TestPageThatUnpacksPastTheLimitIsRefused(t *testing.T) {
	_, err := Read(cached(t), onePage(strings.Repeat(" ", maxMemoryBytes)).bytes(), "")
	testenv.Fails(t, err, abi.CodeLimitExceeded, "unpacks to more than the limit of 256 MiB")
}

func TestDamagedCacheIsMended(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles PDFium")
	}
	testenv.OK(t, Try(cached(t)))
	dir := t.TempDir()
	testenv.OK(t, os.Mkdir(filepath.Join(dir, "pdfium"), 0o700))
	testenv.OK(t, os.CopyFS(filepath.Join(dir, "pdfium"), os.DirFS(filepath.Join(testenv.CacheDir(), "pdfium"))))
	sums, _ := fs.Glob(os.DirFS(dir), "pdfium/*/*"+checksumSuffix)
	testenv.Equal(t, len(sums) > 0, true)
	for _, sum := range sums {
		// This is the table of functions, which wazero itself does not check.
		path := filepath.Join(dir, strings.TrimSuffix(sum, checksumSuffix))
		code, err := os.ReadFile(path)
		testenv.OK(t, err)
		clear(code[min(64, len(code)):min(40_000, len(code))])
		testenv.OK(t, os.WriteFile(path, code, 0o600))
	}

	var budget testBudget
	began := time.Now()
	testenv.OK(t, Try(With(t.Context(), Settings{CacheDir: dir, Budget: &budget})))
	if charged := budget.spent; charged > time.Since(began)/2 {
		t.Errorf("the file was charged %v, which includes compiling the reader", charged)
	}
	_, wasCached, err := start(filepath.Join(dir, "pdfium"))
	testenv.OK(t, err)
	testenv.Equal(t, wasCached, true)
}

// A testBudget has no limit, and adds up what is spent.
type testBudget struct{ spent time.Duration }

func (*testBudget) Left() (time.Duration, bool) { return 0, false }

func (b *testBudget) Spend(cpu time.Duration) error {
	b.spent += cpu
	return nil
}
