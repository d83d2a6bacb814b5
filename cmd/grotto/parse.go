package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin"
	"github.com/grotto-run/grotto/internal/cli/batch"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/content/page"
	"github.com/grotto-run/grotto/internal/content/view"
	"github.com/grotto-run/grotto/internal/reply"
	"github.com/grotto-run/grotto/runtime"
)

func parseCommand(a *app) *cobra.Command {
	var url string
	var lines bool
	command := &cobra.Command{Use: "parse [FILE…|-]", Short: "Print the main content of saved pages as Markdown"}
	command.RunE = a.opened(func(ctx context.Context, files []string) error {
		if a.view.Format == abi.FormatHTML {
			return abi.Errorf(abi.CodeInvalidInput, "parse prints markdown or text, not html")
		}
		if len(files) == 0 && a.console.Interactive() {
			return abi.Errorf(abi.CodeInvalidInput, "there is nothing to parse").WithHint("name a file, or pipe HTML in")
		} else if len(files) == 0 {
			files = []string{"-"}
		}
		items := batch.Files(files, a.console.Input(ctx))
		if lines {
			a.json, items = true, batch.Lines(files, a.console.Input(ctx))
		}
		done, failed := 0, 0
		for p := range batch.Map(items, func(item batch.Item) parsed { return a.parse(ctx, item, url) }) {
			if alone := len(files) == 1 && !lines; p.err != nil && (alone || ctx.Err() != nil) {
				return p.err
			} else if alone {
				return a.print(p.result, p.part)
			}
			if done++; p.err != nil {
				failed++
			}
			if err := a.printOneOfMany(p); err != nil {
				return err
			}
			a.console.Progress(fmt.Sprintf("Parsed %d", done))
		}
		if a.console.Progress(""); failed > 0 {
			a.console.Warn(fmt.Sprintf("%d of %d could not be parsed", failed, done))
			return errReported
		}
		return nil
	})
	a.jobFlags(command)
	a.viewFlags(command, "markdown or text")
	command.Flags().StringVar(&url, "url", "", "where the page came from, for its links and for extractors")
	command.Flags().BoolVar(&lines, "jsonl", false, `read JSON Lines of {"url", "html"}, and print a line of JSON for each`)
	return command
}

// parsed is the outcome for one document.
type parsed struct {
	name   string
	result runtime.Result
	part   view.View
	err    error
}

func (a *app) parse(ctx context.Context, item batch.Item, url string) (p parsed) {
	p.name = item.Name
	document, own, err := item.Read(ctx)
	standard := builtin.Default(abi.KindParse)
	byPlugin := cmp.Or(a.plugin, a.state.Config.Plugins[abi.KindParse], standard) != standard
	if url = cmp.Or(own, url); err == nil && (document.IsHTML || byPlugin) {
		p.result, err = a.call(ctx, runtime.Request{Kind: abi.KindParse, Plugin: a.plugin, Input: abi.Input{Content: document.Text, URL: url}})
	} else if err == nil {
		p.result.Output = abi.Output{Text: document.Text, Page: page.FromText(document, url)}
	}
	if err == nil && strings.TrimSpace(p.result.Text) == "" {
		a.console.Warn(item.Name + " has no text")
	}
	if p.err = err; err == nil {
		p.part, p.err = a.viewOf(p.result)
	}
	return p
}

func (a *app) printOneOfMany(p parsed) error {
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
		p.part.Text += "\n"
	}
	return a.print(p.result, p.part)
}
