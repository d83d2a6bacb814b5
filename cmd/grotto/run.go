package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/cli/batch"
	"github.com/grotto-run/grotto/internal/job"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/internal/local/manage"
	"github.com/grotto-run/grotto/internal/recording"
	"github.com/grotto-run/grotto/runtime"
)

// runOptions are those of every job, since the package decides which job is run.
type runOptions struct {
	job.Filters
	job.Reading
	job.Choice
	URL string `flag:"url" jsonschema:"Where a FILE came from"`
}

func runCommand(a *app) *cobra.Command {
	var approve bool
	var testPath string
	var options runOptions
	command := &cobra.Command{
		Use:   "run DIR ARG…",
		Short: "Run a package from its folder, with permissions for this once",
		Args:  cobra.MinimumNArgs(1),
		Long: `Run a package from its folder, with permissions for this once. The arguments depend on its plugin:

  search, engine     QUERY…
  fetch              URL
  parse, extractor   FILE, URL or -
  ask                FILE or URL, and then QUESTION…
  tool               its name, and then JSON or -`,
	}
	permissions, settings := permissionFlags(command, false), settingsFlag(command)
	command.RunE = a.opened(func(ctx context.Context, args []string) error {
		if command.Flags().Changed("record") {
			if err := checkTestPath(args[0], testPath); err != nil {
				return err
			}
		}
		given, err := permissions()
		if err != nil {
			return err
		}
		trial := manage.Trial{Path: args[0], More: given, Approve: approve, IsAlone: testPath != "", Hint: a.sameCommandWith}
		if trial.Settings, err = settings(); err != nil {
			return err
		}
		loaded, err := a.manager().Try(ctx, a.engine, trial)
		if err != nil {
			return err
		}
		plugin, args, err := pick(loaded, options.Plugin, args[1:])
		if err != nil {
			return err
		}
		in, err := a.inputFor(ctx, plugin.Kind, args, options.URL)
		if err != nil {
			return err
		}
		if testPath == "" {
			return a.runPlugin(ctx, command, plugin, in, options)
		}
		a.take = &take{dir: trial.Path, path: testPath, subject: recording.Subject{Manifest: loaded.Manifest, Variable: a.engine.Variable}}
		failure := a.runPlugin(ctx, command, plugin, in, options)
		return cmp.Or(a.saveTake(ctx), failure)
	})
	inputFlags(command, &options)
	a.jsonFlag(command)
	command.Flags().BoolVar(&approve, "approve", false, "grant what the manifest asks")
	command.Flags().StringVar(&testPath, "record", "", "save the call as a test, in a `file` such as DIR/tests/NAME.har")
	command.Flags().Lookup("plugin").Usage = "Which of the package's plugins to run, by its name or its type"
	return command
}

// runPlugin does the job of a plugin's kind, with that very plugin.
func (a *app) runPlugin(ctx context.Context, command *cobra.Command, plugin abi.PluginInfo, in abi.Input, options runOptions) error {
	choice := job.Choice{Plugin: plugin.Name, Kind: plugin.Kind}
	var document job.Document
	if in.File != nil {
		document = job.Document{Data: in.File.Data, MediaType: in.File.MediaType}
	}
	var page job.Page
	var err error
	switch spec := kind.Of(plugin.Kind); {
	case spec.Takes(kind.JSON):
		return a.callTool(ctx, plugin.Name, in)
	case spec.Takes(kind.Query):
		return a.search(ctx, command, job.SearchInput{Query: job.Queries{in.Query}, Filters: options.Filters, Choice: choice})
	case spec.Takes(kind.Question):
		return a.ask(ctx, job.AskInput{Question: in.Query, URL: in.URL, Document: document, Choice: choice})
	case spec.Takes(kind.HTML):
		page, err = a.jobs().Parse(ctx, job.ParseInput{Document: document, URL: in.URL, Reading: options.Reading, Choice: choice})
	default:
		page, err = a.jobs().Fetch(ctx, job.FetchInput{URL: in.URL, Reading: options.Reading, Choice: choice})
	}
	if err != nil {
		return err
	}
	return a.printPage(page, options.Reading)
}

// sameCommandWith spells this command again, with more permissions.
func (a *app) sameCommandWith(missing abi.Permissions) string {
	words := []string{"grotto"}
	for _, arg := range a.args {
		words = append(words, advice.Quote(arg))
	}
	end := slices.Index(append(words, "--"), "--")
	return strings.Join(slices.Insert(words, end, advice.Flags(missing)), " ")
}

// pick returns the plugin that was named, or else the one that the arguments suit, and the arguments that are its input.
func pick(p runtime.PackageInfo, name string, args []string) (abi.PluginInfo, []string, error) {
	if tool, rest, err := pickTool(p, name, args); !errors.Is(err, errNoTool) {
		return tool, rest, err
	}
	isPage := len(args) == 0 || kind.IsURL(args[0]) || isFile(args[0])
	for _, plugin := range p.Plugins {
		isNamed := name == plugin.Name || name == string(plugin.Kind)
		if isNamed || name == "" && plugin.Kind != abi.KindTool && kind.Of(plugin.Kind).ReadsPages() == isPage {
			return plugin, args, nil
		}
	}
	if name != "" {
		return abi.PluginInfo{}, nil, abi.Errorf(abi.CodeNotFound, "%s has no plugin %q", p.Name, name).
			WithHint("it has: %s", manage.Declares(p.Plugins))
	}
	return p.Plugins[0], args, nil
}

// inputFor reads the command's arguments for a kind of plugin. url is where a file came from, if that is known.
func (a *app) inputFor(ctx context.Context, of abi.Kind, args []string, url string) (abi.Input, error) {
	usage := func(form string) (abi.Input, error) {
		return abi.Input{}, abi.Errorf(abi.CodeInvalidInput, "a plugin of type %s takes %s", of, form)
	}
	spec := kind.Of(of)
	switch {
	case spec.Takes(kind.JSON):
		return a.toolInput(ctx, args)
	case spec.Takes(kind.Query):
		return abi.Input{Query: joinWords(args)}, nil
	case spec.Takes(kind.Question) && len(args) < 2:
		return usage("a file or a URL, and then a question")
	case spec.Takes(kind.Question) && kind.IsURL(args[0]):
		return abi.Input{URL: args[0], Query: joinWords(args[1:])}, nil
	case spec.Takes(kind.Question):
		in, err := a.documentInput(ctx, args[0], url)
		in.Query = joinWords(args[1:])
		return in, err
	case !spec.Takes(kind.HTML) && len(args) != 1:
		return usage("one URL")
	case !spec.Takes(kind.HTML):
		return abi.Input{URL: args[0]}, nil
	}

	// A file and its URL may come in either order.
	if at := slices.IndexFunc(args, kind.IsURL); at >= 0 && len(args) == 2 {
		url = args[at]
		args = []string{args[1-at]}
	}
	if len(args) == 0 && !a.console.Interactive() {
		args = []string{"-"}
	}
	if len(args) != 1 {
		return usage("one file or URL")
	}
	in, err := a.documentInput(ctx, args[0], url)
	if err == nil && of == abi.KindExtractor && in.URL == "" {
		in.URL = "http://localhost/" + filepath.Base(args[0])
		a.console.Warn(fmt.Sprintf("the extractor is told that the page is %s: give its real address with --url", in.URL))
	}
	return in, err
}

// documentInput returns the file that source names, or the page that it is the URL of.
func (a *app) documentInput(ctx context.Context, source, url string) (abi.Input, error) {
	if !kind.IsURL(source) {
		document, err := batch.ReadFile(source, a.console.Input(ctx))
		return abi.Input{URL: url, File: &abi.File{Data: document.Data, MediaType: document.MediaType}}, err
	}
	fetched, err := a.jobs().Fetch(ctx, job.FetchInput{
		URL:     source,
		Reading: job.Reading{Format: abi.FormatHTML},
		Choice:  job.Choice{Plugin: builtin.Default(abi.KindFetch)},
	})
	file := &abi.File{Data: []byte(fetched.Markdown), MediaType: "text/html; charset=utf-8"}
	return abi.Input{URL: fetched.URL, File: file}, err
}
