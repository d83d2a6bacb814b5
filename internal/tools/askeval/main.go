// Command askeval scores the quotes that builtin-extractive-ask gives, on public sets of
// questions and on the terms that six manuals define. docs/performance.md has the method.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/grotto-run/grotto/internal/content/page"
	"github.com/grotto-run/grotto/internal/content/passage"
	"github.com/grotto-run/grotto/internal/meter"
)

func main() {
	only := flag.String("only", "", "score only `questions` or terms")
	seed := flag.Uint64("seed", 7, "chooses the manuals' pages and terms")
	showMisses := flag.Bool("misses", false, "list the terms that do not get their own definition first")
	flag.Parse()

	ctx := meter.Unlimited(context.Background())
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	var err error
	if *only != "terms" {
		err = scoreQuestions(ctx, table)
	}
	if err == nil && *only != "questions" {
		misses := io.Discard
		if *showMisses {
			misses = os.Stderr
		}
		err = scoreManuals(ctx, table, *seed, misses)
	}
	if flushErr := table.Flush(); err == nil {
		err = flushErr
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "askeval:", err)
		os.Exit(1)
	}
}

// read takes a page through the steps that ask does, up to the question.
func read(ctx context.Context, source string) (*passage.Index, error) {
	const address = "https://example.com/page.html"
	content, err := page.FromHTML(ctx, source, address)
	if err != nil {
		return nil, err
	}
	return passage.NewIndex(ctx, []passage.Page{{URL: address, Markdown: content.Markdown, Anchors: content.Anchors}})
}

// letters returns the letters and digits of a text, so that texts can be compared whatever their markup.
func letters(text string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsLetter(char) || unicode.IsDigit(char) {
			return char
		}
		return -1
	}, text)
}

// A share counts how often something held.
type share struct{ held, all int }

func (s *share) add(holds bool) {
	s.all++
	if holds {
		s.held++
	}
}

func (s share) String() string { return fmt.Sprintf("%.3f", float64(s.held)/float64(max(s.all, 1))) }
