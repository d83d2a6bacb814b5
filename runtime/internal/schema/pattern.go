package schema

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"strings"
)

const (
	maxPatternBytes = 2 << 10
	// maxPatternSize bounds the instructions of all of a schema's patterns.
	maxPatternSize = 20_000
)

// A pattern is a JavaScript regular expression, as conditions that Go's linear-time engine can test.
// Go has no lookahead, so each one at the start, as zod writes them, is a condition of its own.
type pattern struct {
	conditions []condition
	size       int
}

type condition struct {
	source    string
	isNegated bool
	// compiled is made on first use.
	compiled *regexp.Regexp
}

// unicodeEscape also matches an escaped backslash, so that what follows one is not taken for an escape.
var unicodeEscape = regexp.MustCompile(`\\\\|\\u[0-9a-fA-F]{4}|\\u\{[0-9a-fA-F]+\}`)

func (s *Schema) addPattern(source string) error {
	if s.patterns[source] != nil {
		return nil
	}
	if len(source) > maxPatternBytes {
		return fmt.Errorf("it is longer than %d bytes", maxPatternBytes)
	}
	p := &pattern{conditions: splitLookaheads(unicodeEscape.ReplaceAllStringFunc(source, asGoEscape))}
	for _, part := range p.conditions {
		tree, err := syntax.Parse(part.source, syntax.Perl)
		if err != nil {
			return fmt.Errorf("%.100q cannot be matched in linear time, or is malformed: %w", source, err)
		}
		p.size += sizeOf(tree)
	}
	s.patterns[source] = p
	s.patternSize += p.size
	if s.patternSize > maxPatternSize {
		return errors.New("the schema's patterns are too large")
	}
	return nil
}

func asGoEscape(escape string) string {
	if escape == `\\` {
		return escape
	}
	return `\x{` + strings.Trim(escape, `\u{}`) + `}`
}

// splitLookaheads turns ^(?=A)(?!B)C into the conditions ^A, not ^B, and ^C. Any other pattern is one condition.
func splitLookaheads(source string) (conditions []condition) {
	rest, isAnchored := strings.CutPrefix(source, "^")
	if !isAnchored || indexOutsideGroups(rest, '|') >= 0 {
		return []condition{{source: source}}
	}
	for strings.HasPrefix(rest, "(?=") || strings.HasPrefix(rest, "(?!") {
		inside := rest[len("(?="):]
		end := indexOutsideGroups(inside, ')')
		if end < 0 {
			break
		}
		conditions = append(conditions, condition{source: "^(?:" + inside[:end] + ")", isNegated: rest[2] == '!'})
		rest = inside[end+1:]
	}
	return append(conditions, condition{source: "^(?:" + rest + ")"})
}

// indexOutsideGroups returns the index of the first wanted byte that is not escaped, or in a group or a class, or -1.
func indexOutsideGroups(source string, wanted byte) int {
	depth, isInClass := 0, false
	for i := 0; i < len(source); i++ {
		switch char := source[i]; {
		case char == '\\':
			i++
		case isInClass || char == '[':
			isInClass = char != ']'
		case char == wanted && depth == 0:
			return i
		case char == '(':
			depth++
		case char == ')':
			depth--
		}
	}
	return -1
}

// sizeOf returns about how many instructions an expression compiles to.
func sizeOf(tree *syntax.Regexp) int {
	size := 1
	if tree.Op == syntax.OpLiteral {
		size = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		size += sizeOf(sub)
	}
	if tree.Op == syntax.OpRepeat {
		size *= max(1, tree.Min, tree.Max)
	}
	return size
}

// matches reports whether a text matches one of the schema's patterns.
func (c *checker) matches(source, text string) bool {
	p := c.schema.patterns[source]
	for i := range p.conditions {
		part := &p.conditions[i]
		if part.compiled == nil {
			part.compiled = regexp.MustCompile(part.source) // It has been parsed.
		}
		if part.compiled.MatchReader(&meteredText{strings.NewReader(text), c, p.size}) == part.isNegated {
			return false
		}
	}
	return true
}

// A meteredText charges for each character that a pattern reads, and ends early if the check is stopped.
type meteredText struct {
	text    *strings.Reader
	checker *checker
	cost    int
}

func (m *meteredText) ReadRune() (rune, int, error) {
	if !m.checker.spend(m.cost) {
		return 0, 0, io.EOF
	}
	return m.text.ReadRune()
}
