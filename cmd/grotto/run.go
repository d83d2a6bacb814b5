package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin"
	"github.com/grotto-run/grotto/internal/cli/batch"
	"github.com/grotto-run/grotto/internal/content/page"
	"github.com/grotto-run/grotto/internal/local/manage"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime"
)

func runCommand(a *app) *cobra.Command {
	var approve bool
	var url string
	command := &cobra.Command{
		Use: "run DIR ARG…", Short: "Run a package from its folder, with permissions for this once", Args: cobra.MinimumNArgs(1),
		Long: `Run a package from its folder, with permissions for this once. The arguments depend on its plugin:

  search, engine     QUERY…
  fetch              URL
  parse, extractor   FILE, URL or -
  ask                FILE or URL, and then QUESTION…`,
	}
	permissions := permissionFlags(command, false)
	command.RunE = a.opened(func(ctx context.Context, args []string) error {
		given, err := permissions()
		if err != nil {
			return err
		}
		loaded, err := a.manager().Try(ctx, a.engine, args[0], given, approve, a.sameCommandWith)
		if err != nil {
			return err
		}
		plugin, err := pick(loaded, a.plugin, args[1:])
		if err != nil {
			return err
		}
		in, err := a.inputFor(ctx, plugin.Kind, args[1:], url)
		if err != nil {
			return err
		}
		a.plugin = plugin.Name
		return a.do(ctx, plugin.Kind, in)
	})
	a.jsonFlag(command)
	command.Flags().BoolVar(&approve, "approve", false, "grant what the manifest asks")
	command.Flags().StringVar(&a.plugin, "plugin", "", "which of the package's plugins to run, by `name` or type")
	command.Flags().StringVar(&url, "url", "", "where a FILE came from")
	return command
}

// sameCommandWith spells this command again, with more permissions.
func (a *app) sameCommandWith(missing abi.Permissions) string {
	words := []string{"grotto"}
	for _, arg := range a.args {
		words = append(words, policy.Quote(arg))
	}
	end := slices.Index(append(words, "--"), "--")
	return strings.Join(slices.Insert(words, end, policy.Flags(missing)), " ")
}

func isURL(arg string) bool {
	return strings.HasPrefix(arg, "http://") || strings.HasPrefix(arg, "https://")
}

// pick returns the plugin that was named, or else the one that the arguments suit.
func pick(p runtime.PackageInfo, name string, args []string) (abi.PluginInfo, error) {
	takesPage := len(args) == 0 || args[0] == "-" || isURL(args[0])
	if !takesPage {
		_, err := os.Stat(args[0])
		takesPage = err == nil
	}
	for _, plugin := range p.Plugins {
		isSearch := plugin.Kind == abi.KindSearch || plugin.Kind == abi.KindEngine
		if name == plugin.Name || name == string(plugin.Kind) || name == "" && isSearch != takesPage {
			return plugin, nil
		}
	}
	if name != "" {
		return abi.PluginInfo{}, abi.Errorf(abi.CodeNotFound, "%s has no plugin %q", p.Name, name).WithHint("it has: %s", manage.Declares(p.Plugins))
	}
	return p.Plugins[0], nil
}

// inputFor reads a plugin's arguments, with a file or a URL standing for HTML or content.
func (a *app) inputFor(ctx context.Context, kind abi.Kind, args []string, url string) (in abi.Input, err error) {
	usage := func(form string) error {
		return abi.Errorf(abi.CodeInvalidInput, "a plugin of type %s takes %s", kind, form)
	}
	switch kind {
	case abi.KindSearch, abi.KindEngine:
		return abi.Input{Query: joinWords(args)}, nil
	case abi.KindFetch:
		if len(args) != 1 {
			return in, usage("one URL")
		}
		return abi.Input{URL: args[0]}, nil
	case abi.KindAsk:
		if len(args) < 2 {
			return in, usage("a file or a URL, and then a question")
		}
		if in.Query, args = joinWords(args[1:]), args[:1]; isURL(args[0]) {
			in.URL = args[0]
			return in, nil
		}
	}
	// A file and its URL may come in either order.
	if at := slices.IndexFunc(args, isURL); at >= 0 && len(args) == 2 {
		url, args = args[at], args[1-at:][:1]
	} else if len(args) == 0 && !a.console.Interactive() {
		args = []string{"-"}
	}
	if len(args) != 1 {
		return in, usage("one file or URL")
	}
	if isURL(args[0]) {
		fetched, err := a.call(ctx, runtime.Request{Plugin: builtin.Default(abi.KindFetch), Input: abi.Input{URL: args[0], Format: abi.FormatHTML}})
		if err != nil {
			return in, err
		}
		return abi.Input{Content: fetched.Text, URL: fetched.Page.URL}, nil
	}
	document, err := batch.ReadFile(ctx, args[0], a.console.Input(ctx))
	in.Content, in.URL = document.Text, url
	if err == nil && kind == abi.KindAsk && document.IsHTML {
		var read *abi.Page
		if read, err = page.FromHTML(ctx, document.Text, url); err == nil {
			in.Content = read.Markdown
		}
	}
	if err == nil && kind == abi.KindExtractor && url == "" {
		in.URL = "http://localhost/" + filepath.Base(args[0])
		a.console.Warn(fmt.Sprintf("the extractor is told that the page is %s: give its real address with --url", in.URL))
	}
	return in, err
}
