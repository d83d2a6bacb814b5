package extract

import (
	"bytes"
	"sync"
)

// cueWords are English words that the start of a block of each sort tends to have:
// a pointer elsewhere, an appeal, small print, a byline or date, a discussion, and questions.
var cueWords = [...]string{
	"related more also recommended popular latest recent trending similar next previous read like",
	"subscribe newsletter sign login follow share click download contact email join register cart buy shop",
	"copyright rights reserved cookies privacy terms affiliate commission advertisement sponsored getty photo image",
	"posted published updated ago min author joined posts edited views",
	"comment comments reply replies responses reviews",
	"faq faqs frequently questions conclusion references",
}

// These are rows of cueWords.
const cueAppeal, cueSmallPrint = 1, 2

// maxCueBytes is how much of a block is read for cues.
const maxCueBytes = 120

var readCues = sync.OnceValue(func() map[string]int {
	sorts := map[string]int{}
	for sort, words := range cueWords {
		for word := range bytes.FieldsSeq([]byte(words)) {
			sorts[string(word)] = sort
		}
	}
	return sorts
})

// cuesOf reports, for each sort, whether text has one of its words.
func cuesOf(text []byte) (found [len(cueWords)]bool) {
	sorts, word := readCues(), make([]byte, 0, maxCueBytes)
	text = text[:min(len(text), maxCueBytes)]
	for i, c := range text {
		isLetter := 'a' <= c|0x20 && c|0x20 <= 'z'
		if isLetter {
			word = append(word, c|0x20)
		}
		if !isLetter || i == len(text)-1 {
			if sort, ok := sorts[string(word)]; ok {
				found[sort] = true
			}
			word = word[:0]
		}
	}
	return found
}
