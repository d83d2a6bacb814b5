// Package rank scores texts against a query with BM25, on the device.
package rank

import (
	"iter"
	"math"
	"slices"
)

// bm25 holds the parameters that are known as k1 and b.
type bm25 struct{ saturation, lengthEffect float64 }

var usualBM25 = bm25{saturation: 1.2, lengthEffect: 0.75}

// passageBM25 gives less for saying a word again, since a passage need hold an answer only once.
var passageBM25 = bm25{saturation: 0.9, lengthEffect: 0.75}

// A Field is part of a document, and how many times over its words count.
type Field struct {
	Text   string
	Weight float64
}

// Scores returns how well each document matches a query, with 0 for no term in
// common. language is a BCP 47 tag that picks the stemmer; the default is English.
func Scores(query string, documents iter.Seq[[]Field], language string) []float64 {
	a := newAnalyser(language)
	var wanted []string
	for _, word := range a.queryWords(query) {
		wanted = append(wanted, a.stemOf(word))
	}
	// Each document has a count for each wanted term.
	var counts [][]float64
	var lengths []float64
	holders, totalLength := make([]float64, len(wanted)), 0.0
	for fields := range documents {
		count, length := make([]float64, len(wanted)), 0.0
		for _, field := range fields {
			eachWord(field.Text, func(word string) {
				length += field.Weight
				if i := slices.Index(wanted, a.stemOf(word)); i >= 0 {
					count[i] += field.Weight
				}
			})
		}
		for i := range wanted {
			if count[i] > 0 {
				holders[i]++
			}
		}
		counts, lengths = append(counts, count), append(lengths, length)
		totalLength += length
	}
	size := float64(len(counts))
	scores := make([]float64, len(counts))
	for d := range counts {
		for i, count := range counts[d] {
			if count > 0 {
				scores[d] += rarity(holders[i], size) * usualBM25.frequency(count, lengths[d]*size/totalLength)
			}
		}
	}
	return scores
}

// rarity is the weight of a term that so many of all the documents hold.
func rarity(holders, all float64) float64 { return math.Log(1 + (all-holders+0.5)/(holders+0.5)) }

// frequency is what a term's count is worth, in a document whose length is relative to the average.
func (p bm25) frequency(count, length float64) float64 {
	return count * (p.saturation + 1) / (count + p.saturation*(1-p.lengthEffect+p.lengthEffect*length))
}
