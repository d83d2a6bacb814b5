package dom

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// FromXHTML returns HTML that means what a document does as XHTML, if it says that it is that.
// To HTML's parser, <script/> swallows the rest of the page and a CDATA section is a comment.
func FromXHTML(source string) string {
	start := source[:min(len(source), 1024)]
	if !strings.HasPrefix(strings.TrimSpace(start), "<?xml") && !strings.Contains(start, "www.w3.org/1999/xhtml") {
		return source
	}
	return closeEmptyTags(escapeCDATA(source))
}

func escapeCDATA(source string) string {
	var out strings.Builder
	for {
		before, rest, opens := strings.Cut(source, "<![CDATA[")
		text, after, closes := strings.Cut(rest, "]]>")
		if !opens || !closes {
			break
		}
		out.WriteString(before)
		lastTag := before[max(strings.LastIndex(before, "<"), 0):]
		isInScript := strings.HasPrefix(lastTag, "<script") || strings.HasPrefix(lastTag, "<style")
		if !isInScript {
			text = html.EscapeString(text)
		}
		out.WriteString(text)
		source = after
	}
	if out.Len() == 0 {
		return source
	}
	return out.String() + source
}

// closeEmptyTags writes <a/> as <a></a>.
func closeEmptyTags(source string) string {
	var out strings.Builder
	copied := 0
	for from := 0; ; {
		length := strings.Index(source[from:], "/>")
		if length < 0 {
			break
		}
		before := source[from : from+length]
		from += length + len("/>")
		if name := emptyTagName(before); name != "" {
			out.WriteString(source[copied : from-len("/>")])
			out.WriteString("></" + name + ">")
			copied = from
		}
	}
	if copied == 0 {
		return source
	}
	return out.String() + source[copied:]
}

// emptyTagName returns the name of the tag that is open at the end of text, if HTML wants an end tag for it.
func emptyTagName(text string) string {
	start := strings.LastIndexByte(text, '<')
	if start < 0 || strings.Contains(text[start:], ">") {
		return ""
	}
	name := text[start+1:]
	if end := strings.IndexAny(name, " \t\r\n"); end >= 0 {
		// The slash may be the end of an address that has no quotes.
		if !strings.ContainsAny(text[len(text)-1:], "\"' \t\r\n") {
			return ""
		}
		name = name[:end]
	}
	switch atom.Lookup([]byte(strings.ToLower(name))) {
	case 0, atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Frame, atom.Hr, atom.Img, atom.Input, atom.Link,
		atom.Meta, atom.Param, atom.Source, atom.Track, atom.Wbr:
		return ""
	}
	return name
}
