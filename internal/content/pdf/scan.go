package pdf

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"golang.org/x/text/unicode/norm"
)

// A glyph is a character, or the several of a ligature, at its place.
type glyph struct {
	style
	text                  string
	left, right, baseline float64
	isSpaced              bool
}

// scan reads what is on a page.
func (f *file) scan(number int) *page {
	p := &page{number: number}
	handle := f.handle("FPDF_LoadPage", f.document, uint64(number-1))
	if handle == 0 {
		p.isDamaged = true
		return p
	}
	defer f.call("FPDF_ClosePage", handle)
	f.call("FPDF_GetPageBoundingBox", handle, f.scratch)
	p.bounds = f.rectangle()
	p.words = wordsOf(f.glyphs(handle, p))
	f.scanDrawings(handle, p)

	angles := map[int]int{}
	for _, w := range p.words {
		angles[w.angle] += len(w.text)
	}
	p.angle = commonest(angles)
	p.bounds = p.bounds.turned(p.angle)
	for i, rule := range p.rules {
		p.rules[i] = rule.turned(p.angle)
	}
	f.scanAnnotations(handle, p)
	for i, w := range p.words {
		w.order = i
	}
	mirrorIfRightToLeft(p)
	return p
}

// rectangle returns the FS_RECTF in the scratch space.
func (f *file) rectangle() box { return boxAround(f.float(0), -f.float(1), f.float(2), -f.float(3)) }

// glyphs returns the characters of a page in the order of the file, without the spaces.
func (f *file) glyphs(pageHandle uint64, p *page) []glyph {
	text := f.handle("FPDFText_LoadPage", pageHandle)
	if text == 0 {
		p.isDamaged = true
		return nil
	}
	defer f.call("FPDFText_ClosePage", text)
	var (
		glyphs   []glyph
		object   uint64
		current  style
		isSpaced bool
	)
	count := f.count("FPDFText_CountChars", text)
	for index := uint64(0); index < count && f.err == nil; index++ {
		char := rune(f.integer("FPDFText_GetUnicode", text, index))
		if unicode.IsSpace(char) && char != '\v' && char != '\f' {
			isSpaced = true
			continue
		}
		if owner := f.handle("FPDFText_GetTextObject", text, index); owner != object || current.font == nil {
			object, current = owner, f.styleOf(text, index)
		}
		g := f.glyphAt(text, index, current)
		switch {
		case utf16.IsSurrogate(char):
			index++
			char = utf16.DecodeRune(char, rune(f.integer("FPDFText_GetUnicode", text, index)))
		case char == 2 || char == 0xfffe || char == '\u00ad':
			char = '-' // PDFium marks a hyphen that ends a line.
		case unicode.IsControl(char):
			char = unicode.ReplacementChar
			p.unknownChars++
		}
		g.text, g.isSpaced = string(char), isSpaced
		isSpaced = false
		current.font.measure(char, (g.right-g.left)/g.size)
		glyphs = append(glyphs, g)
	}
	return turnVerticalWriting(glyphs)
}

func (f *file) glyphAt(text, index uint64, s style) glyph {
	f.call("FPDFText_GetCharOrigin", text, index, f.scratch, f.scratch+8)
	x, y := turn(f.double(0), -f.double(1), s.angle)
	f.call("FPDFText_GetLooseCharBox", text, index, f.scratch)
	right := f.rectangle().turned(s.angle).right
	if s.angle%90 != 0 {
		right = x + 0.6*s.size // The box is upright, and so says little of a slanted character.
	}
	return glyph{style: s, left: x, right: max(x, right), baseline: y}
}

func (f *file) styleOf(text, index uint64) style {
	size := bounded(math.Float64frombits(f.call("FPDFText_GetFontSize", text, index)))
	f.call("FPDFText_GetMatrix", text, index, f.scratch)
	a, b, c, d := f.float(0), f.float(1), f.float(2), f.float(3)
	if size < 0 {
		a, b = -a, -b
	}
	// A skew, as in false italics, changes neither the height nor the angle. A scan's text is a little askew.
	height := bounded(math.Abs(size * (a*d - b*c) / math.Hypot(a, b)))
	angle := (int(math.Round(math.Atan2(b, a)*180/math.Pi/15))*15 + 360) % 360
	if height < 1 {
		// A Type 3 font may have its scale in its own matrix.
		f.call("FPDFText_GetLooseCharBox", text, index, f.scratch)
		height = max(1, f.rectangle().turned(angle).height())
	}
	return style{font: f.fontOf(text, index), size: height, angle: angle}
}

func (f *file) fontOf(text, index uint64) *font {
	const maxNameBytes = 256
	size := f.count("FPDFText_GetFontInfo", text, index, f.scratch, maxNameBytes, 0)
	name, _ := f.memory.Read(uint32(f.scratch), uint32(size%(maxNameBytes+1)))
	known := f.fonts[string(name)]
	if known == nil {
		lower := string(bytes.ToLower(name))
		has := func(parts ...string) bool {
			return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(lower, part) })
		}
		known = &font{
			isBold:           has("bold", "black", "heavy", "demi", "-medi", "cmbx", "cmb10", "sfbx", "cmssbx"),
			isNamedMonospace: has("mono", "courier", "consol", "menlo", "typewriter", "cmtt", "cmsltt", "sftt"),
		}
		f.fonts[string(name)] = known
	}
	return known
}

// measure notes the width of a character in ems. A font's name and flags often fail to say that it is monospaced.
func (f *font) measure(char rune, width float64) {
	switch char {
	case 'i', 'l':
		f.narrow = cmp.Or(f.narrow, width)
	case 'n', 'o', 'e', 'a':
		f.wide = cmp.Or(f.wide, width)
	}
}

// turnVerticalWriting treats East Asian characters that mostly stand one below another as lines that run downwards.
func turnVerticalWriting(glyphs []glyph) []glyph {
	below := 0
	for i := 1; i < len(glyphs); i++ {
		g, before := glyphs[i], glyphs[i-1]
		drop := (g.baseline - before.baseline) / g.size
		if 0.8 < drop && drop < 1.3 && math.Abs(g.left-before.left) < 0.3*g.size && isUnspaced(firstRune(g.text)) {
			below++
		}
	}
	if below <= len(glyphs)/2 {
		return glyphs
	}
	for i := range glyphs {
		if g := &glyphs[i]; g.angle == 0 {
			g.angle, g.isSpaced = 270, false
			g.left, g.right, g.baseline = g.baseline-g.size, g.baseline, -g.left
		}
	}
	return glyphs
}

func wordsOf(glyphs []glyph) (words []*word) {
	for start := 0; start < len(glyphs); {
		first := glyphs[start]
		extent := box{first.left, first.baseline - 0.8*first.size, first.right, first.baseline + 0.2*first.size}
		end := start + 1
		for ; end < len(glyphs); end++ {
			g := glyphs[end]
			place := box{g.left, extent.top, g.right, extent.bottom}
			// PDFium reorders right-to-left text, so its spaces there are not to be trusted.
			maxGap := 0.6
			if isRightToLeft(firstRune(g.text)) || isRightToLeft(firstRune(glyphs[end-1].text)) {
				maxGap = 0.15
			}
			isLevel := math.Abs(g.baseline-first.baseline) < 0.1*g.size || isMark(g.text) || isMark(first.text)
			if g.isSpaced || g.style != first.style || !isLevel || extent.gapTo(place) > maxGap*g.size {
				break
			}
			extent = extent.union(place)
		}
		words = append(words, &word{
			box:      extent,
			style:    first.style,
			text:     spell(glyphs[start:end]),
			baseline: glyphs[end-1].baseline,
			isSpaced: first.isSpaced,
		})
		start = end
	}
	return words
}

// TeX draws an accent as a character of its own, just before the letter that bears it.
const (
	spacingAccents   = "`´ˆ˜¯˘˙¨˚˝ˇ¸"
	combiningAccents = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
)

func combiningAccent(text string) string {
	index := strings.Index(spacingAccents, text)
	if index < 0 {
		return ""
	}
	return string([]rune(combiningAccents)[len([]rune(spacingAccents[:index]))])
}

func isMark(text string) bool {
	return text[0] >= 0x80 && (unicode.Is(unicode.Mn, firstRune(text)) || combiningAccent(text) != "")
}

// spell returns the text of a word's glyphs.
func spell(glyphs []glyph) string {
	if slices.ContainsFunc(glyphs, func(g glyph) bool { return isRightToLeft(firstRune(g.text)) }) {
		return spellFromLeft(glyphs)
	}
	var text strings.Builder
	for i := 0; i < len(glyphs); i++ {
		g := glyphs[i]
		isOverNext := i+1 < len(glyphs) && glyphs[i+1].left < (g.left+g.right)/2
		if isOverNext && combiningAccent(g.text) != "" {
			i++
			g.text = norm.NFC.String(strings.ReplaceAll(glyphs[i].text, "ı", "i") + combiningAccent(g.text))
		}
		text.WriteString(g.text)
	}
	return text.String()
}
