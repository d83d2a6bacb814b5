package view

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/markdown"
)

// A span is some bytes of a document.
type span struct{ start, end int }

// of returns the text of a span, without the indent that its first line has.
func (s span) of(document string) string {
	text := document[s.start:s.end]
	indent := text[:len(text)-len(strings.TrimLeft(text, " "))]
	if indent == "" || s.start == 0 {
		return text
	}
	return strings.ReplaceAll(text[len(indent):], "\n"+indent, "\n")
}

// A fit says how well a title matches what is wanted. A lower one is better.
type fit int

const (
	fitsWhole  fit = iota // It is the title, but for any number before that.
	fitsName              // The title goes on with arguments or a type, as in fs.rm(path).
	fitsAnchor            // It is the id of the title.
	fitsLater             // It is a later name in the title, as in "class Path(…)" or "-f, --force".
	fitsWords             // It is whole words of the title.
	fitsPrefix
	fitsPart
	fitsNot
)

// fold returns text as it is compared: in lower case, with single spaces, and with plain forms of ’, ² and the like.
func fold(text string) string { return strings.ToLower(foldKeepingCase(text)) }

func foldKeepingCase(text string) string {
	plain := strings.Map(func(char rune) rune {
		switch char {
		case '‘', '’':
			return '\''
		case '“', '”':
			return '"'
		case '‐', '‑', '−':
			return '-'
		}
		return char
	}, norm.NFKC.String(text))
	return strings.Join(strings.Fields(plain), " ")
}

func isNameChar(char rune) bool {
	return unicode.IsLetter(char) || unicode.IsDigit(char) || char == '_' || char == '-'
}

// fitOf compares a title with what is wanted, both folded.
func fitOf(title, wanted string) fit {
	if number, rest, ok := strings.Cut(title, " "); ok && strings.Trim(number, "0123456789.") == "" &&
		strings.HasPrefix(rest, wanted) {
		title = rest
	}
	if title == wanted {
		return fitsWhole
	}
	best := fitsNot
	// A title that repeats the text many times over gains nothing by it.
	for from, tries := 0, 0; tries < 8; tries++ {
		at := strings.Index(title[from:], wanted)
		if at < 0 {
			break
		}
		at += from
		best = min(best, fitBetween(title[:at], title[at+len(wanted):]))
		from = at + 1
	}
	return best
}

// fitBetween judges a match by the text before and after it.
func fitBetween(before, after string) fit {
	previous, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	startsWord, endsWord := !isNameChar(previous), !isNameChar(next)
	rest := strings.TrimLeft(after, " ")
	endsName := rest == "" || strings.IndexByte("([<=,:{", rest[0]) >= 0
	switch {
	case before == "" && endsName:
		return fitsName
	case startsWord && endsName && !strings.ContainsAny(before, "(") && previous != '=':
		return fitsLater
	case startsWord && endsWord && !strings.Contains(before, "("):
		return fitsWords
	case before == "":
		return fitsPrefix
	}
	return fitsPart
}

// titlesOf returns the names by which a block can be asked for. An option such as --[no-]verify has two.
func titlesOf(block markdown.Block) (titles []string) {
	if block.Level > 0 {
		return []string{block.Title}
	}
	for term := range strings.Lines(block.Term) {
		if before, after, ok := strings.Cut(term, "[no-]"); ok {
			titles = append(titles, before+after, before+"no-"+after)
		}
		titles = append(titles, term)
	}
	return titles
}

// A candidate is a block that matches what is wanted.
type candidate struct {
	block markdown.Block
	fit   fit
	// miscased is 1 if it matches that well only when case is ignored, as -F does -f, and otherwise 0.
	miscased int
}

// compare puts the better of two first. An exact match of a heading comes before that of a term.
func (c candidate) compare(other candidate) int {
	isTerm := func(c candidate) int { return min(len(c.block.Term), 1) }
	return cmp.Or(cmp.Compare(max(c.fit, fitsName), max(other.fit, fitsName)), cmp.Compare(c.miscased, other.miscased),
		cmp.Compare(min(c.block.Depth, 1), min(other.block.Depth, 1)), cmp.Compare(isTerm(c), isTerm(other)),
		cmp.Compare(c.fit, other.fit))
}

// findSection returns the section that options name, and how many later ones match as well.
func findSection(document string, o Options) (part span, rivals int, found bool) {
	if id, ok := strings.CutPrefix(o.Section, "#"); ok && !strings.HasPrefix(strings.TrimLeft(id, "#"), " ") {
		if part, found = findAnchor(document, o.Anchors, id); found {
			return part, 0, true
		}
	}
	candidates := candidatesFor(document, o.Section, o.Anchors)
	if len(candidates) == 0 {
		// It may have been copied from the outline, with its markup.
		candidates = candidatesFor(document, markdown.Text(o.Section), nil)
	}
	if len(candidates) == 0 && o.SectionIndex == 0 {
		part, found = findAnchor(document, o.Anchors, o.Section)
		return part, 0, found
	}
	if o.SectionIndex >= len(candidates) {
		return span{}, 0, false
	}
	chosen := candidates[o.SectionIndex]
	part = extent(document, chosen.block)
	for _, other := range candidates[o.SectionIndex+1:] {
		isShown := part.start <= other.block.Start && other.block.Start < part.end
		if other.fit == chosen.fit && other.miscased == chosen.miscased && !isShown {
			rivals++
		}
	}
	return part, rivals, true
}

// candidatesFor returns the headings and terms that match a text, the best first.
func candidatesFor(document, text string, anchors []abi.Anchor) (candidates []candidate) {
	cased := strings.TrimSuffix(foldKeepingCase(text), "()")
	wanted := strings.ToLower(cased)
	if wanted == "" {
		return nil
	}
	anchored := -1
	if i := slices.IndexFunc(anchors, func(a abi.Anchor) bool { return a.ID == text }); i >= 0 {
		anchored = anchors[i].Start
	}
	for block := range markdown.Blocks(document) {
		titles := titlesOf(block)
		best, bestCased := fitsNot, fitsNot
		if len(titles) > 0 && block.Start <= anchored && anchored < block.End {
			best, bestCased = fitsAnchor, fitsAnchor
		}
		for _, title := range titles {
			title = foldKeepingCase(title)
			best = min(best, fitOf(strings.ToLower(title), wanted))
			bestCased = min(bestCased, fitOf(title, cased))
		}
		if best == fitsNot {
			continue
		}
		match := candidate{block: block, fit: best}
		// People type a heading's words in any case, but the case of a name is part of it.
		if bestCased > best && (block.Level == 0 || best != fitsWhole) {
			match.miscased = 1
		}
		candidates = append(candidates, match)
	}
	slices.SortStableFunc(candidates, candidate.compare)
	return candidates
}

// extent returns a heading with all under it, or a term with its definition.
// For any other block it returns all up to the next heading, or to the end of the definition that it is in.
func extent(document string, first markdown.Block) span {
	part := span{first.Start, first.End}
	for block := range markdown.Blocks(document) {
		if block.Start <= first.Start {
			continue
		}
		endsSection := block.Level > 0 && block.Depth == first.Depth && (first.Level == 0 || block.Level <= first.Level)
		if endsSection || block.Depth < first.Depth || first.Term != "" && block.Depth == first.Depth {
			// Terms with no definition of their own share the next one.
			if first.Term == "" || part.end > first.End || block.Term == "" || block.Depth != first.Depth {
				break
			}
			first.End = block.End
		}
		part.end = block.End
	}
	return part
}

// HasAnchor reports whether the fragment of a URL names a part of a document.
func HasAnchor(document string, anchors []abi.Anchor, fragment string) bool {
	_, found := findAnchor(document, anchors, fragment)
	return found
}

// findAnchor returns the part of a document that an id names.
func findAnchor(document string, anchors []abi.Anchor, id string) (span, bool) {
	decoded, _ := url.PathUnescape(id)
	// Sites that show their users' Markdown keep its ids apart from their own by a prefix.
	for _, name := range [...]string{id, decoded, "user-content-" + decoded} {
		i := slices.IndexFunc(anchors, func(a abi.Anchor) bool { return a.ID == name })
		if i >= 0 && anchors[i].Start >= 0 {
			return anchoredPart(document, anchors[i])
		}
	}
	seen := map[string]int{}
	for block := range markdown.Blocks(document) {
		if block.Level == 0 {
			continue
		}
		slug := slugOf(block.Title)
		repeats := seen[slug]
		seen[slug]++
		if repeats > 0 {
			slug += "-" + strconv.Itoa(repeats)
		}
		if slug != "" && slug == strings.ToLower(decoded) {
			return extent(document, block), true
		}
	}
	return span{}, false
}

func anchoredPart(document string, anchor abi.Anchor) (span, bool) {
	end := min(anchor.End, len(document))
	for block := range markdown.Blocks(document) {
		if block.End <= anchor.Start {
			continue
		}
		if block.Level > 0 || block.Term != "" || end <= anchor.Start {
			part := extent(document, block)
			return span{part.start, max(part.end, end)}, true
		}
		// An item of a list is taken alone, and a row with its table. No line is taken in part.
		if strings.HasPrefix(strings.TrimSpace(document[block.Start:block.End]), "|") || block.IsCode {
			return span{block.Start, max(block.End, end)}, true
		}
		rest, _, _ := strings.Cut(document[end:], "\n")
		return span{anchor.Start, end + len(rest)}, true
	}
	return span{}, false
}

// slugOf returns the id that most renderers of Markdown give to a heading.
func slugOf(title string) string {
	return strings.Map(func(char rune) rune {
		switch {
		case char == ' ':
			return '-'
		case isNameChar(char):
			return unicode.ToLower(char)
		}
		return -1
	}, title)
}
