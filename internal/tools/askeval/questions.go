package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"html"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/internal/content/markdown"
	"github.com/grotto-run/grotto/internal/content/passage"
	"github.com/grotto-run/grotto/internal/testenv"
)

// An article is a line of a set of questions.
type article struct {
	Language  string     `json:"language"`
	Title     string     `json:"title"`
	Passages  []string   `json:"passages"`
	Questions []question `json:"questions"`
}

type question struct {
	Query string `json:"query"`
	// Gold lists the right passages.
	Gold    []int    `json:"gold"`
	Answers []string `json:"answers"`
}

// readSets returns the articles of each set, and the sets' names in order.
func readSets() (names []string, sets map[string][]article, err error) {
	sets = map[string][]article{}
	for _, file := range []string{"squad", "xquad"} {
		path := filepath.Join(testenv.DataDir(), "questions", file+".jsonl.xz")
		lines, err := exec.Command("xz", "-dc", path).Output()
		if err != nil {
			return nil, nil, fmt.Errorf("unpacking %s with xz: %w; GROTTO_TEST_DATA names the sets' folder", path, err)
		}
		for line := range bytes.Lines(lines) {
			var a article
			if err := json.Unmarshal(line, &a); err != nil {
				return nil, nil, fmt.Errorf("reading %s: %w", path, err)
			}
			name := file + " " + cmp.Or(a.Language, "en")
			if sets[name] == nil {
				names = append(names, name)
			}
			sets[name] = append(sets[name], a)
		}
	}
	return names, sets, nil
}

func scoreQuestions(ctx context.Context, table io.Writer) error {
	names, sets, err := readSets()
	if err != nil {
		return err
	}
	fmt.Fprintln(table, "set\tquestions\tfirst quote\tsome quote\tcharacters\tcalled weak\tso on another article")
	for _, name := range names {
		var s questionScore
		for i, a := range sets[name] {
			if err := s.add(ctx, a, sets[name][(i+1)%len(sets[name])]); err != nil {
				return fmt.Errorf("%s, %s: %w", name, a.Title, err)
			}
		}
		fmt.Fprintf(table, "%s\t%d\t%v\t%v\t%d\t%v\t%v\n",
			name, s.first.all, s.first, s.some, s.characters/s.first.all, s.weak, s.weakElsewhere)
	}
	fmt.Fprintln(table)
	return nil
}

type questionScore struct {
	first, some, weak, weakElsewhere share
	// characters counts all that ask prints.
	characters int
}

// add asks an article its own questions, and then those of another, which it cannot answer.
func (s *questionScore) add(ctx context.Context, a, other article) error {
	index, err := read(ctx, a.html())
	if err != nil {
		return err
	}
	for _, q := range a.Questions {
		answer, err := index.Find(ctx, q.Query, passage.Options{})
		if err != nil {
			return err
		}
		right := slices.IndexFunc(answer.Quotes, func(quote passage.Quote) bool { return a.isRight(q, quote.Text) })
		s.first.add(right == 0)
		s.some.add(right >= 0)
		s.weak.add(answer.IsWeak)
		s.characters += utf8.RuneCountInString(answer.Markdown())
	}
	for _, q := range other.Questions {
		answer, err := index.Find(ctx, q.Query, passage.Options{})
		if err != nil {
			return err
		}
		s.weakElsewhere.add(answer.IsWeak)
	}
	return nil
}

func (a article) html() string {
	title := html.EscapeString(strings.ReplaceAll(a.Title, "_", " "))
	source := "<!doctype html><title>" + title + "</title><main><h1>" + title + "</h1>"
	for _, text := range a.Passages {
		source += "<p>" + html.EscapeString(text) + "</p>\n"
	}
	return source + "</main>"
}

// isRight reports whether a paragraph of a quote is from a right passage, and holds an answer.
func (a article) isRight(q question, quote string) bool {
	for paragraph := range strings.SplitSeq(quote, "\n\n") {
		text := letters(markdown.Text(paragraph))
		holds := func(answer string) bool { return strings.Contains(text, letters(answer)) }
		isFrom := func(gold int) bool { return strings.Contains(letters(a.Passages[gold]), text) }
		if slices.ContainsFunc(q.Answers, holds) && slices.ContainsFunc(q.Gold, isFrom) {
			return true
		}
	}
	return false
}
