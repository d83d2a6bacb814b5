package boost

import (
	"math"
	"math/rand/v2"
)

const (
	learningRate = 0.08
	// smoothing shrinks a leaf as if it held this much more weight, with no error.
	smoothing = 0.4
	// featureShare is the part of the features that one tree may split on.
	featureShare = 0.2
	// sureWeight is the weight from which a row is in every tree's sample.
	sureWeight = 0.02
	bins       = 64
	binWidth   = 256 / bins
)

// An Example is a row of features, with a label from 0 to 1.
type Example struct {
	Row           []byte
	Label, Weight float64
}

// A slope is the first and second derivatives of the log loss, summed over some rows.
type slope struct{ first, second float64 }

func (s slope) gain() float64 { return s.first * s.first / (s.second + smoothing) }

type sample struct {
	row []byte
	slope
}

// Train fits so many trees. The same examples give the same model.
func Train(examples []Example, trees int) (model Model) {
	random := rand.New(rand.NewPCG(1, 2))
	sums := make([]int, len(examples))
	var samples []sample
	for range trees {
		samples = samples[:0]
		for i, e := range examples {
			// Light rows are drawn less often, and count for more when they are.
			if weight := max(e.Weight, sureWeight); random.Float64()*weight < e.Weight {
				p := probability(sums[i])
				samples = append(samples, sample{e.Row, slope{weight * (e.Label - p), weight * p * (1 - p)}})
			}
		}
		features := random.Perm(len(examples[0].Row))
		tree := make([]byte, treeBytes)
		grow(tree, 0, samples, features[:int(math.Ceil(featureShare*float64(len(features))))])
		for i, e := range examples {
			sums[i] += leafOf(tree, e.Row)
		}
		model = append(model, tree...)
	}
	return model
}

// grow fills in a node and all below it. It reorders samples.
func grow(tree []byte, node int, samples []sample, features []int) {
	var total slope
	for _, s := range samples {
		total = slope{total.first + s.first, total.second + s.second}
	}
	if node >= splits {
		step := learningRate * total.first / (total.second + smoothing) / leafUnit
		tree[splits+node] = byte(int8(max(-127, min(math.Round(step), 127))))
		return
	}
	feature, threshold := bestSplit(samples, features, total)
	tree[2*node], tree[2*node+1] = feature, threshold
	left := 0
	for i, s := range samples {
		if s.row[feature] <= threshold {
			samples[i], samples[left] = samples[left], s
			left++
		}
	}
	grow(tree, 2*node+1, samples[:left], features)
	grow(tree, 2*node+2, samples[left:], features)
}

// bestSplit returns the split that lowers the loss most, or one that sends every row left.
func bestSplit(samples []sample, features []int, total slope) (feature, threshold byte) {
	histograms := make([][bins]slope, len(features))
	for _, s := range samples {
		for i, f := range features {
			bin := &histograms[i][s.row[f]/binWidth]
			bin.first += s.first
			bin.second += s.second
		}
	}
	best, threshold := total.gain(), byte(255)
	for i, f := range features {
		var left slope
		for bin, s := range histograms[i] {
			left = slope{left.first + s.first, left.second + s.second}
			if gain := left.gain() + (slope{total.first - left.first, total.second - left.second}).gain(); gain > best {
				best, feature, threshold = gain, byte(f), byte((bin+1)*binWidth-1)
			}
		}
	}
	return feature, threshold
}
