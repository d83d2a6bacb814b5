package markdown

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

const punctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"

// text writes a page's text, with its white space collapsed.
func (w *writer) text(text string) {
	for i := 0; i < len(text); {
		char, size := rune(text[i]), 1
		if char >= utf8.RuneSelf {
			char, size = utf8.DecodeRuneInString(text[i:])
		}
		i += size
		switch {
		case char == ' ' || char == '\n' || unicode.IsSpace(char):
			w.owe(oweSpace)
		case isInvisible(char):
		default:
			if w.owed != oweNothing || len(w.marks) > 0 || len(w.out) == 0 {
				w.begin(true)
			}
			isMark := char < utf8.RuneSelf && !isWordChar(char)
			if isMark && w.needsEscape(byte(char), strings.TrimLeftFunc(text[i:], isInvisible)) {
				w.out = append(w.out, '\\')
			}
			w.out = utf8.AppendRune(w.out, char)
		}
	}
}

// isInvisible reports whether a character shows nothing, and so is not written.
func isInvisible(char rune) bool {
	return char < ' ' && !unicode.IsSpace(char) || char == '\u00ad' || char == '\u200b' || char == '\ufeff'
}

func isWordChar(char rune) bool { return unicode.IsLetter(char) || unicode.IsDigit(char) }

// needsEscape reports whether a character would be read as syntax, given what has
// been written and the rest of its text. Where that ends, anything may follow.
func (w *writer) needsEscape(c byte, rest string) bool {
	line := w.out[min(w.lineStart, len(w.out)):]
	previous, _ := utf8.DecodeLastRune(line)
	next, _ := utf8.DecodeRuneInString(rest)
	endsWord := rest == "" || unicode.IsSpace(next)
	startsLine := len(line) == 0 && w.joiner == ""
	switch c {
	case '`':
		return true
	case '*':
		return previous != ' ' || !unicode.IsSpace(next)
	case '_':
		return w.underscoreNeedsEscape(line, rest, startsLine)
	case '\\':
		endsText := strings.TrimSpace(firstBytes(rest, 64)) == ""
		return endsWord && next != ' ' || endsText || strings.ContainsRune(punctuation, next)
	case '[', ']':
		return w.inMark("[")
	case '(':
		return previous == ']'
	case ':':
		return previous == ']' && line[0] == '[' || startsLine && next == '-'
	case '<':
		mayStartTag := next < utf8.RuneSelf && !unicode.IsSpace(next) && next != '='
		return rest == "" || mayStartTag && (!unicode.IsDigit(next) || strings.Contains(firstBytes(rest, 80), "@"))
	case '&':
		name, _, ended := strings.Cut(firstBytes(rest, 34), ";")
		return rest == "" || ended && isWord(strings.ReplaceAll(name, "#", "0"))
	case '~':
		return next == '~' || previous == '~' || w.inMark("~~")
	case '|':
		return w.joiner == cellJoiner || startsLine
	case '#':
		startsWord := previous == ' ' || len(w.out) == w.cellStart
		closesHeading := w.joiner == " " && startsWord && strings.Trim(firstBytes(rest, 64), "# \n") == ""
		return closesHeading || startsLine && (endsWord || next == '#')
	case '>':
		return startsLine
	case '-', '+', '=':
		return startsLine && (endsWord || next == rune(c) || next == '|' || next == ':')
	case '.', ')':
		return endsWord && w.joiner == "" && len(line) > 0 && len(line) < 10 && len(bytes.Trim(line, "0123456789")) == 0
	}
	return false
}

// underscoreNeedsEscape is needsEscape for _. Nothing else writes one, so it is enough that none closes emphasis.
func (w *writer) underscoreNeedsEscape(line []byte, rest string, startsLine bool) bool {
	next, _ := utf8.DecodeRuneInString(rest)
	after, _ := utf8.DecodeRuneInString(strings.TrimLeft(firstBytes(rest, 64), "_"))
	before, _ := utf8.DecodeLastRune(bytes.TrimRight(line[max(0, len(line)-64):], "_"))
	drawsRule := startsLine && strings.HasPrefix(strings.TrimSpace(rest)+"_", "_")
	if !isWordChar(after) && (drawsRule || w.underscoreOpen && before != ' ') {
		return true
	}
	if !isWordChar(before) && !unicode.IsSpace(after) && (next != '_' || !isWordChar(after)) {
		w.underscoreOpen = true
	}
	return false
}

// firstBytes returns at most so many of the first bytes of text.
func firstBytes(text string, count int) string { return text[:min(len(text), count)] }

// destination returns a URL as it may stand in a link.
func destination(url string) string {
	depth := 0
	for _, c := range []byte(url) {
		switch c {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth < 0 || depth > 1 || c <= ' ' || c == '<' || c == '\\' || c == '|' {
			depth = -1
			break
		}
	}
	if depth == 0 {
		return url
	}
	return strings.NewReplacer(
		"(", "%28", ")", "%29", " ", "%20", "<", "%3C", `\`, "%5C", "|", "%7C", "\n", "", "\r", "", "\t", "",
	).Replace(url)
}

// fenceFor returns a run of backticks longer than any in code.
func fenceFor(code string, least int) string {
	run := 0
	for _, c := range []byte(code) {
		run++
		if c != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}
