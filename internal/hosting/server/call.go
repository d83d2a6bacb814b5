package server

import (
	"cmp"
	"context"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/runtime"
)

// arguments are the first few of a list: enough to see that there are too many, and not so many as to cost memory.
type arguments []jsontext.Value

func (a *arguments) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	const most = 3
	if opening, err := decoder.ReadToken(); err != nil || opening.Kind() != '[' {
		return cmp.Or(err, errors.New("not a list"))
	}
	for *a = nil; decoder.PeekKind() != ']'; {
		value, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		if len(*a) < most {
			*a = append(*a, value.Clone())
		}
	}
	_, err := decoder.ReadToken()
	return err
}

type callInput struct {
	Args arguments `json:"args" jsonschema:"search: query. engine: query and options. fetch: URL. parse and extractor: HTML and URL. ask: content or URL, and question"`
}

func (callInput) maxBytes() int64 { return maxPageBytes }

type callOutput struct {
	Result any               `json:"result" jsonschema:"A string; or an engine's list of results, or an extractor's page"`
	Logs   []runtime.Message `json:"logs"`
}

// A failedCall is the failure of a plugin that ran, with what it logged.
type failedCall struct {
	error
	logs []runtime.Message
}

func (f *failedCall) Unwrap() error { return f.error }

func callPlugin(ctx context.Context, r *request, in callInput) (callOutput, error) {
	out := callOutput{Logs: []runtime.Message{}}
	for _, warning := range r.warnings {
		out.Logs = append(out.Logs, runtime.Message{Level: "warn", Text: warning})
	}
	call := runtime.Request{
		Plugin: r.PathValue("plugin"),
		Log:    func(message runtime.Message) { out.Logs = append(out.Logs, message) },
	}
	plugin, err := r.Plugin(ctx, call.Plugin)
	if err != nil {
		return out, err
	}
	err = r.compute(ctx, func() (err error) {
		call.Input, err = inputOf(plugin.Kind, in.Args)
		return err
	})
	if err != nil {
		return out, err
	}
	call.Kind = plugin.Kind
	result, err := r.call(ctx, call)
	switch {
	case err != nil:
		return out, &failedCall{err, out.Logs}
	case plugin.Kind == abi.KindEngine:
		out.Result = result.Search.Results
	case plugin.Kind == abi.KindExtractor:
		out.Result = result.Page
	default:
		out.Result = result.Text
	}
	return out, nil
}

// inputOf reads the arguments that a kind of plugin is called with.
func inputOf(of abi.Kind, args arguments) (abi.Input, error) {
	spec := kind.Of(of)
	texts := make([]string, len(args))
	fits := len(args) <= len(spec.Arguments)
	for i := 0; fits && i < len(args); i++ {
		if spec.Arguments[i] == kind.SearchOptions {
			texts[i] = string(args[i])
			fits = len(args[i]) <= maxSmallBytes
		} else {
			fits = json.Unmarshal(args[i], &texts[i]) == nil
		}
	}
	if fits {
		if in, fits := spec.Decode(texts...); fits {
			return in, nil
		}
	}
	return abi.Input{}, abi.Errorf(abi.CodeInvalidInput, `a plugin of type %s takes {"args": %s}`, of, spec.Usage())
}
