// Package selector matches CSS selectors in a way that can be stopped.
//
// cascadia tests single elements. Its combinators can take exponential time and
// cannot be stopped, so those, and the pseudo-classes that hold selectors, are ours.
package selector

import (
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/andybalholm/cascadia"
)

// maxBytes bounds the text of a list.
const maxBytes = 4 << 10

// A List matches what any of its chains does.
type List []chain

// A chain is compounds from left to right.
type chain []compound

// A compound is tests of one element, and how that relates to the one on its left: ' ', '>', '+' or '~'.
type compound struct {
	combinator byte
	tests      []test
}

// A test is a selector of cascadia's, or else the pseudo-class not, is, has or scope.
type test struct {
	simple cascadia.Sel
	costly bool
	pseudo string
	list   List
}

// Parse reads a list of selectors. Its error is a sentence for whoever wrote text.
func Parse(text string) (List, error) {
	if len(text) > maxBytes {
		return nil, fmt.Errorf("a selector may have at most %d bytes", maxBytes)
	}
	list, err := parseList(text, false)
	if err != nil {
		return nil, fmt.Errorf("%.200q is not a valid selector: %.200s", text, err.Error())
	}
	return list, nil
}

// splitBefore yields the parts of a selector, cut before each of chars that is outside brackets, quotes and escapes.
func splitBefore(text, chars string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, depth, quote := 0, 0, byte(0)
		for i := 0; i < len(text); i++ {
			switch c := text[i]; {
			case c == '\\':
				// A hexadecimal escape takes in the space after it.
				digits := len(text[i+1:]) - len(strings.TrimLeft(text[i+1:], "0123456789abcdefABCDEF"))
				i += max(digits, 1)
				if digits > 0 && strings.HasPrefix(text[i+1:], " ") {
					i++
				}
			case quote != 0:
				if c == quote {
					quote = 0
				}
			case c == '"' || c == '\'':
				quote = c
			case c == '(' || c == '[':
				depth++
			case c == ')' || c == ']':
				depth--
			case depth == 0 && i > start && strings.IndexByte(chars, c) >= 0:
				if !yield(text[start:i]) {
					return
				}
				start = i
			}
		}
		yield(text[start:])
	}
}

// parseList reads selectors. Relative ones, as in :has(> a), start from the scope.
func parseList(text string, relative bool) (list List, err error) {
	for alternative := range splitBefore(text, ",") {
		var steps chain
		if relative {
			steps = chain{{tests: []test{{pseudo: "scope"}}}}
		}
		combinator := byte(' ')
		for part := range splitBefore(strings.TrimPrefix(alternative, ","), " \t\r\n>+~") {
			if part = strings.TrimSpace(part); part != "" && strings.IndexByte(">+~", part[0]) >= 0 {
				combinator, part = part[0], part[1:]
			}
			if part == "" {
				continue
			}
			tests, err := parseCompound(part)
			if err != nil {
				return nil, err
			}
			steps, combinator = append(steps, compound{combinator, tests}), ' '
		}
		if len(steps) == 0 || combinator != ' ' || !relative && steps[0].combinator != ' ' {
			return nil, errors.New("a part is missing")
		}
		list = append(list, steps)
	}
	return list, nil
}

func parseCompound(text string) (tests []test, err error) {
	for part := range splitBefore(text, ":") {
		name, argument, _ := strings.Cut(part, "(")
		var next test
		switch name = strings.ToLower(name); name {
		case ":not", ":is", ":where", ":has":
			next.pseudo = name[1:]
			next.list, err = parseList(strings.TrimSuffix(argument, ")"), name == ":has")
		case ":scope":
			next.pseudo = "scope"
		default:
			// These extensions of cascadia's hold a selector or a regular expression.
			lower := strings.ToLower(part)
			if strings.Contains(lower, ":has") || strings.Contains(lower, ":matches") || strings.Contains(part, "#=") ||
				strings.HasPrefix(name, ":") && strings.Contains(name, `\`) {
				return nil, errors.New("it is not standard CSS")
			}
			next.simple, err = cascadia.Parse(part)
			next.costly = part[0] == ':'
		}
		if err != nil {
			return nil, err
		}
		tests = append(tests, next)
	}
	return tests, nil
}
