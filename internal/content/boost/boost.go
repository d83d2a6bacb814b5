// Package boost is gradient-boosted decision trees over features of one byte each.
package boost

import (
	"math"
	"math/bits"
	"slices"
)

const (
	depth  = 6
	splits = 1<<depth - 1
	// treeBytes is a feature and a threshold for each split, in level order, and then each leaf as an int8.
	treeBytes = 2*splits + 1<<depth
	// leafUnit is the log-odds of one step of a leaf.
	leafUnit = 1.0 / 400
	// lanes is how many rows are judged at once.
	lanes = 4
)

// A Model is trees, one after another. It is used as it is stored, so it costs nothing to load.
type Model []byte

// Predict returns the probability of each row's label.
func (m Model) Predict(rows [][]byte) []float64 {
	scores := make([]float64, 0, len(rows)+lanes)
	var batch [lanes][256]byte
	for chunk := range slices.Chunk(rows, lanes) {
		for i, row := range chunk {
			copy(batch[i][:], row)
		}
		var sums [lanes]int
		for trees := m; len(trees) >= treeBytes; trees = trees[treeBytes:] {
			tree := (*[treeBytes]byte)(trees)
			// Each step waits for the one before, so four walks take little longer than one.
			var a, b, c, d uint
			for range depth {
				a, b, c, d = step(tree, a, batch[0][:]), step(tree, b, batch[1][:]), step(tree, c, batch[2][:]), step(tree, d, batch[3][:])
			}
			sums = [lanes]int{sums[0] + leaf(tree, a), sums[1] + leaf(tree, b), sums[2] + leaf(tree, c), sums[3] + leaf(tree, d)}
		}
		for _, sum := range sums[:len(chunk)] {
			scores = append(scores, probability(sum))
		}
	}
	return scores
}

// step returns the child of a split that a row goes to. The mask only spares a check of the bounds.
func step(tree *[treeBytes]byte, node uint, row []byte) uint {
	at := 2 * (node & splits)
	return at + 1 + (uint(tree[at+1])-uint(row[tree[at]]))>>(bits.UintSize-1)
}

func leaf(tree *[treeBytes]byte, node uint) int { return int(int8(tree[splits+node])) }

func leafOf(tree, row []byte) int {
	var node uint
	for range depth {
		node = step((*[treeBytes]byte)(tree), node, row)
	}
	return leaf((*[treeBytes]byte)(tree), node)
}

func probability(sum int) float64 { return 1 / (1 + math.Exp(-float64(sum)*leafUnit)) }
