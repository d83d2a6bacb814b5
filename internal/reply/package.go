package reply

import (
	"cmp"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/runtime"
)

// A Package has wigolo's fields for plugin list and plugin validate, and ours.
type Package struct {
	Name     string           `json:"name"`
	Version  string           `json:"version"`
	Dir      string           `json:"dir,omitempty"`
	Valid    bool             `json:"valid"`
	Issues   []string         `json:"issues"`
	Warnings []string         `json:"warnings,omitempty"`
	Disabled bool             `json:"disabled,omitempty"`
	Hash     string           `json:"hash,omitempty"`
	Plugins  []abi.PluginInfo `json:"plugins"`
	Manifest abi.Manifest     `json:"manifest,omitzero"`
	Grant    abi.Grant        `json:"grant,omitzero"`
}

// PackageOf describes a loaded package.
func PackageOf(p runtime.PackageInfo, grant abi.Grant) Package {
	described := Package{
		Name: p.Name, Version: cmp.Or(p.Version, "unknown"), Dir: p.Dir, Valid: len(p.Problems) == 0, Issues: []string{},
		Hash: p.Hash, Plugins: append([]abi.PluginInfo{}, p.Plugins...), Manifest: p.Manifest, Grant: grant,
		Warnings: p.Warnings,
	}
	for _, problem := range p.Problems {
		described.Issues = append(described.Issues, strings.TrimSpace(problem.Message+"\n"+problem.Hint))
	}
	return described
}

// A Listing is the installed packages, and the built-in plugins.
type Listing struct {
	Packages []Package        `json:"plugins"`
	Builtins []abi.PluginInfo `json:"builtins"`
}

// NewListing returns one with no packages yet, and the built-ins among plugins.
func NewListing(plugins []abi.PluginInfo) Listing {
	listing := Listing{Packages: []Package{}}
	for _, plugin := range plugins {
		if plugin.IsBuiltin {
			listing.Builtins = append(listing.Builtins, plugin)
		}
	}
	return listing
}
