// Package rank scores texts against a query with BM25, on the device.
package rank

import (
	"iter"
	"maps"
	"math"
	"slices"
)

// The usual parameters of BM25.
const (
	saturation   = 1.2
	lengthEffect = 0.75
)

// maxQueryTerms bounds the work for each document.
const maxQueryTerms = 64

// A Field is part of a document, and how many times over its words count.
type Field struct {
	Text   string
	Weight float64
}

// Scores returns how well each document matches a query, with 0 for no term in
// common. language is a BCP 47 tag that picks the stemmer; the default is English.
func Scores(query string, documents iter.Seq[[]Field], language string) []float64 {
	a := newAnalyser(language)
	wanted := map[string]bool{}
	// Common words count only in a query that has no others.
	for _, commonToo := range []bool{false, true} {
		if len(wanted) == 0 {
			a.terms(query, func(term string, isCommon bool) {
				if (commonToo || !isCommon) && len(wanted) < maxQueryTerms {
					wanted[term] = true
				}
			})
		}
	}
	var counts []map[string]float64
	var lengths []float64
	holding, total := map[string]float64{}, 0.0
	for fields := range documents {
		i := len(counts)
		counts, lengths = append(counts, map[string]float64{}), append(lengths, 0)
		for _, field := range fields {
			a.terms(field.Text, func(term string, _ bool) {
				if lengths[i] += field.Weight; wanted[term] {
					counts[i][term] += field.Weight
				}
			})
		}
		for term := range counts[i] {
			holding[term]++
		}
		total += lengths[i]
	}
	size, scores := float64(len(counts)), make([]float64, len(counts))
	for i := range counts {
		// The order of a sum changes its last digit, and so could change a tie.
		for _, term := range slices.Sorted(maps.Keys(counts[i])) {
			rarity := math.Log(1 + (size-holding[term]+0.5)/(holding[term]+0.5))
			count := counts[i][term]
			scores[i] += rarity * count * (saturation + 1) / (count + saturation*(1-lengthEffect+lengthEffect*lengths[i]*size/total))
		}
	}
	return scores
}
