package boost

import "testing"

func TestLearnsWhatNoOneFeatureTells(t *testing.T) {
	var examples []Example
	var rows [][]byte
	for i := range 1001 {
		a, b := byte(i*37), byte(i*91/7)
		row := []byte{a, b, a, b, a, b, a, b, a, b, a, b, a, b, a, b}
		examples, rows = append(examples, Example{Row: row, Weight: 1}), append(rows, row)
		if (a >= 64) != (b >= 192) {
			examples[i].Label = 1
		}
	}
	for i, score := range Train(examples, 40).Predict(rows) {
		if (score > 0.5) != (examples[i].Label == 1) {
			t.Fatalf("%v scores %.2f", rows[i][:2], score)
		}
	}
}
