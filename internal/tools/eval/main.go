// Eval scores extraction on whole manuals and on the labelled pages, and with -train fits its trees again.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/grotto-run/grotto/internal/content/page"
	"github.com/grotto-run/grotto/internal/content/view"
	"github.com/grotto-run/grotto/internal/meter"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/internal/tools/labelled"
)

func main() {
	refit := flag.Bool("train", false, "fit the trees to all the pages, and write them to internal/content/extract")
	quick := flag.Bool("quick", false, "leave out the cross-validation, which takes minutes")
	only := flag.String("only", "", `score only the "manuals", or only the labelled "pages"`)
	count := flag.Int("manual-pages", 40, "how many pages of each manual to score")
	losses := flag.Bool("losses", false, "list the pages of manuals that are not whole, or have much else")
	flag.Parse()
	log.SetFlags(0)
	var err error
	if !*refit && *only != "pages" {
		err = reportManuals(*count, *losses)
	}
	if *refit {
		err = writeTrees()
	} else if *only != "manuals" {
		err = errors.Join(err, reportPages(*quick))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func writeTrees() error {
	pages, err := labelled.Read(labelled.WCXB, labelled.News)
	if err != nil {
		return err
	}
	first, second := train(pages)
	dir := filepath.Join(testenv.Root(), "internal", "content", "extract")
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "first.trees"), first, 0o644),
		os.WriteFile(filepath.Join(dir, "second.trees"), second, 0o644))
}

func reportPages(isQuick bool) error {
	pages, err := labelled.Read(labelled.WCXB, labelled.News)
	if err != nil {
		return err
	}
	began := labelled.CPU()
	texts := make([]string, len(pages))
	for i, p := range pages {
		texts[i] = plainText(p)
	}
	each := (labelled.CPU() - began) / time.Duration(len(pages))
	fmt.Printf("\nCPU time a page, with the collector's: %v\n", each.Round(10*time.Microsecond))
	report("As built. The trees were fitted to these very pages, so this flatters them.", pages, texts)
	if !isQuick {
		texts = crossValidate(pages)
		report("Each fifth of the sites, with trees fitted to the rest. Expect this of other pages.", pages, texts)
	}
	return nil
}

// plainText returns what parse --format text prints. A page that it refuses scores nothing.
func plainText(p labelled.Page) string {
	read, err := page.FromHTML(meter.Unlimited(context.Background()), p.HTML, p.URL)
	if err != nil {
		return ""
	}
	part, _ := view.Of(read.Markdown, view.Options{Format: "text"}) // Only an offset can fail.
	return part.Text
}

func report(title string, pages []labelled.Page, texts []string) {
	scores := map[string][]score{}
	for i, p := range pages {
		groups, s := []string{"WCXB", "WCXB " + p.Type}, wordScore(texts[i], p.Text)
		if p.Set == labelled.News {
			groups, s = []string{"news"}, shingleScore(texts[i], p.Text)
		}
		for _, group := range groups {
			scores[group] = append(scores[group], s)
		}
	}
	fmt.Printf("\n%s\n%-20s %5s  F1\n", title, "", "pages")
	for _, group := range slices.Sorted(maps.Keys(scores)) {
		f1 := meanOfF1
		if group == "news" {
			f1 = f1OfMeans
		}
		fmt.Printf("%-20s %5d  %.3f\n", group, len(scores[group]), f1(scores[group]))
	}
}
