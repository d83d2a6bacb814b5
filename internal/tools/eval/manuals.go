package main

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/internal/cli/batch"
	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/content/selector"
	"github.com/grotto-run/grotto/internal/tools/labelled"
)

const (
	// minBlockChars is the fewest letters and digits in a block that counts.
	minBlockChars = 20
	// runChars is the length of the runs of letters and digits in which texts are compared.
	runChars = 10
)

// A manualScore says how much of the marked content of some pages is in their output.
type manualScore struct {
	blocks, keptBlocks, pages, wholePages int
	// runs counts those of the output, and strayRuns those that are not in the content.
	runs, strayRuns int
}

func (s *manualScore) add(other manualScore) {
	s.blocks += other.blocks
	s.keptBlocks += other.keptBlocks
	s.pages += other.pages
	s.wholePages += other.wholePages
	s.runs += other.runs
	s.strayRuns += other.strayRuns
}

func (s manualScore) shares() (kept, whole, stray float64) {
	share := func(part, all int) float64 { return float64(part) / float64(max(all, 1)) }
	return share(s.keptBlocks, s.blocks), share(s.wholePages, s.pages), share(s.strayRuns, s.runs)
}

// meetsTargets reports whether enough is kept, and little enough else.
func (s manualScore) meetsTargets() bool {
	kept, whole, stray := s.shares()
	return kept >= 0.995 && whole >= 0.95 && stray <= 0.03
}

// reportManuals scores so many pages of each manual, and fails if one misses a target.
func reportManuals(count int, listsLosses bool) error {
	var missed []string
	fmt.Printf("%-20s %5s  %-11s  %-11s  %s\n", "Manuals", "pages", "blocks kept", "pages whole", "from outside")
	for _, manual := range labelled.Manuals {
		pages, err := manual.Read(count)
		if err != nil {
			return err
		}
		content, err := selector.Parse(manual.Content)
		if err != nil {
			return err
		}
		var total manualScore
		for score := range batch.Map(slices.Values(pages), func(p labelled.Page) manualScore {
			score, lost := scoreManualPage(p.HTML, content, plainText(p))
			if listsLosses && (score.wholePages < score.pages || 10*score.strayRuns > score.runs) {
				fmt.Printf("%s: %d%% from outside, %d lost: %.70q\n", p.ID, 100*score.strayRuns/max(score.runs, 1),
					len(lost), lost[:min(len(lost), 3)])
			}
			return score
		}) {
			total.add(score)
		}
		kept, whole, stray := total.shares()
		fmt.Printf("%-20s %5d  %-11.4f  %-11.3f  %.4f\n", manual.Package, total.pages, kept, whole, stray)
		if !total.meetsTargets() {
			missed = append(missed, manual.Package)
		}
	}
	if len(missed) > 0 {
		return fmt.Errorf("these manuals miss a target: %s", strings.Join(missed, ", "))
	}
	return nil
}

// scoreManualPage compares the output for a page with its marked content, and also returns the blocks that are lost.
func scoreManualPage(source string, content selector.List, output string) (score manualScore, lost []string) {
	doc, err := dom.Parse(source, nobody)
	if err != nil {
		return manualScore{pages: 1}, nil
	}
	pacer := dom.NewPacer(nobody.Check)
	roots, _ := content.Find(doc.Descendants(), doc, -1, &pacer) // Only a meter with limits can fail it.
	if len(roots) == 0 {
		return manualScore{}, nil // Another generator made this page, so nothing says what its content is.
	}
	printed := lettersOf(output)
	isPrinted := everyRunOf(printed)
	var marked []rune
	for _, root := range roots {
		marked = append(marked, lettersOf(dom.Text(root))...)
		for _, block := range innermostBlocks(root) {
			letters := lettersOf(dom.Text(block))
			if len(letters) < minBlockChars {
				continue
			}
			score.blocks++
			if found, all := countRuns(letters, isPrinted); 5*found >= 4*all {
				score.keptBlocks++
			} else {
				lost = append(lost, dom.Text(block))
			}
		}
	}
	found, all := countRuns(printed, everyRunOf(marked))
	score.runs, score.strayRuns, score.pages = all, all-found, 1
	if 100*score.keptBlocks >= 99*score.blocks {
		score.wholePages = 1
	}
	return score, lost
}

// innermostBlocks returns the blocks under n that hold no other, and are in no <nav>.
func innermostBlocks(n *html.Node) (blocks []*html.Node) {
	for child := range n.ChildNodes() {
		if child.DataAtom == atom.Nav {
			continue
		}
		inner := innermostBlocks(child)
		isBlock := slices.Contains([]atom.Atom{atom.P, atom.Pre, atom.Dt, atom.Dd, atom.Li, atom.Td}, child.DataAtom)
		if len(inner) == 0 && (isBlock || dom.HeadingLevel(child) > 0) {
			inner = []*html.Node{child}
		}
		blocks = append(blocks, inner...)
	}
	return blocks
}

func lettersOf(text string) []rune {
	return slices.DeleteFunc([]rune(text), func(char rune) bool { return !unicode.IsLetter(char) && !unicode.IsDigit(char) })
}

type run [runChars]rune

// everyRunOf returns the runs that begin at each place of a text.
func everyRunOf(letters []rune) map[run]bool {
	runs := make(map[run]bool, len(letters)/2)
	for i := 0; i+runChars <= len(letters); i++ {
		runs[run(letters[i:])] = true
	}
	return runs
}

// countRuns cuts a text into runs, and counts those that are among some others.
func countRuns(letters []rune, among map[run]bool) (found, all int) {
	for ; len(letters) >= runChars; letters = letters[runChars:] {
		all++
		if among[run(letters)] {
			found++
		}
	}
	return found, all
}
