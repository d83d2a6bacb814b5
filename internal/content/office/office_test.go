package office

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/meter"
	"github.com/grotto-run/grotto/internal/testenv"
)

// Each file in testdata is named for the program that wrote it, and has its whole output beside it.
func TestFiles(t *testing.T) {
	outputs, _ := filepath.Glob("testdata/*.md")
	testenv.Equal(t, len(outputs) > 0, true)
	for _, output := range outputs {
		t.Run(filepath.Base(output), func(t *testing.T) {
			file, err := os.ReadFile(strings.TrimSuffix(output, ".md"))
			testenv.OK(t, err)
			document, err := Read(meter.Unlimited(t.Context()), file)
			testenv.OK(t, err)
			testenv.Golden(t, output, document.Markdown)
			if strings.Contains(output, "pandoc") {
				testenv.Equal(t, document.Title+" by "+document.Author, "Lock survey by Harbour office")
			}
		})
	}
}

type parts map[string]string

func (p parts) zip() []byte { return p.zipWith(zip.FileHeader{Method: zip.Deflate}) }

func (p parts) zipWith(header zip.FileHeader) []byte {
	var file bytes.Buffer
	writer := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(p)) {
		entry := header
		entry.Name = name
		content, _ := writer.CreateHeader(&entry)
		_, _ = content.Write([]byte(p[name]))
	}
	writer.Close()
	return file.Bytes()
}

// office returns a file with a main part. related are the kinds and contents of more parts, in turn.
// Each of those has its kind as its id.
func office(main string, related ...string) parts {
	relationship := func(kind string) string {
		return fmt.Sprintf(`<Relationship Id="%s" Type="http://x/%[1]s" Target="%[1]s.xml"/>`, kind)
	}
	p := parts{"_rels/.rels": "<R>" + relationship("officeDocument") + "</R>", "officeDocument.xml": main}
	links := ""
	for pair := range slices.Chunk(related, 2) {
		p[pair[0]+".xml"] = pair[1]
		links += relationship(pair[0])
	}
	p["_rels/officeDocument.xml.rels"] = "<R>" + links + "</R>"
	return p
}

func docx(body string, related ...string) parts {
	return office("<document><body>"+body+"</body></document>", related...)
}

func xlsx(rows string, related ...string) parts {
	return office(`<workbook><sheets><sheet name="S" r:id="sheet"/></sheets></workbook>`,
		append(related, "sheet", "<worksheet><sheetData>"+rows+"</sheetData></worksheet>")...)
}

func pptx(shapes string) parts {
	return office(`<presentation><sldId id="1" r:id="slide"/></presentation>`,
		"slide", `<sld show="0"><cSld><spTree>`+shapes+"</spTree></cSld></sld>")
}

func epub(chapter string) parts {
	return parts{
		epubContainer: `<container><rootfiles><rootfile full-path="b/book.opf"/></rootfiles></container>`,
		"b/book.opf": `<package><manifest>
<item id="a" href="a%20b.xhtml" media-type="application/xhtml+xml"/></manifest>
			<spine><itemref idref="a"/></spine></package>`,
		"b/a b.xhtml": `<?xml version="1.0"?><html><head><title/></head><body>` + chapter + "</body></html>",
	}
}

func (p parts) with(name, content string) parts {
	p[name] = content
	return p
}

func run(text string) string { return "<r><t>" + text + "</t></r>" }

func item(level int, text string) string {
	return fmt.Sprintf(`<p><pPr><numPr><ilvl val="%d"/><numId val="1"/></numPr></pPr>%s</p>`, level, run(text))
}

const clauses = `<numbering><abstractNum abstractNumId="0">
	<lvl ilvl="0"><start val="4"/><numFmt val="decimal"/><lvlText val="%1."/></lvl>
	<lvl ilvl="1"><numFmt val="lowerRoman"/><lvlText val="%1(%2)"/></lvl>
	</abstractNum><num numId="1"><abstractNumId val="0"/></num></numbering>`

func encryption(part string) string {
	return `<encryption><CipherReference URI="` + part + `"/></encryption>`
}

func TestMarkup(t *testing.T) {
	for name, c := range map[string]struct {
		parts
		want, warning string
	}{
		"runs that split a word": {
			parts: docx("<p><r><rPr><b/></rPr><t>lo</t></r><r><rPr><b/></rPr><t>ck</t></r>" +
				`<r><rPr><b val="0"/></rPr><t> gate</t></r><r><rPr><vanish/></rPr><t>hidden</t></r></p>`),
			want: "**lock** gate",
		},
		"tracked changes": {
			parts: docx("<p><del><r><delText>old</delText></r></del><ins>" + run("new") + "</ins></p>"),
			want:  "new", warning: "tracked changes",
		},
		"a heading whose style has a local id and a cycle": {
			parts: docx(`<p><pPr><pStyle val="Titre2"/></pPr>`+run("Écluses")+"</p>", "styles",
				`<styles><style styleId="Titre2"><name val="heading 2"/><basedOn val="Titre2"/></style></styles>`),
			want: "## Écluses",
		},
		"numbers go on after a paragraph": {
			parts: docx(item(0, "a")+item(1, "b")+item(1, "c")+"<p>"+run("d")+"</p>"+item(0, "e"),
				"numbering", clauses),
			want: "4. a\n   - 4(i) b\n   - 4(ii) c\n\nd\n\n5. e",
		},
		"a link in a field": {
			parts: docx(`<p><r><fldChar fldCharType="begin"/></r>
<r><instrText> HYPERLINK "https://example.com" </instrText></r>` +
				`<r><fldChar fldCharType="separate"/></r>` + run("plan") +
				`<r><fldChar fldCharType="end"/></r>` + run(".") + "</p>"),
			want: "[plan](https://example.com).",
		},
		"a text box is read once": {
			parts: docx("<p>" + run("a") +
				"<r><AlternateContent><Choice><txbxContent><p>" + run("box") + "</p></txbxContent>" +
				"</Choice><Fallback><txbxContent><p>" + run("box") +
				"</p></txbxContent></Fallback></AlternateContent></r></p>"),
			want: "a\n\nbox",
		},
		"a comment": {
			parts: docx("<p>"+run("a")+`<r><commentReference id="7"/></r></p>`,
				"comments", `<comments><comment id="7" author="Office"><p>`+run("Why?")+"</p></comment></comments>"),
			want: "a[^1]\n\n[^1]: Comment by Office:\n\n    Why?",
		},
		"a chart": {
			parts: docx(`<p><r><chart r:id="chart"/></r></p>`, "chart", `<chartSpace><chart><ser><tx><v>Rise</v></tx>
				<cat><pt idx="0"><v>Mill</v></pt></cat>
<val><pt idx="0"><v>1.1000000000000001</v></pt></val></ser></chart></chartSpace>`),
			want: "| | Rise |\n| --- | --- |\n| Mill | 1.1 |",
		},
		"UTF-16": {
			parts: office("\xff\xfe" + strings.Join(strings.Split(
				`<?xml version="1.0" encoding="UTF-16"?><document><body><p><r><t>a</t></r></p></body></document>`,
				""), "\x00") + "\x00"),
			want: "a",
		},
		"cells that are far apart": {
			parts: xlsx(`<row><c r="A1"><v>1</v></c><c r="XFD1"><v>2</v></c></row>
<row><c r="XFD1048576"><v>3</v></c></row>`),
			want: "## S\n\n| 1 | 2 |\n| --- | --- |\n| | 3 |",
		},
		"a title over a table, and a formula with no result": {
			parts: xlsx(`<row r="1"><c t="s"><v>0</v></c></row><row r="3"><c><v>1</v></c><c><f>A3+1</f></c></row>`,
				"sharedStrings", "<sst><si><r><t>Fees_x0021_</t></r><rPh><t>guide</t></rPh></si></sst>"),
			want: "## S\n\nFees!\n\n| 1 | =A3+1 |\n| --- | --- |", warning: "no saved result",
		},
		"a hidden slide with a group and a picture": {
			parts: pptx("<grpSp><sp><txBody><p>" + run("a") + `</p></txBody></sp></grpSp>
<pic><nvPicPr><cNvPr descr="A lock"/></nvPicPr></pic>`),
			want: "## Slide 1 (hidden)\n\na\n\n[Image: A lock]",
		},
		"a book whose fonts are encrypted": {
			parts: epub(`<p><a href="b.xhtml">Next</a> <img src="a.png" alt="A lock"/></p>`).
				with("META-INF/encryption.xml", encryption("b/font.otf")),
			want: "Next [Image: A lock]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			document, err := Read(meter.Unlimited(t.Context()), c.zip())
			testenv.OK(t, err)
			testenv.Equal(t, document.Markdown, c.want)
			testenv.Equal(t, len(document.Warnings) > 0, c.warning != "")
			testenv.Holds(t, strings.Join(document.Warnings, "\n"), c.warning)
		})
	}
}

func TestNumberFormats(t *testing.T) {
	for _, c := range [][3]string{
		{"General", "0.30000000000000004", "0.3"},
		{"0.00E+00", "1e25", "1e+25"},
		{"0.0%", "0.07", "7%"},
		{"00000", "501", "00501"},
		{`#,##0.00\ [$€-407];[Red]-0`, "-1234.5", "-1234.5 €"},
		{`_("$"* #,##0.00_)`, "3", "$3"},
		{`0 "days"`, "3", "3 days"},
		{`\(000\)\ 000\-0000`, "5550100123", "5550100123"},
		{"[$-409]d-mmm-yy;@", "45352", "2024-03-01"},
		{"d/m/yy", "59", "1900-02-28"},
		{"h:mm AM/PM", "0.75", "18:00"},
		{"[h]:mm", "1.5", "36:00:00"},
		{"yyyy", "-1", "-1"},
	} {
		testenv.Equal(t, parseFormat(c[0]).apply(c[1], false), c[2])
	}
	testenv.Equal(t, parseFormat("d/m/yy").apply("0", true), "1904-01-01")
}

func TestBadInput(t *testing.T) {
	good := docx("<p>" + run("a") + "</p>")
	compound := func(stream string) []byte {
		return []byte(compoundSignature + strings.Join(strings.Split(stream, ""), "\x00"))
	}
	const invalid, tooMuch = abi.CodeInvalidInput, abi.CodeLimitExceeded
	for name, c := range map[string]struct {
		file []byte
		code abi.Code
		want string
	}{
		"a password":       {compound("EncryptedPackage"), invalid, "the file is encrypted"},
		"a zip's password": {good.zipWith(zip.FileHeader{Flags: 1}), invalid, "the file is encrypted"},
		"DRM": {epub("a").with("META-INF/encryption.xml", encryption("b/a%20b.xhtml")).zip(),
			invalid, "DRM"},
		"an old format":    {compound("WordDocument"), invalid, "save it as docx"},
		"cut short":        {good.zip()[:200], invalid, "the file is damaged"},
		"XML cut short":    {office("<document><body><p>").zip(), invalid, "the file is damaged"},
		"an entity":        {office(`<!DOCTYPE d [<!ENTITY a "b">]><document>&a;</document>`).zip(), invalid, "entity"},
		"a missing string": {xlsx(`<row><c r="A1" t="s"><v>5</v></c></row>`).zip(), invalid, "cell A1"},
		"a docx bomb":      {docx(strings.Repeat("<p/>", 3<<20)).zip(), tooMuch, "zip bomb"},
		"an epub bomb":     {epub(strings.Repeat(" ", 9<<20)).zip(), tooMuch, "zip bomb"},
		"one part, often": {
			docx(strings.Repeat(`<p><chart r:id="chart"/></p>`, 100),
				"chart", "<c>"+strings.Repeat(" ", 1<<20)+"</c>").zip(),
			tooMuch, "zip bomb",
		},
		"deep nesting": {docx(strings.Repeat("<sdt>", 300)).zip(), tooMuch, "nested deeper"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Read(meter.Unlimited(t.Context()), c.file)
			testenv.Fails(t, err, c.code, c.want)
		})
	}
	_, err := Read(meter.Unlimited(t.Context()), parts{"a.txt": "a"}.zip())
	testenv.Equal(t, errors.Is(err, ErrOtherFormat), true)
}

// A budget is a meter with a limit on memory, whose time is up once isLate is set.
type budget struct {
	left   int
	isLate bool
}

var errSpent = abi.Errorf(abi.CodeLimitExceeded, "spent")

func (b *budget) Compute(work func() error) error { return work() }
func (b *budget) Release(bytes int)               { b.left += bytes }

func (b *budget) Hold(bytes int) error {
	b.left -= bytes
	if b.left < 0 {
		return errSpent
	}
	return nil
}

func (b *budget) Check() error {
	if b.isLate {
		return errSpent
	}
	return nil
}

func TestEveryReaderIsMetered(t *testing.T) {
	long := "<sst><si><t>" + strings.Repeat("a", 100_000) + "</t></si></sst>"
	var diagonal strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&diagonal, `<row><c r="%c%c%c"><v>1</v></c></row>`, 'A'+i/676, 'A'+i/26%26, 'A'+i%26)
	}
	for name, p := range map[string]parts{
		"docx":    docx(strings.Repeat("<p>"+run("a")+"</p>", 50_000)),
		"one tag": docx("<p" + strings.Repeat(` a=""`, 200_000) + "/>"),
		"spans": docx("<tbl>" + strings.Repeat(`<tr><tc><tcPr><gridSpan val="99"/></tcPr></tc></tr>`, 5000) +
			"</tbl>"),
		"xlsx":            xlsx(strings.Repeat("<row><c><v>1</v></c></row>", 100_000)),
		"a shared string": xlsx(strings.Repeat(`<row><c t="s"><v>0</v></c></row>`, 10_000), "sharedStrings", long),
		"a diagonal":      xlsx(diagonal.String()),
		"pptx":            pptx(strings.Repeat("<sp><txBody><p>"+run("a")+"</p></txBody></sp>", 20_000)),
		"epub":            epub(strings.Repeat("<p>a</p>", 100_000)),
	} {
		t.Run(name, func(t *testing.T) {
			file := p.zip()
			for _, payer := range []*budget{{left: 4 << 20}, {left: 1 << 40, isLate: true}} {
				_, err := Read(meter.With(t.Context(), payer), file)
				testenv.Fails(t, err, abi.CodeLimitExceeded, "spent")
			}
		})
	}
}

func FuzzParts(f *testing.F) {
	f.Add(item(1, "a")+"<tbl><tr><tc><p><oMath><f/></oMath></p></tc></tr></tbl>", clauses)
	f.Add(`<row r="2"><c r="B2" s="0"><v>1</v></c></row>`,
		`<s><numFmts><numFmt numFmtId="1" formatCode="0%"/></numFmts><cellXfs><xf numFmtId="1"/></cellXfs></s>`)
	f.Fuzz(func(t *testing.T, body, other string) {
		all := []parts{docx(body, "numbering", other, "styles", other),
			xlsx(body, "styles", other), pptx(body), epub(body)}
		for _, p := range all {
			_, err := Read(meter.With(t.Context(), &budget{left: 64 << 20}), p.zipWith(zip.FileHeader{}))
			if err != nil && abi.AsError(err).Code == abi.CodeInternal {
				t.Fatal(err)
			}
		}
	})
}
