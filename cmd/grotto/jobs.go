package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/cli/batch"
	"github.com/grotto-run/grotto/internal/job"
	"github.com/grotto-run/grotto/runtime"
)

// jobs returns a runner that has the limits of the command line, and prints warnings and consoles as they come.
func (a *app) jobs() *job.Runner {
	return &job.Runner{
		Call:     a.call,
		Compute:  func(_ context.Context, work func() error) error { return work() },
		Variable: a.engine.Variable,
		Warn:     a.console.Warn,
		Cache:    a.engine,
		Progress: a.console.Progress,
	}
}

func (a *app) call(ctx context.Context, request runtime.Request) (runtime.Result, error) {
	request.Limits = a.limits
	request.Log = func(message runtime.Message) {
		if message.Plugin == "" {
			a.console.Warn(message.Text)
		} else {
			a.console.Log(message.Plugin, message.Text)
		}
	}
	if a.take != nil {
		return a.take.call(ctx, a.engine, request)
	}
	return a.engine.Call(ctx, request)
}

func searchCommand(a *app) *cobra.Command {
	var in job.SearchInput
	command := &cobra.Command{Use: "search QUERY…", Short: "Search the web with every enabled engine"}
	command.Args = func(command *cobra.Command, args []string) error {
		if len(in.Query) > 0 {
			return nil
		}
		return cobra.MinimumNArgs(1)(command, args)
	}
	command.RunE = a.opened(func(ctx context.Context, args []string) error {
		if len(args) > 0 {
			in.Query = append(job.Queries{joinWords(args)}, in.Query...)
		}
		return a.search(ctx, command, in)
	})
	inputFlags(command, &in)
	a.jsonFlag(command)
	return command
}

func fetchCommand(a *app) *cobra.Command {
	var in job.FetchInput
	command := &cobra.Command{Use: "fetch URL", Short: "Print a page's main content as Markdown", Args: cobra.ExactArgs(1)}
	command.RunE = a.opened(func(ctx context.Context, args []string) error {
		in.URL = args[0]
		page, err := a.jobs().Fetch(ctx, in)
		if err != nil {
			return err
		}
		return a.printPage(page, in.Reading)
	})
	inputFlags(command, &in)
	a.jsonFlag(command)
	return command
}

func askCommand(a *app) *cobra.Command {
	var in job.AskInput
	command := &cobra.Command{
		Use:   "ask URL|FILE|- QUESTION…",
		Short: "Answer a question from a page, or from those near it",
		Args:  cobra.MinimumNArgs(2),
	}
	command.RunE = a.opened(func(ctx context.Context, args []string) (err error) {
		in.Question = joinWords(args[1:])
		if isFile(args[0]) {
			in.Document, err = batch.ReadFile(args[0], a.console.Input(ctx))
		} else {
			in.URL = args[0]
		}
		if err != nil {
			return err
		}
		return a.ask(ctx, in)
	})
	inputFlags(command, &in)
	a.jsonFlag(command)
	return command
}

func joinWords(words []string) string { return strings.TrimSpace(strings.Join(words, " ")) }

// isFile reports whether an argument names standard input, or a file that exists.
func isFile(arg string) bool {
	_, err := os.Stat(arg)
	return arg == "-" || err == nil
}

// plainOutput is the JSON of a plugin that gave only a string.
type plainOutput struct {
	Result string `json:"result"`
	job.Cut
}

// print prints a job's output: as JSON if that was asked for, and otherwise as text.
func (a *app) print(output any, text string) error {
	if a.json {
		return a.console.JSON(output)
	}
	return a.console.Result(text)
}

func (a *app) search(ctx context.Context, command *cobra.Command, in job.SearchInput) error {
	if command.Flags().Changed("limit") && in.MaxResults < 1 {
		return abi.Errorf(abi.CodeInvalidInput, "--limit must be at least 1")
	}
	found, err := a.jobs().Search(ctx, in)
	switch {
	case err != nil:
		return err
	case found.IsPlain:
		return a.print(plainOutput{Result: found.Text}, found.Text)
	}
	return a.print(found, found.Text)
}

func (a *app) ask(ctx context.Context, in job.AskInput) error {
	answer, err := a.jobs().Ask(ctx, in)
	a.console.Progress("")
	if err != nil {
		return err
	}
	return a.print(answer, answer.Result)
}

// printPage prints a page, and says how to read on if it is cut.
func (a *app) printPage(page job.Page, wanted job.Reading) error {
	if err := checkFound(page, wanted); err != nil {
		return err
	}
	var output any = page
	if page.IsPlain {
		output = plainOutput{page.Result, page.Cut}
	}
	err := a.print(output, page.Markdown)
	if page.Truncated && !a.json {
		a.console.Warn(fmt.Sprintf("the page is cut: read on with --offset %d, or choose a --section\n%s",
			page.NextOffset, listHeadings(page)))
	}
	return err
}

// checkFound makes a failure of a section or a text that is not there, so that a script sees it in the exit status.
func checkFound(page job.Page, wanted job.Reading) error {
	switch {
	case page.MissedSection() && wanted.SectionIndex > 0:
		return abi.Errorf(abi.CodeNotFound, "%q has no match at index %d", wanted.Section, wanted.SectionIndex).
			WithHint("--section-index counts from 0: try a lower one")
	case page.MissedSection():
		return abi.Errorf(abi.CodeNotFound, "no heading matches %q, and no term or anchor", wanted.Section).
			WithHint("look for its words with --find; %s", listHeadings(page))
	case page.Matches != nil && *page.Matches == 0:
		return abi.Errorf(abi.CodeNotFound, "no block holds %q", wanted.Find).
			WithHint("the text is matched as it is, but for case and spaces: try fewer words")
	}
	return nil
}

func listHeadings(page job.Page) string {
	if len(page.Headings) == 0 {
		return "it has no headings"
	}
	list := strings.Join(page.Headings, "\n")
	if page.HeadingsBefore+page.HeadingsAfter == 0 {
		return "its headings are:\n" + list
	}
	shown := len(page.Headings)
	return fmt.Sprintf("the list of its headings is cut to %d of %d, with %d more before and %d more after:\n%s",
		shown, page.HeadingsBefore+shown+page.HeadingsAfter, page.HeadingsBefore, page.HeadingsAfter, list)
}
