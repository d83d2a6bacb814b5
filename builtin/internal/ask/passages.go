package ask

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/content/markdown"
	"github.com/grotto-run/grotto/internal/content/rank"
	"github.com/grotto-run/grotto/internal/meter"
)

const (
	// maxPassageBytes is where a long block is split.
	maxPassageBytes = 1200
	// rankingBytes is what ranking a passage costs, beside its words.
	rankingBytes = 400
)

// A passage is a block of a page, or part of a long one.
type passage struct {
	position int
	// heading is the nearest above it, as Markdown, and trail is the titles of all above it.
	heading, trail string
	text           string
	score          float64
}

// rankPassages splits a page and returns its passages, the most relevant first.
func rankPassages(ctx context.Context, page, question string) ([]passage, error) {
	return meter.Compute(ctx, func(payer meter.Meter) ([]passage, error) {
		passages, err := split(page, payer)
		pacer := dom.NewPacer(payer.Check)
		documents := func(yield func([]rank.Field) bool) {
			for i := 0; i < len(passages) && err == nil; i++ {
				if err = pacer.Check(); !yield([]rank.Field{{Text: markdown.Text(passages[i].text), Weight: 1}, {Text: passages[i].trail, Weight: 1}}) {
					return
				}
			}
		}
		for i, score := range rank.Scores(question, documents, "") {
			passages[i].score = score
		}
		slices.SortStableFunc(passages, func(a, b passage) int { return cmp.Compare(b.score, a.score) })
		return passages, err
	})
}

func split(page string, payer meter.Meter) (passages []passage, err error) {
	var titles [7]string
	var heading, trail string
	for block := range markdown.Blocks(page) {
		if err := payer.Hold(rankingBytes + len(trail) + 4*(block.End-block.Start)); err != nil {
			return nil, err
		}
		if block.Level > 0 {
			clear(titles[block.Level:])
			titles[block.Level] = block.Title[:cutAt(block.Title, 200)]
			heading, trail = strings.Repeat("#", block.Level)+" "+titles[block.Level], strings.Join(titles[2:], " ")
			continue
		}
		text := page[block.Start:block.End]
		// A line that ends in a colon, and code, make sense only with their neighbour.
		if n := len(passages); n > 0 && passages[n-1].heading == heading && len(passages[n-1].text)+len(text) < maxPassageBytes &&
			(block.IsCode || strings.HasSuffix(passages[n-1].text, ":")) {
			passages[n-1].text += "\n\n" + text
			continue
		}
		for text != "" {
			size := cutAt(text, maxPassageBytes)
			if block.IsCode {
				size = cutAt(text, 4*maxPassageBytes)
			}
			passages = append(passages, passage{position: len(passages), heading: heading, trail: trail, text: strings.TrimSpace(text[:size])})
			text = text[size:]
		}
	}
	return passages, nil
}

// cutAt returns where to end text within limit bytes: after a line, a sentence, a word or a character.
func cutAt(text string, limit int) int {
	if len(text) <= limit {
		return len(text)
	}
	for _, end := range []string{"\n", ". ", "。", " "} {
		if i := strings.LastIndex(text[:limit], end); i > limit/2 {
			return i + len(end)
		}
	}
	for back := 0; back < utf8.UTFMax && !utf8.RuneStart(text[limit]); back++ {
		limit--
	}
	return limit
}

// join writes passages under their headings, each line after a prefix.
func join(passages []passage, prefix string) string {
	var parts []string
	heading := ""
	for _, p := range passages {
		if p.heading != heading && p.heading != "" {
			parts = append(parts, p.heading)
		}
		heading = p.heading
		lines := strings.Split(p.text, "\n")
		for i, line := range lines {
			lines[i] = strings.TrimRight(prefix+line, " ")
		}
		parts = append(parts, strings.Join(lines, "\n"))
	}
	return strings.Join(parts, "\n\n")
}
