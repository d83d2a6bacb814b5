package main

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/content/markdown"
	"github.com/grotto-run/grotto/internal/content/passage"
	"github.com/grotto-run/grotto/internal/tools/labelled"
)

const (
	pagesPerManual = 40
	termsPerPage   = 5
	// fewestTerms leaves out pages that have too few terms for one to be taken for another.
	fewestTerms = 5
	// maxPageBytes leaves out a manual's copy of itself on one page.
	maxPageBytes = 1 << 20
	// openingLetters is how much of a definition's first paragraph a quote must have.
	openingLetters = 60
)

// A manual says where its generator puts terms. That is used only to score: ask is given the whole page.
type manual struct {
	name string
	// pages is a pattern under usr/share/doc, and terms a selector.
	pages, terms string
}

func manuals() []manual {
	return []manual{
		{"python3.11-doc", "python3.11/html/*/*.html", "dt[id]"},
		{"python-django-doc", "python-django-doc/html/ref/*.html python-django-doc/html/*/*/*.html",
			"dt[id], span[id^=std-] ~ h3, span[id^=std-] ~ h4"},
		{"openjdk-17-doc", "openjdk-17-jre-headless/api/java.*/*/*/*.html", "section.detail > h3"},
		{"postgresql-doc-15", "postgresql-doc-15/html/*.html", "dl.variablelist > dt"},
		{"nodejs-doc", "nodejs/api/*.html", "h3:has(code), h4:has(code), h5:has(code)"},
		{"git-doc", "git-doc/*.html", "dt"},
	}
}

func scoreManuals(ctx context.Context, table io.Writer, seed uint64, misses io.Writer) error {
	fmt.Fprintln(table, "manual\tterms\tfirst quote\tsome quote\tfirst, asked another way\twith an anchor\tcharacters")
	for _, m := range manuals() {
		dir, err := labelled.Manual{Package: m.name}.Dir()
		if err != nil {
			return err
		}
		s := termScore{random: rand.New(rand.NewPCG(seed, 0)), misses: misses}
		if err := s.addManual(ctx, m, filepath.Join(dir, "usr", "share", "doc")); err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		fmt.Fprintf(table, "%s\t%d\t%v\t%v\t%v\t%v\t%d\n",
			m.name, s.first.all, s.first, s.some, s.reworded, s.anchored, s.characters/s.first.all)
	}
	return nil
}

type termScore struct {
	random                          *rand.Rand
	misses                          io.Writer
	first, some, reworded, anchored share
	pages, characters               int
}

func (s *termScore) addManual(ctx context.Context, m manual, dir string) error {
	var paths []string
	for pattern := range strings.FieldsSeq(m.pages) {
		matches, err := filepath.Glob(filepath.Join(dir, pattern))
		if err != nil {
			return err
		}
		paths = append(paths, matches...)
	}
	s.random.Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
	for i := 0; i < len(paths) && s.pages < pagesPerManual; i++ {
		if err := s.addPage(ctx, m, paths[i]); err != nil {
			return fmt.Errorf("%s: %w", paths[i], err)
		}
	}
	if s.pages == 0 {
		return fmt.Errorf("%s has no page of it with terms", dir)
	}
	return nil
}

func (s *termScore) addPage(ctx context.Context, m manual, path string) error {
	source, err := os.ReadFile(path)
	if err != nil || len(source) > maxPageBytes {
		return err
	}
	names, openings, err := termsOf(string(source), m.terms)
	if err != nil || len(names) < fewestTerms {
		return err
	}
	s.pages++
	index, err := read(ctx, string(source))
	if err != nil {
		return err
	}
	for _, i := range s.random.Perm(len(names))[:termsPerPage] {
		name := names[i]
		defines := func(quote passage.Quote) bool {
			text := letters(markdown.Text(quote.Text))
			return slices.ContainsFunc(openings[name], func(opening string) bool { return strings.Contains(text, opening) })
		}
		answer, err := index.Find(ctx, "What does "+name+" do?", passage.Options{})
		if err != nil {
			return err
		}
		reworded, err := index.Find(ctx, "when would I need "+name+" in my own project", passage.Options{})
		if err != nil {
			return err
		}
		right := slices.IndexFunc(answer.Quotes, defines)
		s.first.add(right == 0)
		s.some.add(right >= 0)
		s.reworded.add(slices.IndexFunc(reworded.Quotes, defines) == 0)
		s.anchored.add(len(answer.Quotes) > 0 && answer.Quotes[0].Anchor != "")
		s.characters += utf8.RuneCountInString(answer.Markdown())
		if right != 0 {
			fmt.Fprintf(s.misses, "%s: %q wants %.40s, got %.160q\n",
				filepath.Base(path), name, openings[name][0], answer.Markdown())
		}
	}
	return nil
}

// termsOf returns the names that a page defines, and for each the openings of its one or more definitions.
func termsOf(source, selector string) (names []string, openings map[string][]string, err error) {
	root, err := html.Parse(strings.NewReader(source))
	if err != nil {
		return nil, nil, err
	}
	openings = map[string][]string{}
	for _, term := range cascadia.MustCompile(selector).MatchAll(root) {
		name, opening := nameOf(term), []rune(letters(definitionOf(term)))
		if letters(name) == "" || len(opening) < openingLetters/3 {
			continue
		}
		if openings[name] == nil {
			names = append(names, name)
		}
		openings[name] = append(openings[name], string(opening[:min(len(opening), openingLetters)]))
	}
	return names, openings, nil
}

// nameOf returns a term as a reader would ask about it: with its module, and with no arguments or type.
func nameOf(term *html.Node) string {
	name := ""
	for _, part := range cascadia.MustCompile(".sig-prename, .sig-name").MatchAll(term) {
		name += dom.Text(part)
		if dom.HasClass(part, "sig-name") {
			return name
		}
	}
	if code := cascadia.MustCompile("code").MatchFirst(term); code != nil && term.Data != "dt" {
		term = code
	}
	name = strings.TrimRight(dom.Text(term), "¶# ")
	if end := strings.IndexAny(name, "([=<"); end > 0 {
		name = name[:end]
	}
	return strings.TrimSpace(name)
}

// definitionOf returns the text of the first paragraph after a term, and before the next.
func definitionOf(term *html.Node) string {
	for n := term.NextSibling; n != nil; n = n.NextSibling {
		switch {
		case n.Type != html.ElementNode:
		case n.Data == "p", dom.HasClass(n, "block"):
			return dom.Text(n)
		case n.Data == "dd":
			for child := range n.ChildNodes() {
				if child.Type == html.ElementNode && child.Data == "p" {
					return dom.Text(child)
				}
			}
			return ""
		case len(n.Data) == 2 && n.Data[0] == 'h':
			return ""
		}
	}
	return ""
}
