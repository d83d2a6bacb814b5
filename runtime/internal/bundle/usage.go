package bundle

import (
	"regexp"
	"strings"
	"sync"
)

// A mention is one place where a package's code has a word.
type mention struct {
	place
	// owner is the chain of names before the word, such as "import_node_util.default.", or "".
	owner string
	// isCalled is also set for a class that is extended and for a function that is promisified.
	isCalled bool
	// isTested is set where the code asks whether the word exists, or declares a thing of that name itself.
	isTested bool
	// isUnpacked is set where the word is taken out of an object by destructuring.
	isUnpacked bool
}

// A usage holds the mentions of each word of interest. It is read from the text of the
// bundled script, so it counts a word in a string, and misses a name that is computed.
type usage map[string][]mention

// contextBytes is how much of a line is read on each side of a word.
const contextBytes = 80

var contexts = sync.OnceValue(func() (patterns struct{ testBefore, testAfter, callBefore, callAfter *regexp.Regexp }) {
	patterns.testBefore = regexp.MustCompile(`(\b(typeof|class|function|var|let|const) |\bif \(|!|Boolean\()$`)
	patterns.testAfter = regexp.MustCompile(`^(" in | ?\?| &&| \|\|| [!=]=| = )`)
	patterns.callBefore = regexp.MustCompile(`(\bextends |\bnew |promisify\)?\()$`)
	patterns.callAfter = regexp.MustCompile(`^\)?\(`)
	return patterns
})

func isWordByte(char byte) bool {
	return char == '_' || char == '$' || '0' <= char && char <= '9' || 'a' <= char|0x20 && char|0x20 <= 'z'
}

// readUsage finds the wanted words in the parts of a script that came from the package.
func readUsage(script string, origins positions, wanted map[string]bool) usage {
	found := usage{}
	number := 0
	for line := range strings.Lines(script) {
		number++
		for start := 0; start < len(line); {
			end := start
			for end < len(line) && isWordByte(line[end]) {
				end++
			}
			word := line[start:end]
			if wanted[word] {
				if origin, isOwn := origins.find(number, start+1); isOwn {
					before, after := line[max(0, start-contextBytes):start], line[end:min(len(line), end+contextBytes)]
					found[word] = append(found[word], mentionAt(origin, before, after))
				}
			}
			start = end + 1
		}
	}
	return found
}

func mentionAt(origin place, before, after string) mention {
	start := len(before)
	for start > 0 && (isWordByte(before[start-1]) || before[start-1] == '.' || before[start-1] == '?') {
		start--
	}
	before, owner := before[:start], before[start:]
	patterns := contexts()
	return mention{
		place:      origin,
		owner:      owner,
		isCalled:   patterns.callBefore.MatchString(before) || patterns.callAfter.MatchString(after),
		isTested:   patterns.testBefore.MatchString(before) || patterns.testAfter.MatchString(after),
		isUnpacked: strings.Contains(after, "} = ") || strings.Contains(after, "})"),
	}
}
