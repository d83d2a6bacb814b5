package passage

import (
	"slices"
	"strings"
	"unicode"

	"github.com/grotto-run/grotto/internal/content/markdown"
)

const (
	// maxNames bounds the names of one section, and maxNameWords the words of one name.
	maxNames     = 32
	maxNameWords = 8
)

// A name is a way in which a question may refer to a section, a row or an item.
type name struct {
	symbols []string
	// certainty is 1 for a whole title, and less for a part that is only likely to be the name in it.
	certainty float64
}

// isIdentifier reports whether a name may be that of one thing in a program, and is not a phrase.
func (n name) isIdentifier() bool {
	return len(n.symbols) == 1 && n.certainty == 1 || isCodeLike(n.symbols[0])
}

// symbolsOf splits text into words as a programmer would see them: --dry-run, os.path.join and $HOME are one each.
func symbolsOf(text string) (symbols []string) {
	isSeparator := func(char rune) bool {
		return !unicode.IsLetter(char) && !unicode.IsDigit(char) && !strings.ContainsRune("_-.:$%@", char)
	}
	for field := range strings.FieldsFuncSeq(text, isSeparator) {
		field = strings.TrimLeft(strings.TrimRight(field, ".:"), ".:")
		if field = strings.ReplaceAll(field, "::", "."); field != "" && field != "-" {
			symbols = append(symbols, field)
		}
	}
	return symbols
}

// isCodeLike reports whether a symbol is written as no word of a language is: as an option, in
// camel case, or with an underscore or a dot between words.
func isCodeLike(symbol string) bool {
	if isOption(symbol) || strings.ContainsAny(symbol, "_") {
		return true
	}
	before, after, hasDot := strings.Cut(symbol, ".")
	if hasDot && len(before) > 1 && len(after) > 1 && isASCIILetter(after[0]) {
		return true
	}
	startsSmall := symbol[0] >= 'a' && symbol[0] <= 'z'
	return startsSmall && strings.ContainsFunc(symbol, unicode.IsUpper) && !strings.Contains(symbol, "-")
}

func isOption(symbol string) bool {
	word := strings.TrimLeft(symbol, "-")
	return word != symbol && word != "" && isASCIILetter(word[0])
}

func isASCIILetter(char byte) bool { return char|0x20 >= 'a' && char|0x20 <= 'z' }

// namesOf returns the names in a heading or in terms, which are on a line each. A term may be a
// signature, as "class json.Decoder(strict=True)", or list several options, as "-n, --dry-run".
func namesOf(title string) (names []name) {
	add := func(certainty float64, symbols ...string) {
		if len(symbols) > 0 && len(symbols) <= maxNameWords && len(names) < maxNames {
			names = append(names, name{slices.Clone(symbols), certainty})
		}
	}
	for line := range strings.Lines(shorten(title, maxNames*maxTitleBytes/4)) {
		line = shorten(strings.TrimSpace(line), maxTitleBytes)
		if strings.HasPrefix(line, "-") {
			for _, option := range optionsOf(line) {
				add(1, option)
			}
			continue
		}
		// A type, a default or a list of arguments follows the name.
		head := line
		if end := strings.IndexAny(line, "([=→"); end > 0 {
			head = line[:end]
		}
		words := withoutNumber(symbolsOf(head))
		add(1, words...)
		if all := symbolsOf(line); head != line && len(all) > len(words) {
			add(1, all...)
		}
		if len(words) < 2 {
			continue
		}
		isCall := strings.HasPrefix(line[len(head):], "(") && !strings.HasSuffix(head, " ")
		for i, word := range words {
			isLast := i == len(words)-1
			switch {
			case isLast && (isCall || len(words) == 2 && isKeyword(words[0])):
				add(1, word)
			case isCodeLike(word), strings.Contains(head, word+",") || isLast && strings.Contains(head, ", "+word):
				add(0.8, word)
			case i == 0 && strings.ContainsAny(head, "<:"):
				add(0.7, word)
			}
		}
	}
	return names
}

// optionsOf returns the options in a term. One written --[no-]color is both of its forms.
func optionsOf(term string) (options []string) {
	if strings.Contains(term, "[no-]") {
		term = strings.ReplaceAll(term, "[no-]", "") + " " + strings.ReplaceAll(term, "[no-]", "no-")
	}
	for _, symbol := range symbolsOf(term) {
		if strings.HasPrefix(symbol, "-") {
			options = append(options, symbol)
		}
	}
	return options
}

// withoutNumber drops the number of a heading such as "26.2. Standby Servers".
func withoutNumber(symbols []string) []string {
	if len(symbols) > 1 && strings.Trim(symbols[0], "0123456789.") == "" {
		return symbols[1:]
	}
	return symbols
}

// itemNames returns the names with which a block's lines begin: a row's first cell, or code or bold text.
func itemNames(text string) (names []name) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		line = strings.TrimPrefix(strings.TrimPrefix(line, "- "), "* ")
		for _, mark := range []string{"|", "`", "**"} {
			rest, isMarked := strings.CutPrefix(line, mark)
			if first, _, isClosed := strings.Cut(rest, mark); isMarked && isClosed && len(first) <= maxTitleBytes {
				names = append(names, namesOf(markdown.Text(mark+first+mark))...)
			}
		}
	}
	return names
}
