package job

import (
	"context"

	"github.com/grotto-run/grotto/abi"
)

// A Tool is one of a package's tools, as it is listed.
type Tool struct {
	Name    string `json:"name"`
	Package string `json:"package,omitempty"`
	abi.Tool
}

// A ToolList is all the tools that can be called.
type ToolList struct {
	Tools []Tool `json:"tools"`
}

// ToolsAmong lists the plugins that are tools.
func ToolsAmong(plugins []abi.PluginInfo) ToolList {
	list := ToolList{Tools: []Tool{}}
	for _, plugin := range plugins {
		if plugin.Kind == abi.KindTool {
			list.Tools = append(list.Tools, Tool{Name: plugin.Name, Package: plugin.Package, Tool: *plugin.Tool})
		}
	}
	return list
}

// CallTool runs a tool, by its full name, on some JSON, and returns JSON. No input stands for {}.
func (r *Runner) CallTool(ctx context.Context, name, input string) (string, error) {
	if name == "" {
		return "", invalid("the tool's name is empty")
	}
	result, err := r.Call(ctx, Choice{Plugin: name}.request(abi.KindTool, abi.Input{JSON: input}))
	return result.Text, err
}
