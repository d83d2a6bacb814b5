package pdf

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/internal/testenv"
)

// randomPage sets words and rules on a coarse grid, so that columns, tables and lists arise by chance.
// It returns the words that are names, each of which is on the page once.
func randomPage(random *rand.Rand) (p *page, names []string) {
	p = &page{number: 1, bounds: box{0, 0, 600, 800}}
	fonts := []*font{{}, {}, {isBold: true}, {isNamedMonospace: true}}
	pitch := float64(20 + random.IntN(80))
	x, y := 0.0, 0.0
	for i := range 1 + random.IntN(200) {
		text := []string{"•", "1.", "-", ".", "#", "7", "שלום", "日本"}[random.IntN(8)]
		if random.IntN(3) > 0 {
			text = fmt.Sprintf("w%dz", i)
			names = append(names, text)
		}
		if random.IntN(3) == 0 {
			x, y = pitch*float64(random.IntN(6)), 12*float64(random.IntN(20))+float64(random.IntN(8)/7*4)
		}
		s := style{font: fonts[random.IntN(len(fonts))], size: []float64{10, 10, 10, 7, 16}[random.IntN(5)]}
		place := box{x, y - 0.8*s.size, x + float64(random.IntN(40)), y + 0.2*s.size}
		p.words = append(p.words, &word{box: place, style: s, text: text, baseline: y, order: i, isSpaced: true})
		x = place.right + 3
	}
	for range random.IntN(3) * 6 {
		x, y := pitch*float64(random.IntN(6))-2, 36*float64(random.IntN(7))+3
		p.rules = append(p.rules, box{x, 0, x, y}, box{0, y, x, y})
	}
	return p, names
}

func TestLayoutKeepsEveryWordOnce(t *testing.T) {
	for seed := range uint64(1500) {
		p, names := randomPage(rand.New(rand.NewPCG(seed, 0)))
		pages := []*page{p}
		mirrorIfRightToLeft(p)
		removeRunningLines(pages, 10)
		p.blocks = blocksOf(p, []bookmark{{title: "w1z", level: 1}, {title: "w4z w5z", level: 2}})
		markHeadingsBySize(pages, 10)
		text, err := write(pages, false)
		testenv.OK(t, err)
		for _, name := range names {
			if count := strings.Count(text, name); count != 1 {
				t.Fatalf("with seed %d, %s is there %d times:\n%s", seed, name, count, text)
			}
		}
	}
}
