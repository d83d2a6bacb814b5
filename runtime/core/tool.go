package core

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/meter"
	"github.com/grotto-run/grotto/runtime/internal/schema"
)

// checkToolInput fails for input that is not JSON, or that does not fit the tool's schema.
func (v *invocation) checkToolInput(ctx context.Context, input string) error {
	fault, err := v.findFault(ctx, []byte(input), v.plugin.Tool.InputSchema)
	if fault != nil {
		return abi.Errorf(abi.CodeInvalidInput, "the input is not valid: %w", fault)
	}
	return err
}

// finishTool checks a tool's result, and returns it as compact JSON.
func (v *invocation) finishTool(ctx context.Context, out abi.Output) (abi.Output, error) {
	result := jsontext.Value(out.Text)
	// Half of a surrogate pair becomes U+FFFD, as in any text that leaves a guest. Other faults are found below.
	_ = result.Format(jsontext.AllowInvalidUTF8(true))
	fault, err := v.findFault(ctx, result, v.plugin.Tool.OutputSchema)
	if fault != nil {
		return abi.Output{}, abi.Errorf(abi.CodePluginError, "its result is not valid: %w", fault)
	}
	return abi.Output{Text: string(result)}, err
}

// findFault says what is wrong with some JSON, if anything, given a schema that may be nil.
// The plugin pays for that, and err says that it could not.
func (v *invocation) findFault(ctx context.Context, text, schemaText []byte) (fault, err error) {
	check := func(payer meter.Meter) error {
		var memory int
		if memory, fault = schema.Measure(text); fault != nil || schemaText == nil {
			return nil
		}
		wanted, err := schema.Parse(schemaText)
		if err := errors.Join(err, payer.Hold(memory)); err != nil {
			return err
		}
		var value any
		if json.Unmarshal(text, &value) != nil {
			fault = errors.New("it has a number that is out of range")
			return nil
		}
		err = wanted.Check(payer, value)
		if mismatch, doesNotFit := errors.AsType[*schema.Mismatch](err); doesNotFit {
			fault = mismatch
			return nil
		}
		return err
	}
	err = v.work(ctx, v.ownBudget(), func(ctx context.Context) error {
		worker := meter.Of(ctx)
		return worker.Compute(func() error { return check(worker) })
	})
	return fault, err
}
