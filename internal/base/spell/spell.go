// Package spell finds what a mistyped word was meant to be.
package spell

import "strings"

// maxLength bounds the words that are compared, at a cost that is its square.
const maxLength = 64

// Nearest returns the known word that is a few edits from word, or "" if none is.
func Nearest(word string, known []string) string {
	if len(word) > maxLength {
		return ""
	}
	best, least := "", max(2, len(word)/3)+1
	for _, candidate := range known {
		if len(candidate) <= maxLength {
			if edits := distance(strings.ToLower(word), strings.ToLower(candidate)); edits < least {
				best, least = candidate, edits
			}
		}
	}
	return best
}

// Hint suggests the nearest of the known words, or else lists them.
func Hint(word string, known []string) string {
	if nearest := Nearest(word, known); nearest != "" {
		return `did you mean "` + nearest + `"?`
	}
	return "choose from: " + strings.Join(known, ", ")
}

func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
