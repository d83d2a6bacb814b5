package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/job"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/internal/local/manage"
	"github.com/grotto-run/grotto/runtime"
)

func toolCommand(a *app) *cobra.Command {
	return group("tool", "List and call the tools of installed packages", toolListCommand(a), toolCallCommand(a))
}

func toolListCommand(a *app) *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the tools that agents are offered", Args: cobra.NoArgs}
	command.RunE = a.opened(func(ctx context.Context, _ []string) error {
		packages, err := a.engine.Packages(ctx)
		if err != nil {
			return err
		}
		var plugins []abi.PluginInfo
		for _, p := range packages {
			plugins = append(plugins, p.Plugins...)
			for _, problem := range p.Problems {
				a.console.Warn(strings.TrimSpace("package " + term.Line(p.Name) + ": " + problem.Message + "\n" + problem.Hint))
			}
		}
		list := job.ToolsAmong(plugins)
		switch {
		case a.json:
			return a.console.JSON(list)
		case len(list.Tools) == 0:
			a.console.Notef("There are no tools. To write one, run: grotto plugin new NAME --type tool")
			return nil
		}
		rows := [][]string{{"TOOL", "DESCRIPTION"}}
		for _, tool := range list.Tools {
			firstLine, _, _ := strings.Cut(strings.TrimSpace(tool.Description), "\n")
			rows = append(rows, []string{tool.Name, firstLine})
		}
		return a.console.Table(rows)
	})
	a.jsonFlag(command)
	return command
}

func toolCallCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "call NAME ['JSON'|-]",
		Short:   "Call a tool, and print its result as JSON",
		Example: `  grotto tool call tracker_open_issue '{"repo": "acme/shop", "title": "The cart is slow"}'`,
		Args:    cobra.RangeArgs(1, 2),
	}
	command.RunE = a.opened(func(ctx context.Context, args []string) error {
		in, err := a.toolInput(ctx, args[1:])
		if err != nil {
			return err
		}
		return a.callTool(ctx, args[0], in)
	})
	a.jsonFlag(command)
	return command
}

func (a *app) callTool(ctx context.Context, name string, in abi.Input) error {
	result, err := a.jobs().CallTool(ctx, name, in.JSON)
	if err != nil {
		return err
	}
	return a.console.Result(result)
}

// toolInput reads a tool's input from an argument, or for "-" from standard input.
func (a *app) toolInput(ctx context.Context, args []string) (abi.Input, error) {
	switch {
	case len(args) > 1:
		return abi.Input{}, abi.Errorf(abi.CodeInvalidInput, "a tool takes one argument of JSON").
			WithHint(`put it in single quotes, as in '{"title": "Hello"}'`)
	case len(args) == 0:
		return abi.Input{}, nil
	case args[0] != "-":
		return abi.Input{JSON: args[0]}, nil
	}
	// One byte past the limit is enough for the engine to refuse it.
	text := transform.NewReader(a.console.Input(ctx), unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(text, kind.MaxTextBytes+1))
	if err == nil && len(data) == 0 {
		err = abi.Errorf(abi.CodeInvalidInput, "standard input is empty")
	}
	return abi.Input{JSON: string(data)}, err
}

// isToolNamed reports whether a plugin is a tool that has a name, with or without its package's.
func isToolNamed(plugin abi.PluginInfo, name string) bool {
	return plugin.Kind == abi.KindTool && (plugin.Name == name || plugin.Name == plugin.Package+"_"+name)
}

// pickTool returns the tool that the arguments of run or --learn are for, and the rest of them. The first
// argument names it, unless the name is given or the package has only one plugin. With no such tool, it returns errNoTool.
func pickTool(p runtime.PackageInfo, name string, args []string) (abi.PluginInfo, []string, error) {
	var tools []abi.PluginInfo
	for _, plugin := range p.Plugins {
		switch {
		case isToolNamed(plugin, name):
			return plugin, args, nil
		case len(args) > 0 && isToolNamed(plugin, args[0]) && cmp.Or(name, "tool") == "tool":
			return plugin, args[1:], nil
		case plugin.Kind == abi.KindTool:
			tools = append(tools, plugin)
		}
	}
	isToolMeant := name == "tool" || name == "" && len(tools) == len(p.Plugins)
	switch {
	case !isToolMeant || len(tools) == 0:
		return abi.PluginInfo{}, nil, errNoTool
	case len(tools) == 1 && (len(args) == 0 || len(args) == 1 && !isLikeAName(args[0])):
		return tools[0], args, nil
	}
	return abi.PluginInfo{}, nil, abi.Errorf(abi.CodeInvalidInput, "name one of the tools of %s, and then give its input as JSON", p.Name).
		WithHint("it has: %s", manage.Declares(tools))
}

// isLikeAName reports whether an argument is meant as a tool's name, and not as its input, which is an object.
func isLikeAName(argument string) bool {
	return argument != "-" && !strings.ContainsAny(argument, "{[")
}

var errNoTool = errors.New("the arguments are not for a tool")
