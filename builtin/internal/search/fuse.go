package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/rank"
	"github.com/grotto-run/grotto/internal/content/results"
)

const (
	// rankOffset is the usual constant of reciprocal rank fusion.
	rankOffset = 60
	// fusionShare is the part of a score that comes from ranks. The rest, from
	// the text, can reorder results with as many votes, but not outweigh a second vote.
	fusionShare = 0.7
)

// fuse merges the engines' results into one list, best first. It reads only
// their order and their text, never their scores or who answered first.
func fuse(query string, options abi.SearchOptions, answers []answer) []abi.SearchResult {
	merged := merge(answers)
	documents := make([][]rank.Field, len(merged))
	for i, result := range merged {
		documents[i] = []rank.Field{
			{Text: result.Title, Weight: 2}, {Text: result.Snippet, Weight: 1}, {Text: result.URL, Weight: 0.5},
		}
	}
	text := rank.Scores(query, slices.Values(documents), options.Language)
	bestFusion, bestText := 0.0, math.SmallestNonzeroFloat64
	for i, result := range merged {
		bestFusion, bestText = max(bestFusion, result.Score.Fusion), max(bestText, text[i])
	}
	round := func(score float64) float64 { return math.Round(score*1e4) / 1e4 }
	for i, result := range merged {
		parts := abi.ScoreParts{Fusion: round(result.Score.Fusion / bestFusion), Text: round(text[i] / bestText)}
		merged[i].Score = &parts
		merged[i].RelevanceScore = round(fusionShare*parts.Fusion + (1-fusionShare)*parts.Text)
	}
	slices.SortStableFunc(merged, bestFirst)
	return share(merged, options.MaxResults)
}

func bestFirst(a, b abi.SearchResult) int { return cmp.Compare(b.RelevanceScore, a.RelevanceScore) }

// merge gives each page one vote from each engine. Built-in engines come first,
// and the first to find a page words it, so a plugin cannot rewrite their results.
func merge(answers []answer) (merged []abi.SearchResult) {
	weights, places := map[string]float64{}, map[string]int{}
	for _, e := range engines() {
		weights[e.name] = e.weight
	}
	for _, a := range answers {
		position := 0
		for _, result := range a.found {
			key := results.Canonical(result.URL)
			place, seen := places[key]
			if !seen {
				result.Score = new(abi.ScoreParts)
				place = len(merged)
				places[key] = place
				merged = append(merged, result)
			}
			page := &merged[place]
			if slices.Contains(page.Engines, a.engine.Name) {
				continue
			}
			position++
			page.Engines = append(page.Engines, a.engine.Name)
			page.Score.Fusion += cmp.Or(weights[a.engine.Name], 1) / float64(rankOffset+position)
			page.Snippet = cmp.Or(page.Snippet, result.Snippet)
			page.PublishedDate = cmp.Or(page.PublishedDate, result.PublishedDate)
			if page.Extra == nil {
				page.Extra = result.Extra
			}
		}
	}
	return merged
}

// share cuts a sorted list to a limit. What one engine alone found may fill half
// of it, and more only if the others leave room.
func share(sorted []abi.SearchResult, limit int) []abi.SearchResult {
	alone := map[string]int{}
	kept, surplus := []abi.SearchResult{}, []abi.SearchResult(nil)
	for _, result := range sorted {
		if len(result.Engines) == 1 {
			alone[result.Engines[0]]++
		}
		if len(result.Engines) == 1 && alone[result.Engines[0]] > (limit+1)/2 {
			surplus = append(surplus, result)
		} else {
			kept = append(kept, result)
		}
	}
	kept = append(kept, surplus...)[:min(limit, len(sorted))]
	slices.SortStableFunc(kept, bestFirst)
	return kept
}
