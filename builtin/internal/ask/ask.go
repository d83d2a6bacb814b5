// Package ask holds the built-ins that answer a question about a page.
package ask

import (
	"context"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin/internal/service"
	"github.com/grotto-run/grotto/internal/content/passage"
)

// Default names the ask plugin that needs no model.
const Default = "builtin-extractive-ask"

// Plugins returns the ask plugins.
func Plugins() []abi.Builtin {
	return []abi.Builtin{
		{Name: Default, Kind: abi.KindAsk, Run: quote},
		{Name: "builtin-ai-ask", Kind: abi.KindAsk, Needs: modelNeeds, Run: service.Timed("SIBYL_ASK_TIMEOUT", askModel)},
	}
}

// quote answers with the page's best passages.
func quote(ctx context.Context, _ abi.Host, in abi.Input) (abi.Output, error) {
	answer, err := passage.Find(ctx, pagesOf(in), in.Query, passage.Options{})
	if err != nil {
		return abi.Output{}, err
	}
	out := abi.Output{Text: answer.Markdown()}
	for _, quote := range answer.Quotes {
		found := abi.Passage{URL: quote.URL, Headings: quote.Headings, Text: quote.Text}
		out.Findings = &abi.Findings{Passages: append(out.Found().Passages, found)}
	}
	return out, nil
}

func pagesOf(in abi.Input) (pages []passage.Page) {
	if len(in.Pages) == 0 {
		return []passage.Page{{URL: in.URL, Markdown: in.Content, Anchors: in.Anchors}}
	}
	for _, page := range in.Pages {
		pages = append(pages, passage.Page{URL: page.URL, Title: page.Title, Markdown: page.Markdown, Anchors: page.Anchors})
	}
	return pages
}
