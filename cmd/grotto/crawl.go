package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/cli/mirror"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/job"
)

// maxListedSkips bounds the skipped pages that are told of without --json.
const maxListedSkips = 10

func crawlCommand(a *app) *cobra.Command {
	var in job.CrawlInput
	var isMap bool
	var dir string
	command := &cobra.Command{Use: "crawl URL", Short: "Read the pages under a URL", Args: cobra.ExactArgs(1)}
	command.RunE = a.opened(func(ctx context.Context, args []string) error {
		in.URL = args[0]
		if isMap {
			in.Strategy = job.StrategyMap
		}
		if in.Strategy == job.StrategyMap && dir != "" {
			return abi.Errorf(abi.CodeInvalidInput, "a map has no pages to save").WithHint("leave out --map or --out")
		}
		if command.Flags().Changed("max-pages") && in.MaxPages < 1 {
			return abi.Errorf(abi.CodeInvalidInput, "--max-pages must be at least 1")
		}
		return a.crawl(ctx, in, dir)
	})
	inputFlags(command, &in)
	command.Flags().BoolVar(&isMap, "map", false, "List the pages' URLs, and not their content")
	command.Flags().StringVar(&dir, "out", "", "Save each page as a Markdown file in this `folder`")
	command.MarkFlagsMutuallyExclusive("map", "strategy")
	a.jsonFlag(command)
	return command
}

// A crawlPrinter prints each page as it comes, so that none is held.
type crawlPrinter struct {
	*app
	// folder is nil unless pages are saved.
	folder *mirror.Folder
	count  int
}

func (a *app) crawl(ctx context.Context, in job.CrawlInput, dir string) (err error) {
	printer := crawlPrinter{app: a}
	if dir != "" {
		if printer.folder, err = mirror.Open(dir); err != nil {
			return err
		}
		defer printer.folder.Close()
	}
	report, err := a.jobs().Crawl(ctx, in, printer.page)
	a.console.Progress("")
	switch {
	case err != nil && a.json && printer.count > 0:
		// The JSON that has been begun is ended, so the error cannot follow it there.
		a.console.Error(err)
		return cmp.Or(printer.endJSON(report), errReported)
	case err != nil:
		return err
	case a.json:
		err = printer.endJSON(report)
	default:
		err = printer.endText(report)
	}
	if err == nil && report.StoppedBy == job.LimitCanceled {
		return errInterrupted
	}
	return err
}

func (p *crawlPrinter) page(page job.CrawledPage) (err error) {
	var file string
	if p.folder != nil {
		if file, err = p.folder.Save(page); err != nil {
			return err
		}
	}
	p.count++
	switch {
	case p.json:
		before := ","
		if p.count == 1 {
			before = `{"pages":[`
		}
		line, err := term.JSONLine(struct {
			job.CrawledPage
			File string `json:"file,omitempty"`
		}{page, file})
		if err != nil {
			return err
		}
		return p.console.Print(before + line)
	case file != "":
		return p.console.Result(file)
	}
	text := "Page: " + page.URL + "\n\n" + page.Markdown + "\n\n"
	if page.Truncated {
		text += fmt.Sprintf("(cut: fetch it with --offset %d to read on)\n\n", page.NextOffset)
	}
	return p.console.Print(text)
}

func (p *crawlPrinter) endJSON(report job.CrawlReport) error {
	if p.count == 0 {
		return p.console.JSON(report)
	}
	line, err := term.JSONLine(report)
	if err != nil {
		return err
	}
	return p.console.Result("]," + strings.TrimPrefix(line, "{"))
}

func (p *crawlPrinter) endText(report job.CrawlReport) error {
	// A page that repeats another is no loss.
	skipped := slices.DeleteFunc(report.Skipped, func(s job.Skipped) bool { return s.Reason == job.SkipDuplicate })
	for _, s := range skipped[:min(len(skipped), maxListedSkips)] {
		p.console.Warn("skipped " + term.Line(s.URL) + ": " + s.Message)
	}
	if more := max(0, len(skipped)-maxListedSkips) + report.MoreSkipped; more > 0 {
		p.console.Warn(fmt.Sprintf("more pages were skipped (%d): --json lists them", more))
	}
	if report.URLs == nil {
		return nil
	}
	return p.console.Result(strings.Join(report.URLs, "\n"))
}
