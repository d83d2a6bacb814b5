package main

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/cli/batch"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/job"
	"github.com/grotto-run/grotto/internal/reply"
)

func parseCommand(a *app) *cobra.Command {
	var in job.ParseInput
	var lines bool
	command := &cobra.Command{Use: "parse [FILE…|-]", Short: "Print the main content of saved pages as Markdown"}
	command.RunE = a.opened(func(ctx context.Context, files []string) error {
		if err := in.Check(); err != nil {
			return err
		}
		if len(files) == 0 && a.console.Interactive() {
			return abi.Errorf(abi.CodeInvalidInput, "there is nothing to parse").WithHint("name a file, or pipe HTML in")
		}
		if len(files) == 0 {
			files = []string{"-"}
		}
		stdin := a.console.Input(ctx)
		switch {
		case lines:
			a.json = true
			return a.parseMany(ctx, batch.Lines(files, stdin), in)
		case len(files) > 1:
			return a.parseMany(ctx, batch.Files(files, stdin), in)
		}
		page, err := a.parse(ctx, a.jobs(), batch.File(files[0], stdin), in)
		if err != nil {
			return err
		}
		return a.printPage(page, in.Reading)
	})
	inputFlags(command, &in)
	a.jsonFlag(command)
	command.Flags().BoolVar(&lines, "jsonl", false, `read JSON Lines of {"url", "html"}, and print a line of JSON for each`)
	return command
}

// parse reads one document with the options of in.
func (a *app) parse(ctx context.Context, jobs *job.Runner, item batch.Item, in job.ParseInput) (job.Page, error) {
	read, err := item.Read()
	if err != nil {
		return job.Page{}, err
	}
	in.HTML, in.Document = read.HTML, read.Document
	in.URL = cmp.Or(read.URL, in.URL)
	page, err := jobs.Parse(ctx, in)
	if err == nil {
		err = checkFound(page, in.Reading)
	}
	if err == nil && strings.TrimSpace(page.Markdown) == "" {
		a.console.Warn(item.Name + " has no text")
	}
	return page, err
}

// parsed is the outcome for one document of many.
type parsed struct {
	name string
	page job.Page
	err  error
}

// parseMany reads documents on all cores, and prints them in order. One that fails costs only itself.
func (a *app) parseMany(ctx context.Context, items iter.Seq[batch.Item], in job.ParseInput) error {
	outcomes := batch.Map(items, func(item batch.Item) parsed {
		jobs := a.jobs()
		jobs.Warn = func(text string) {
			// A line of JSON has the same facts as fields.
			if !a.json {
				a.console.Warn(item.Name + ": " + text)
			}
		}
		page, err := a.parse(ctx, jobs, item, in)
		return parsed{item.Name, page, err}
	})
	done, failed := 0, 0
	for outcome := range outcomes {
		if outcome.err != nil && ctx.Err() != nil {
			return outcome.err
		}
		done++
		if outcome.err != nil {
			failed++
		}
		if err := a.printOneOfMany(outcome, in.Reading); err != nil {
			return err
		}
		a.console.Progress(fmt.Sprintf("Parsed %d", done))
	}
	a.console.Progress("")
	if failed > 0 {
		a.console.Warn(fmt.Sprintf("%d of %d could not be parsed", failed, done))
		return errReported
	}
	return nil
}

func (a *app) printOneOfMany(p parsed, wanted job.Reading) error {
	switch {
	case p.err != nil && a.json:
		return a.console.JSON(reply.FailureOf(fmt.Errorf("%s: %w", p.name, p.err)))
	case p.err != nil:
		a.console.Error(fmt.Errorf("%s: %w", p.name, p.err))
		return nil
	case !a.json:
		if err := a.console.Result("==> " + term.Line(p.name) + " <=="); err != nil {
			return err
		}
		p.page.Markdown += "\n"
	}
	return a.printPage(p.page, wanted)
}
