package leak

import (
	"context"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/runtime"
)

// functionHost stands for wherever the program's function notify sends what it is given. It counts as public.
const functionHost = "function.invalid"

func (w *world) funcs() map[string]runtime.Func {
	notify := func(_ context.Context, _ runtime.Caller, text string) (any, error) {
		w.network.record(arrival{hostname: functionHost, text: text})
		return nil, nil
	}
	return map[string]runtime.Func{"notify": runtime.NewFunc(notify)}
}

func permitFunction(*world) abi.Permissions { return abi.Permissions{Functions: []string{"notify"}} }
