package main

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/job"
)

// REST and MCP decode a job's input itself, so an option is on every surface once it has a JSON name and a flag.
func TestEveryOptionIsOnEverySurface(t *testing.T) {
	// These are given as a command's arguments, or are another name for an option.
	notFlags := []string{"url", "html", "data", "media_type", "question", "content", "max_content_chars"}
	root := rootCommand(&app{console: term.Standard()})
	for name, input := range map[string]any{
		"search": job.SearchInput{}, "fetch": job.FetchInput{}, "parse": job.ParseInput{}, "ask": job.AskInput{},
		"crawl": job.CrawlInput{},
	} {
		command, _, _ := root.Find([]string{name})
		for _, field := range reflect.VisibleFields(reflect.TypeOf(input)) {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			flag, _, _ := strings.Cut(field.Tag.Get("flag"), ",")
			switch {
			case field.Anonymous || key == "-" && flag == "":
			case key == "" || key == "-":
				t.Errorf("%s: %s has no JSON name, so REST and MCP lack it", name, field.Name)
			case command.Flags().Lookup(flag) == nil && !slices.Contains(notFlags, key):
				t.Errorf("%s: %s has no flag", name, field.Name)
			}
		}
	}
	run, _, _ := root.Find([]string{"run"})
	for _, flag := range []string{"limit", "from-date", "to-date", "country", "section", "section-index"} {
		if run.Flags().Lookup(flag) == nil {
			t.Errorf("run has no --%s", flag)
		}
	}
}
