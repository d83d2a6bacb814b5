package search

import (
	"cmp"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
)

// wigoloOnly lists the engines that wigolo has and grotto does not. Its clients may name them.
const wigoloOnly = "bing bing_news crates-io ddg-image devdocs github-code lobsters marginalia mojeek semantic-scholar"

// chooseEngines returns those that the options name. If they name none, it returns the config's, or else the
// category's, with all that are installed. lacking lists those of wigolo's that were named, and are passed over.
func chooseEngines(host abi.Host, options abi.SearchOptions) (chosen []abi.PluginInfo, lacking []string, err error) {
	var all []abi.PluginInfo
	var names []string
	for _, plugin := range host.Plugins() {
		if plugin.Kind == abi.KindEngine {
			all, names = append(all, plugin), append(names, plugin.Name)
		}
	}
	unknown := func(name string) error {
		return abi.Errorf(abi.CodeInvalidInput, "unknown engine %.80q: the engines are %s", name, strings.Join(names, ", "))
	}

	var wanted []string
	for _, name := range wantedEngines(host, options) {
		isNamed := func(engine abi.PluginInfo) bool { return engine.Name == name || engine.Package == name }
		switch {
		case name != "" && slices.ContainsFunc(all, isNamed):
			wanted = append(wanted, name)
		case name == "hn-algolia":
			wanted = append(wanted, "hackernews")
		case firstListed(wigoloOnly, name) == "":
			return nil, nil, unknown(name)
		case !slices.Contains(lacking, name):
			lacking = append(lacking, name)
		}
	}
	for _, engine := range all {
		isWantedPackage := engine.Package != "" && (len(options.Engines) == 0 || slices.Contains(wanted, engine.Package))
		if isWantedPackage || slices.Contains(wanted, engine.Name) {
			chosen = append(chosen, engine)
		}
	}
	switch {
	case len(chosen) > 0:
		return chosen, lacking, nil
	case len(lacking) > 0:
		return nil, nil, unknown(lacking[0])
	}
	return nil, nil, abi.Errorf(abi.CodeInvalidInput, "no engine is enabled").
		WithHint(`list some under "engines" in the config: %s`, strings.Join(names, ", "))
}

func wantedEngines(host abi.Host, options abi.SearchOptions) (names []string) {
	if len(options.Engines) > 0 {
		return options.Engines
	}
	if configured := host.Config().Engines; configured != nil {
		return configured
	}
	for _, e := range engines() {
		isOwnServer := e.name == "searxng" && host.Variable(searxngVariable) != ""
		if isOwnServer || strings.Contains(e.categories, cmp.Or(options.Category, "general")) {
			names = append(names, e.name)
		}
	}
	return names
}
