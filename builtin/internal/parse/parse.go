// Package parse holds the built-in that turns HTML into Markdown.
package parse

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/page"
)

// Default names the parse plugin.
const Default = "builtin-parse-htmlToMd"

// Plugins returns the parse plugins.
func Plugins() []abi.Builtin {
	return []abi.Builtin{{Name: Default, Kind: abi.KindParse, Run: run}}
}

func run(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, error) {
	if in.File != nil {
		return readFile(ctx, host, in)
	}
	if namesItsPart(in) {
		return extract(ctx, in)
	}
	if out, ok := offer(ctx, host, in); ok {
		return out, nil
	}
	return extract(ctx, in)
}

// Configured reads HTML for a built-in fetch: with an extractor that takes it, or else with the parse plugin in use.
func Configured(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, error) {
	if namesItsPart(in) {
		return extract(ctx, in)
	}
	if out, ok := offer(ctx, host, in); ok {
		return out, nil
	}
	name := host.Config().Plugins[abi.KindParse]
	if name == "" || name == Default {
		return extract(ctx, in)
	}
	out, err := host.Call(ctx, abi.PluginInfo{Name: name, Kind: abi.KindParse}, in)
	if err == nil && out.Page == nil {
		out.Page = page.FromText(page.Document{Text: out.Text}, in.URL)
		out.Page.Extractor = name
	}
	return out, err
}

// namesItsPart reports whether the caller said what to take from the page. No other plugin could honour that.
func namesItsPart(in abi.Input) bool { return in.Read.Whole || in.Read.Selector != "" }

func extract(ctx context.Context, in abi.Input) (abi.Output, error) {
	read, err := page.Read(ctx, in.Content, in.URL, in.Read)
	if err != nil {
		return abi.Output{}, err
	}
	return abi.Output{Text: read.Markdown, Page: read}, nil
}

// offer gives a page to each extractor in turn, until one takes it.
func offer(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, bool) {
	for _, plugin := range host.Plugins() {
		if plugin.Kind != abi.KindExtractor || in.URL == "" {
			continue
		}
		// One that hangs must leave time for the others, and for us.
		deadline, _ := ctx.Deadline()
		share, cancel := context.WithTimeout(ctx, time.Until(deadline)/2)
		out, err := host.Call(share, plugin, in)
		cancel()
		if err != nil && ctx.Err() == nil {
			warning := fmt.Sprintf("an extractor failed, and the page was passed on: %v\n%s", err, abi.AsError(err).Hint)
			host.Warn(strings.TrimSpace(warning))
		} else if out.Page != nil {
			return out, true
		}
	}
	return abi.Output{}, false
}
