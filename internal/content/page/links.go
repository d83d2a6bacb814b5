package page

import (
	"context"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/content/markdown"
	"github.com/grotto-run/grotto/internal/meter"
)

const (
	// MaxLinks bounds the places that [AllLinks] lists.
	MaxLinks = 20_000
	// maxLinkTextBytes bounds what is kept of all that the links to one place say.
	maxLinkTextBytes = 1024
)

// AllLinks lists the places that a document leads to, with its menus and frames, in order and each once.
func AllLinks(ctx context.Context, document Document, address string) ([]abi.Link, error) {
	return meter.Compute(ctx, func(payer meter.Meter) ([]abi.Link, error) {
		list := linkList{base: baseOf(address), places: map[string]int{}, payer: payer, pacer: dom.NewPacer(payer.Check)}
		read := list.readMarkdown
		if document.IsHTML {
			read = list.readHTML
		}
		err := read(document.Text)
		return list.links, err
	})
}

type linkList struct {
	base  *url.URL
	links []abi.Link
	// places has the index in links of each reference as it was written, or -1 if it leads to no page.
	places map[string]int
	payer  meter.Meter
	pacer  dom.Pacer
}

// add returns the index of the link for a reference, or -1.
func (l *linkList) add(reference string) (place int, err error) {
	page, fragment, _ := strings.Cut(strings.TrimSpace(reference), "#")
	if dom.IsRoute(fragment) {
		page, fragment = page+"#"+fragment, ""
	}
	place, isKnown := l.places[page]
	if !isKnown {
		if len(l.places) == MaxLinks {
			return -1, nil
		}
		place = -1
		address := markdown.Resolve(l.base, page)
		if strings.HasPrefix(address, "http") {
			place = len(l.links)
			l.links = append(l.links, abi.Link{URL: address})
		}
		l.places[page] = place
		err = l.payer.Hold(len(page) + len(address) + maxLinkTextBytes)
	}
	l.describe(place, fragment)
	return place, err
}

// describe adds to the text of a link, unless that says the same already.
func (l *linkList) describe(place int, text string) {
	if place < 0 {
		return
	}
	said, text := &l.links[place].Text, strings.TrimSpace(text)
	if len(*said)+len(text) < maxLinkTextBytes && !strings.Contains(*said, text) {
		*said += text + " "
	}
}

func (l *linkList) readHTML(source string) (err error) {
	tokens := html.NewTokenizer(strings.NewReader(source))
	open, hasBase := -1, false
	for kind := tokens.Next(); kind != html.ErrorToken && err == nil; kind = tokens.Next() {
		switch kind {
		case html.TextToken:
			if open >= 0 {
				l.describe(open, string(tokens.Text()))
			}
		case html.EndTagToken:
			if open >= 0 && tagOf(tokens) == atom.A {
				open = -1
			}
		case html.StartTagToken, html.SelfClosingTagToken:
			switch tagOf(tokens) {
			case atom.A:
				open, err = l.add(attributeOf(tokens, "href"))
			case atom.Area:
				_, err = l.add(attributeOf(tokens, "href"))
			case atom.Frame, atom.Iframe:
				_, err = l.add(attributeOf(tokens, "src"))
			case atom.Noscript:
				tokens.NextIsNotRawText()
			case atom.Base:
				if base := baseOf(markdown.Resolve(l.base, attributeOf(tokens, "href"))); base != nil && !hasBase {
					l.base, hasBase = base, true
				}
			}
			if err == nil {
				err = l.pacer.Check()
			}
		}
	}
	return err
}

func tagOf(tokens *html.Tokenizer) atom.Atom {
	name, _ := tokens.TagName()
	return atom.Lookup(name)
}

// attributeOf returns an attribute of the tag whose name was just read, or "".
func attributeOf(tokens *html.Tokenizer, name string) string {
	for hasMore := true; hasMore; {
		var key, value []byte
		key, value, hasMore = tokens.TagAttr()
		if string(key) == name {
			return string(value)
		}
	}
	return ""
}

// linkTarget matches the part of a Markdown link that is not its text.
var linkTarget = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\]\([^)]*\)`) })

// readMarkdown describes each link by its whole line, since lists such as llms.txt say what a page is after the link.
func (l *linkList) readMarkdown(source string) error {
	for line := range strings.Lines(source) {
		if !strings.Contains(line, "](") {
			continue
		}
		_, references, _ := markdown.Links(line, l.base)
		text := linkTarget().ReplaceAllString(line[:min(len(line), maxLinkTextBytes/2)], "")
		for _, reference := range references {
			place, err := l.add(reference)
			if err != nil {
				return err
			}
			l.describe(place, text)
		}
		if err := l.pacer.Check(); err != nil {
			return err
		}
	}
	return nil
}
