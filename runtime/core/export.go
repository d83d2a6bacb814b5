package core

import (
	"context"
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/meter"
	"github.com/grotto-run/grotto/runtime/internal/catalog"
)

// An Export is a function that a program requires of packages, by naming it in [Package.Exports].
//
// Values cross as package encoding/json writes and reads them, except that a []byte is a
// Uint8Array, and that a nil slice or map is empty. The zero Out stands for null and undefined.
type Export[In, Out any] struct {
	Name string
	// Limits and Log are as in a [Request].
	Limits abi.Limits
	Log    func(Message)
}

// Call runs the function of one package. Its error is an [*abi.Error].
func (x Export[In, Out]) Call(ctx context.Context, engine *Engine, packageName string, in In) (Out, error) {
	var out Out
	name := catalog.ExportName(packageName, x.Name)
	c := engine.newCall(ctx, Request{Kind: abi.KindExport, Plugin: name, Limits: x.Limits, Log: x.Log})
	c.reader = advice.Embedder
	switch p := c.generation.catalog.Package(packageName); {
	case p == nil:
		return out, abi.Errorf(abi.CodeNotFound, "there is no package %.200q", packageName)
	case !slices.Contains(p.Exports, x.Name):
		return out, abi.Errorf(abi.CodeInvalidInput, "the Exports of package %q do not name %q", packageName, x.Name)
	}

	c.attachments, c.result = new(attachments), &out
	text, err := c.attachments.encode(nil, in)
	if err != nil {
		return out, abi.Errorf(abi.CodeInvalidInput, "the input of %s cannot be encoded: %w", name, err)
	}
	c.request.Input.JSON = text
	if _, err := c.runAndAdvise(); err != nil {
		return *new(Out), err
	}
	return out, nil
}

// finishExport decodes what an export returned, at its own expense, if it was called through an [Export].
func (v *invocation) finishExport(ctx context.Context, text string) error {
	if v.call.result == nil {
		return nil
	}
	return v.work(ctx, v.budget, func(ctx context.Context) error {
		fault, err := v.attachments.decode(meter.Of(ctx), text, v.call.result)
		if fault != nil {
			return abi.Errorf(abi.CodePluginError, "its result is not valid: %w", fault)
		}
		return err
	})
}
