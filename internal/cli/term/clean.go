package term

import (
	"fmt"
	"strings"
	"unicode"
)

// Clean makes text safe to show on a terminal. It spells control and
// bidirectional characters as \uXXXX, which leaves JSON valid, and keeps tabs
// and line breaks.
func Clean(text string) string {
	return escape(strings.ReplaceAll(text, "\r\n", "\n"), func(r rune) bool {
		return r != '\n' && r != '\t' && steersTerminal(r)
	})
}

// Line is [Clean] for text that must not start a line or a column of its own,
// such as a name in a table or a consent prompt.
func Line(text string) string { return escape(text, steersTerminal) }

func steersTerminal(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// escape also replaces invalid UTF-8, whose lone bytes a terminal may take for controls.
func escape(text string, unsafe func(rune) bool) string {
	var safe strings.Builder
	safe.Grow(len(text))
	for _, r := range text {
		if unsafe(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
