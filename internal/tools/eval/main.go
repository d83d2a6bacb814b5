// Eval scores extraction on the labelled pages, and with -train fits its trees again.
package main

import (
	"context"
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
	flag.Parse()
	log.SetFlags(0)
	pages, err := labelled.Read(labelled.WCXB, labelled.News)
	if err != nil {
		log.Fatal(err)
	}
	if *refit {
		first, second := train(pages)
		for name, trees := range map[string][]byte{"first.trees": first, "second.trees": second} {
			if err := os.WriteFile(filepath.Join(testenv.Root(), "internal", "extract", name), trees, 0o644); err != nil {
				log.Fatal(err)
			}
		}
		return
	}
	began := labelled.CPU()
	texts := make([]string, len(pages))
	for i, p := range pages {
		texts[i] = plainText(p)
	}
	fmt.Printf("CPU time a page, with the collector's: %v\n", ((labelled.CPU() - began) / time.Duration(len(pages))).Round(10*time.Microsecond))
	report("As built. The trees were fitted to these very pages, so this flatters them.", pages, texts)
	if !*quick {
		report("Each fifth of the sites, with trees fitted to the rest. Expect this of other pages.", pages, crossValidate(pages))
	}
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
