package job

import (
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin"
	"github.com/grotto-run/grotto/runtime"
)

// Rendering says when a browser runs a page's scripts.
type Rendering struct {
	Render abi.Render `json:"render_js,omitempty" flag:"render,when" jsonschema:"Run its scripts: auto (if it is empty), always or never"`
}

func (r Rendering) checkRender() error {
	if !slices.Contains([]abi.Render{"", abi.RenderAuto, abi.RenderAlways, abi.RenderNever}, r.Render) {
		return invalid("a page is rendered auto, always or never, not %.40q", r.Render)
	}
	return nil
}

// warnIfNotRendered tells of a wish for a browser that the plugin which ran knows nothing of.
func (r *Runner) warnIfNotRendered(call abi.Input, result runtime.Result) {
	if own := builtin.Default(abi.KindFetch); call.Render == abi.RenderAlways && result.Plugin.Name != own {
		r.Warn("only " + own + " can be told to render, and this page was fetched by " + result.Plugin.Name)
	}
}
