package job

import (
	"context"
	"strings"

	"github.com/grotto-run/grotto/abi"
)

// AskInput asks a question about a page, which is given by its URL, as text, or as a file.
type AskInput struct {
	Question string `json:"question" flag:"-"`
	URL      string `json:"url,omitempty" flag:"-" jsonschema:"The page to ask about"`
	Content  string `json:"content,omitempty" flag:"-" jsonschema:"Text to ask about, in place of fetching url"`
	Document
	Choice
}

// An Answer is the output of an ask.
type Answer struct {
	Result string `json:"result"`
}

// Ask answers a question about a page.
func (r *Runner) Ask(ctx context.Context, in AskInput) (Answer, error) {
	if strings.TrimSpace(in.Question) == "" {
		return Answer{}, invalid("the question is empty").WithHint("give a page, and a question about it")
	}
	call := abi.Input{URL: strings.TrimSpace(in.URL), Content: in.Content, File: in.file(), Query: in.Question}
	result, err := r.call(ctx, abi.KindAsk, in.Choice, call)
	return Answer{Result: result.Text}, err
}
